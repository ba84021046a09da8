"""Writes verdicts as JUnit XML, which CI systems show as a list of tests."""

from __future__ import annotations

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement

from function.testing.verdict import Verdict
from function.testing.xml_text import serialize


def report(verdicts: Sequence[Verdict]) -> bytes:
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
            text = "\n".join("".join(p.text for p in line) for line in verdict.reasons)
            SubElement(case, "failure", message=text.partition("\n")[0]).text = text
        if verdict.remarks:
            SubElement(case, "system-out").text = "\n".join(verdict.remarks)
    return serialize(root)
