"""Write a run folder, or withdraw the verdict that it holds."""

import json
import re
import zipfile
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack, suppress
from html import escape
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from glyphgate.errors import GlyphgateError
from glyphgate.files import BusyError, locked, replacing, write
from glyphgate.publish import text
from glyphgate.publish.cards import Across
from glyphgate.publish.drops import Drops
from glyphgate.publish.junit import junit
from glyphgate.publish.page import PAGE, write_page
from glyphgate.report.folder import FEATURES, PREVIEWS, REPORT, SAMPLES
from glyphgate.report.model import Report
from glyphgate.scoring.score import Score
from glyphgate.verdict.verdict import Case, Verdict

COMPARISON, SUMMARY, JUNIT = "comparison.json", "summary.md", "junit.xml"
_FILES = (REPORT, SAMPLES, JUNIT, SUMMARY, PAGE, COMPARISON, FEATURES)


class ForMerge(NamedTuple):
    """What a shard's folder holds beside a whole run's."""

    handover: BaseModel
    features: Iterable[tuple[str, bytes]] | None


def claim(out: Path, inputs: Iterable[Path] = ()) -> AbstractContextManager[object]:
    """Take a folder for a run, and withdraw the verdict of the run before."""
    ours = {out.resolve(), *((out / name).resolve() for name in _FILES)}
    if clash := [path for path in inputs if path.resolve() in ours]:
        raise GlyphgateError(f"the run would write over its input {clash[0]}; choose another --out")
    check_ours(out, REPORT, _FILES)
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(out / ".lock", 0))
        except BusyError as error:
            raise GlyphgateError(
                f"another run is writing to {out}; choose another --out"
            ) from error
        write(out / REPORT, _bare(verdict="unfinished"))
        for name in _FILES[1:]:
            (out / name).unlink(missing_ok=True)
        return stack.pop_all()


def withdraw(out: Path | None, reason: str) -> None:
    """A run that could not start must not leave an earlier verdict to be taken for its own."""
    with suppress(GlyphgateError, OSError):  # the folder is someone else's, or in use
        if out and (out / REPORT).is_file() and (out / SUMMARY).is_file():
            with claim(out):
                write_no_verdict(out, reason)
                case = Case("gate", "verdict", "glyphgate::verdict", "error", reason)
                write(out / JUNIT, junit(out.name, [case]))
                write(out / REPORT, _bare(verdict="no verdict", reason=reason))


def write_no_verdict(out: Path, reason: str) -> None:
    """The files that people read, when there is no report to show in them."""
    write(out / SUMMARY, text.heading(f"NO VERDICT: {reason}"))
    head = '<!doctype html><meta charset="utf-8"><title>NO VERDICT</title>'
    write(out / PAGE, f"{head}<h1>NO VERDICT</h1><p>{escape(reason)}</p>\n")


def _bare(**fields: str) -> str:
    return json.dumps({"format": 1, "glyphgate": "", "complete": False, **fields})


def check_ours(out: Path, witness: str, names: Iterable[str]) -> None:
    """Files of these names may be replaced only if the `witness` beside them is one of ours."""
    present = [out / name for name in names if (out / name).exists()]
    if present and not (
        (out / witness).is_file()
        and re.search(rb'"glyphgate": "(?!baseline)', (out / witness).read_bytes())
    ):
        raise GlyphgateError(f"{present[0]} is in the way and would be lost; choose another --out")


def write_run(
    out: Path,
    verdict: Verdict,
    lines: Callable[[], Iterable[bytes]],
    for_merge: ForMerge | None = None,
) -> None:
    """`lines` gives the scores as JSON, and is called twice so that they need not be kept."""
    report = verdict.report
    with replacing(out / SAMPLES) as temporary, temporary.open("wb") as stream:
        stream.writelines(line + b"\n" for line in lines())
    write(out / JUNIT, junit(report.suite, _with_verdict(verdict)))
    write_for_people(out, verdict, ([Score.model_validate_json(line)] for line in lines()))
    if verdict.comparisons:
        write(out / COMPARISON, verdict.comparisons[0].model_dump_json(indent=1))

    gates = [{"name": g.name, "result": g.status, "detail": g.detail} for g in verdict.gates]
    document: dict[str, object] = {"format": 1, "verdict": verdict.result, "reason": verdict.reason}
    stored = Report.model_fields.keys() - {"tallies", "catalog"}
    document |= report.model_dump(mode="json", include=stored) | {"gates": gates}
    document |= report.model_dump(mode="json", include={"catalog"})
    if for_merge:
        document["merge"] = for_merge.handover.model_dump(mode="json")
        if for_merge.features is not None:
            with replacing(out / FEATURES) as temporary, zipfile.ZipFile(temporary, "w") as archive:
                for name, content in for_merge.features:
                    archive.writestr(name, content)
    # Last, so that a folder with a verdict is whole.
    write(out / REPORT, json.dumps(document, indent=1, ensure_ascii=False) + "\n")


def write_for_people(out: Path, verdict: Verdict, samples: Iterable[Across]) -> None:
    """The page and the summary. `samples` are read once."""
    drops = Drops(verdict)
    previews = write_page(out, verdict, map(drops.note, samples))
    write(out / SUMMARY, text.markdown(verdict, drops.tables()))
    _tidy_previews(out, previews)


def _with_verdict(verdict: Verdict) -> list[Case]:
    """A verdict may rest on no one case, and a reader of JUnit alone must see it too."""
    own = Case("gate", "verdict", "glyphgate::verdict", "skipped", str(verdict))
    if verdict.result != "not judged":
        own.status = "failed" if verdict.result == "failed" else "error"
    shown = verdict.passed or any(case.status == own.status for case in verdict.cases)
    return verdict.cases if shown else [*verdict.cases, own]


def _tidy_previews(out: Path, used: set[str]) -> None:
    """Remove the pictures of earlier runs."""
    for file in (out / PREVIEWS).glob("*.jpg"):
        if file.name not in used and re.fullmatch(r"[0-9a-f]{32}\.jpg", file.name):
            file.unlink(missing_ok=True)
