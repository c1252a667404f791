"""`junit.xml`: the suite's cases, for CI systems."""

from collections import Counter
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

from glyphgate.publish.diffs import printable
from glyphgate.verdict.verdict import Case

_TAGS = {"failed": "failure", "error": "error", "passed": None, "updated": None}


def junit(name: str, cases: Sequence[Case]) -> bytes:
    """One test suite, called `name`."""
    tags = [_TAGS.get(case.status, "skipped") for case in cases]
    totals = Counter(tags)
    root = Element("testsuites")
    suite = SubElement(
        root,
        "testsuite",
        name=printable(name),
        tests=str(len(cases)),
        failures=str(totals["failure"]),
        errors=str(totals["error"]),
        skipped=str(totals["skipped"]),
        time=f"{sum(case.seconds for case in cases):.3f}",
    )
    for case, tag in zip(cases, tags, strict=True):
        module, _, test = printable(case.node or f"::{case.name}").partition("::")
        if case.node.isascii() and not case.name.isascii():  # pytest escapes a case's parameters
            test = test.replace(case.name.encode("unicode_escape").decode(), printable(case.name))
        classname = module.removesuffix(".py").replace("/", ".") or printable(name)
        element = SubElement(
            suite, "testcase", classname=classname, name=test, time=f"{case.seconds:.3f}"
        )
        if tag:
            lines = [printable(line) for line in (case.detail or case.status).split("\n")]
            SubElement(element, tag, message=lines[0]).text = "\n".join(lines)
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True))
