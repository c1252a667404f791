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
    """Return the contents of a `report.json` that has no scores to describe."""
    return {"format": RUN_FORMAT, "glyphgate": "", "complete": False, **fields}


def withdrawn(report: dict[str, Any], verdict: str, reason: str, outdated: bool) -> dict[str, Any]:
    """Return a copy of a `report.json` with another verdict. The old one moves under "withdrawn".

    `outdated` says that a later run has begun on outputs that may be another model's.
    """
    changed = report | {"verdict": verdict, "reason": reason}
    if "signature" in report:
        earlier = report.get("withdrawn")
        if not earlier:
            earlier = {key: report.get(key) for key in ("verdict", "reason", "gates")}
        outdated = outdated or earlier.get("outdated", False)
        changed |= {"gates": [], "withdrawn": earlier | {"outdated": outdated}}
    return changed


def write_report(files: OwnFiles, report: dict[str, Any]) -> None:
    """Replace `report.json`."""
    files.write(REPORT, json.dumps(report, indent=1, ensure_ascii=False) + "\n")


def named_files(words: Iterable[object]) -> set[Path]:
    """Return every path that a command line may name, since the command may have meant to read it.

    Each word is taken as a path, and so is the value in a word such as `--baseline=FILE`.
    """
    paths = set()
    for word in map(str, words):
        for name in (word, word.partition("=")[2]):
            if name:
                paths.add(Path(os.path.realpath(user_path(name))))
    return paths


def withdraw_views(
    files: OwnFiles, reason: str, spared: Container[Path] = (), attempt: bool = False
) -> None:
    """Take the verdict out of the JUnit file, the summary, the comparison and the page.

    Files that are the user's, or are in `spared`, are left alone. `attempt` says that a run without
    a verdict was written to the subfolder `last-attempt`, which the page then links to.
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
    """Pass a file through `change`. It is streamed, since it may take many megabytes."""
    with files.draft() as draft:
        with (files.folder / name).open("rb") as old, (draft / name).open("wb") as new:
            new.writelines(change(old))
        files.commit(draft, [name])


def _comparison_without_verdict(lines: BinaryIO, reason: str) -> Iterator[bytes]:
    """Mark a `comparison.json` as withdrawn and not passed, without parsing it.

    glyphgate writes that file with one key on each line, and indents top-level keys by one space.
    """
    for line in lines:
        if line.startswith(b' "passed":'):
            yield f' "withdrawn": {json.dumps(reason)},\n'.encode()
            yield line.replace(b"true", b"false")
        elif not line.startswith(b' "withdrawn":'):
            yield line


def _page_without_verdict(page: BinaryIO, reason: str, attempt: bool) -> Iterator[bytes]:
    """Rewrite the page's front, which is all before its first script, and copy the rest."""
    front = b""
    line = page.readline(_BLOCK)
    while line and not line.startswith(b"<script"):
        front += line
        line = page.readline(_BLOCK)
    yield _front_without_verdict(front.decode(), reason, attempt).encode() + line
    while block := page.read(_BLOCK):
        yield block


def _front_without_verdict(page: str, reason: str, attempt: bool) -> str:
    link = f' <a href="{LAST_ATTEMPT}/{PAGE}">See how far it got.</a>' if attempt else ""
    header = (
        f'<header class="no-verdict"><h1>NO VERDICT</h1><p id="reason">{escape(reason)}</p>'
        f"<p>The scores below are from before the command that failed.{link}</p></header>"
    )
    head, body, rest = page.partition("<body>")
    if not body:  # the page holds nothing but the notice of an earlier withdrawal
        return f'<!doctype html><meta charset="utf-8"><title>NO VERDICT</title>{header}\n'
    head = re.sub(
        r"<title>.*?</title>", "<title>NO VERDICT</title>", head, count=1, flags=re.DOTALL
    )
    return head + body + header + _VERDICT_ON_PAGE.sub("", rest)
