"""Write a suite's cases as `junit.xml`, for CI systems."""

import io
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from xml.sax.saxutils import XMLGenerator
from xml.sax.xmlreader import AttributesImpl

from glyphgate.publish.diffs import printable
from glyphgate.verdict.verdict import Case

_TAGS = {
    "failed": "failure",
    "error": "error",
    "inconclusive": "error",
    "passed": None,
    "updated": None,
}


def junit(name: str, cases: Sequence[Case]) -> bytes:
    """Return a JUnit document with one test suite, which is called `name`."""
    tags = [_TAGS.get(case.status, "skipped") for case in cases]
    totals = Counter(tags)
    counts = {
        "name": printable(name),
        "tests": len(cases),
        "failures": totals["failure"],
        "errors": totals["error"],
        "skipped": totals["skipped"],
        "time": f"{sum(case.seconds for case in cases):.3f}",
    }
    # The XML is streamed, because a tree of many cases would take more memory than their scores.
    written = io.BytesIO()
    xml = XMLGenerator(written, "utf-8", short_empty_elements=True)

    @contextmanager
    def element(tag: str, **attributes: object) -> Iterator[None]:
        xml.startElement(tag, AttributesImpl({k: str(v) for k, v in attributes.items()}))
        yield
        xml.endElement(tag)

    xml.startDocument()
    with element("testsuites"), element("testsuite", **counts):
        for case, tag in zip(cases, tags, strict=True):
            classname, test = _names(case)
            seconds = f"{case.seconds:.3f}"
            with element(
                "testcase", classname=classname or printable(name), name=test, time=seconds
            ):
                if tag:
                    lines = [printable(line) for line in (case.detail or case.status).split("\n")]
                    with element(tag, message=lines[0]):
                        xml.characters("\n".join(lines))
    xml.endDocument()
    return written.getvalue()


def _names(case: Case) -> tuple[str, str]:
    """Split a case's pytest node id into JUnit's class name and test name."""
    module, _, test = printable(case.node or f"::{case.name}").partition("::")
    if case.node.isascii() and not case.name.isascii():  # pytest escapes a case's parameters
        test = test.replace(case.name.encode("unicode_escape").decode(), printable(case.name))
    return module.removesuffix(".py").replace("/", "."), test
