"""Take the verdict out of a folder's files, and leave its scores and its pictures."""

import json
import os
import re
from collections.abc import Callable, Container, Iterable, Iterator
from html import escape
from pathlib import Path
from typing import Any, BinaryIO

from glyphgate.formats.upgrade import RUN_FORMAT
from glyphgate.own_files import OwnFiles
from glyphgate.paths import user_path
from glyphgate.publish import text
from glyphgate.publish.junit import junit
from glyphgate.publish.names import COMPARISON, JUNIT, LAST_ATTEMPT, PAGE, SUMMARY
from glyphgate.report.folder import REPORT
from glyphgate.verdict.verdict import Case

_BLOCK = 2**16
_VERDICT_ON_PAGE = re.compile(
    r'<header.*?</header>|<h2>Gates</h2>\s*<ul id="gates">.*?</ul>', re.DOTALL
)


def bare_report(**fields: str) -> dict[str, Any]:
    """A `report.json` that has no scores to describe."""
    return {"format": RUN_FORMAT, "glyphgate": "", "complete": False, **fields}


def withdrawn(report: dict[str, Any], verdict: str, reason: str, outdated: bool) -> dict[str, Any]:
    """The document of a `report.json`, without its verdict.

    `outdated` says that a later run has begun on outputs that may be another model's.
    """
    changed = report | {"verdict": verdict, "reason": reason}
    if "signature" in report:
        earlier = report.get("withdrawn") or {
            k: report.get(k) for k in ("verdict", "reason", "gates")
        }
        outdated = outdated or earlier.get("outdated", False)
        changed |= {"gates": [], "withdrawn": earlier | {"outdated": outdated}}
    return changed


def write_report(files: OwnFiles, report: dict[str, Any]) -> None:
    """Replace `report.json`."""
    files.write(REPORT, json.dumps(report, indent=1, ensure_ascii=False) + "\n")


def named_files(words: Iterable[object]) -> set[Path]:
    """Each word of a command line as a path, since the command may have been meant to read it."""
    names = (name for word in map(str, words) for name in (word, word.partition("=")[2]))
    return {Path(os.path.realpath(user_path(name))) for name in names if name}


def withdraw_views(
    files: OwnFiles, reason: str, spared: Container[Path] = (), attempt: bool = False
) -> None:
    """Rewrite those of our files that show a verdict, but for the `spared` ones.

    `attempt` says that a run without a verdict was written to a folder within this one.
    """

    def ours(name: str) -> bool:
        return files.holds(name) and (files.folder / name).resolve() not in spared

    if ours(JUNIT):
        case = Case("gate", "verdict", "glyphgate::verdict", "error", reason)
        files.write(JUNIT, junit(files.folder.name, [case]))
    if ours(SUMMARY):
        files.write(SUMMARY, text.heading(f"NO VERDICT: {reason}"))
    if ours(COMPARISON):
        _rewrite(files, COMPARISON, lambda lines: _comparison_without_verdict(lines, reason))
    if ours(PAGE):
        _rewrite(files, PAGE, lambda lines: _page_without_verdict(lines, reason, attempt))


def _rewrite(files: OwnFiles, name: str, change: Callable[[BinaryIO], Iterable[bytes]]) -> None:
    """A little at a time, since a file on many samples takes many megabytes."""
    with files.draft() as draft:
        with (files.folder / name).open("rb") as old, (draft / name).open("wb") as new:
            new.writelines(change(old))
        files.commit(draft, [name])


def _comparison_without_verdict(lines: BinaryIO, reason: str) -> Iterator[bytes]:
    """We write it with one key to a line, and its own keys indented by one space."""
    for line in lines:
        if line.startswith(b' "passed":'):
            yield f' "withdrawn": {json.dumps(reason)},\n'.encode()
            yield line.replace(b"true", b"false")
        elif not line.startswith(b' "withdrawn":'):
            yield line


def _page_without_verdict(page: BinaryIO, reason: str, attempt: bool) -> Iterator[bytes]:
    front = b""
    while (line := page.readline(_BLOCK)) and not line.startswith(b"<script"):
        front += line
    yield _front_without_verdict(front.decode(), reason, attempt).encode() + line
    yield from iter(lambda: page.read(_BLOCK), b"")  # the samples, and the page's program


def _front_without_verdict(page: str, reason: str, attempt: bool) -> str:
    link = f' <a href="{LAST_ATTEMPT}/{PAGE}">See how far it got.</a>' if attempt else ""
    header = (
        f'<header class="no-verdict"><h1>NO VERDICT</h1><p id="reason">{escape(reason)}</p>'
        f"<p>The scores below are from before the command that failed.{link}</p></header>"
    )
    head, body, rest = page.partition("<body>")
    if not body:  # it holds nothing but an earlier withdrawal
        return f'<!doctype html><meta charset="utf-8"><title>NO VERDICT</title>{header}\n'
    head = re.sub(
        r"<title>.*?</title>", "<title>NO VERDICT</title>", head, count=1, flags=re.DOTALL
    )
    return head + body + header + _VERDICT_ON_PAGE.sub("", rest)
