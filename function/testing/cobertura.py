"""Writes coverage as Cobertura XML, with which CI systems mark the lines of a change."""

from __future__ import annotations

import os
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from xml.etree.ElementTree import Element, SubElement

from function import __version__
from function.testing.coverage import File, Share, shares
from function.testing.xml_text import serialize


def report(files: Mapping[str, File]) -> bytes:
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
    return serialize(root)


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
