"""The XML that CI systems read: JUnit's for the verdicts, and Cobertura's for the coverage."""

from __future__ import annotations

import os
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from function import __version__
from function.testing.coverage import File, Share, shares
from function.testing.suite import Verdict

# XML cannot hold these, even as references, and ElementTree writes them as they are.
_ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def _serialize(root: Element) -> bytes:
    indent(root)
    text = _ILLEGAL.sub(lambda found: ascii(found[0])[1:-1], tostring(root, "unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.encode()


def junit(verdicts: Sequence[Verdict]) -> bytes:
    """One suite. A case's folder is its class, by which CI systems group tests."""
    totals = {
        "name": "function-ytt",
        "tests": str(len(verdicts)),
        "failures": str(sum(verdict.label == "FAIL" for verdict in verdicts)),
        "errors": "0",
        "time": f"{sum(verdict.seconds for verdict in verdicts):.3f}",
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals)
    for verdict in verdicts:
        path = verdict.path.as_posix()
        case = SubElement(
            suite,
            "testcase",
            classname=verdict.path.parent.as_posix(),
            name=path,
            file=path,
            time=f"{verdict.seconds:.3f}",
        )
        if verdict.label == "FAIL":
            text = "\n".join(map(str, verdict.reasons))
            SubElement(case, "failure", message=text.partition("\n")[0]).text = text
        if verdict.remarks:
            SubElement(case, "system-out").text = "\n".join(verdict.remarks)
    return _serialize(root)


def cobertura(files: Mapping[str, File]) -> bytes:
    """Each folder is a package, and each file a class. Paths start at the current folder."""
    lines, branches, _ = shares(files.values())
    totals = {
        "lines-covered": lines.ran,
        "lines-valid": lines.total,
        "branches-covered": branches.ran,
        "branches-valid": branches.total,
        "version": __version__,
        "timestamp": int(time.time() * 1000),
    }
    root = Element("coverage", _rates(files.values()) | {k: str(v) for k, v in totals.items()})
    SubElement(SubElement(root, "sources"), "source").text = os.getcwd()
    folders: defaultdict[str, dict[str, File]] = defaultdict(dict)
    for name, file in sorted(files.items()):
        folders[os.path.dirname(name) or "."][name] = file
    packages = SubElement(root, "packages")
    for folder, members in folders.items():
        package = SubElement(packages, "package", _rates(members.values()), name=folder)
        SubElement(package, "classes").extend(_class(*member) for member in members.items())
    return _serialize(root)


def _class(name: str, file: File) -> Element:
    element = Element("class", _rates([file]), name=os.path.basename(name), filename=name)
    SubElement(element, "methods")
    lines = SubElement(element, "lines")
    outcomes = defaultdict(list)
    for point, count in file.branches.items():
        outcomes[point.line].append(count)
    for number, hits in sorted(file.lines.items()):
        line = SubElement(lines, "line", number=str(number), hits=str(hits), branch="false")
        if number in outcomes:
            ran, total = Share.of(outcomes[number])
            line.set("branch", "true")
            line.set("condition-coverage", f"{100 * ran // total}% ({ran}/{total})")
    return element


def _rates(files: Iterable[File]) -> dict[str, str]:
    lines, branches, _ = shares(files)
    return {
        "line-rate": f"{lines.rate:.4g}",
        "branch-rate": f"{branches.rate:.4g}",
        "complexity": "0",
    }
