"""`junit.xml`: the suite's cases, for CI systems."""

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, tostring

from glyphgate.publish.diffs import printable
from glyphgate.publish.outcome import Case, Outcome

_TAGS = {"failed": "failure", "error": "error", "passed": None}


def junit(outcome: Outcome) -> bytes:
    cases = list(outcome.cases)
    # A run can end badly between cases, and a reader of this file alone must see that too.
    status = {"failed": "failed", "no verdict": "error"}.get(outcome.verdict)
    if status and not any(case.status == status for case in cases):
        cases.append(Case("gate", "verdict", "glyphgate::verdict", status, outcome.reason))  # type: ignore[arg-type]
    tags = [_TAGS.get(case.status, "skipped") for case in cases]
    totals = Counter(tags)
    root = Element("testsuites")
    suite = SubElement(
        root,
        "testsuite",
        name=printable(outcome.report.suite),
        tests=str(len(cases)),
        failures=str(totals["failure"]),
        errors=str(totals["error"]),
        skipped=str(totals["skipped"]),
        time=f"{sum(case.seconds for case in cases):.3f}",
    )
    for case, tag in zip(cases, tags, strict=True):
        module, _, name = printable(case.node).partition("::")
        classname = module.removesuffix(".py").replace("/", ".") or outcome.report.suite
        element = SubElement(
            suite, "testcase", classname=classname, name=name, time=f"{case.seconds:.3f}"
        )
        if tag:
            lines = [printable(line) for line in (case.detail or case.status).split("\n")]
            SubElement(element, tag, message=lines[0]).text = "\n".join(lines)
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True))
