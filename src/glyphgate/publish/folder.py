"""Write a run folder."""

import json
import re
import zipfile
from collections.abc import Iterable
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Any

from glyphgate.errors import GlyphgateError
from glyphgate.files import BusyError, locked, replacing, write
from glyphgate.publish import text
from glyphgate.publish.junit import junit
from glyphgate.publish.outcome import Outcome
from glyphgate.publish.page import PAGE, write_page
from glyphgate.report.folder import FEATURES, PREVIEWS, REPORT, SAMPLES, UNFINISHED
from glyphgate.run.results import Results
from glyphgate.run.shards import Handover

COMPARISON, SUMMARY = "comparison.json", "summary.md"
_FILES = (REPORT, SAMPLES, "junit.xml", SUMMARY, PAGE, COMPARISON, FEATURES)


def claim(out: Path, inputs: Iterable[Path]) -> AbstractContextManager[object]:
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
        write(out / REPORT, json.dumps(UNFINISHED))
        for name in _FILES[1:]:
            (out / name).unlink(missing_ok=True)
        return stack.pop_all()


def check_ours(out: Path, witness: str, names: Iterable[str]) -> None:
    """Files of these names may be replaced only if the `witness` beside them is one of ours."""
    present = [out / name for name in names if (out / name).exists()]
    if present and not (
        (out / witness).is_file()
        and re.search(rb'"glyphgate": "(?!baseline)', (out / witness).read_bytes())
    ):
        raise GlyphgateError(f"{present[0]} is in the way and would be lost; choose another --out")


def write_run(outcome: Outcome, results: Results) -> None:
    out, report = outcome.out, outcome.report
    with replacing(out / SAMPLES) as temporary, temporary.open("wb") as stream:
        stream.writelines(line + b"\n" for line in results.lines())
    write(out / "junit.xml", junit(outcome))
    write(out / SUMMARY, text.markdown(outcome))
    tidy_previews(out, write_page(outcome, ((score, None) for score in results.scores())))
    if outcome.comparisons:
        write(out / COMPARISON, outcome.comparisons[0].model_dump_json(indent=1))

    gates = [{"name": g.name, "result": g.status, "detail": g.detail} for g in outcome.gates]
    document: dict[str, Any] = {"format": 1, "verdict": outcome.verdict, "reason": outcome.reason}
    document |= report.model_dump(mode="json", exclude={"tallies"}) | {"gates": gates}
    if report.shard and (plan := results.plan()):
        document["merge"] = Handover.of(plan, results.roster.settings).model_dump(mode="json")
        if plan.distances:
            with replacing(out / FEATURES) as temporary, zipfile.ZipFile(temporary, "w") as archive:
                for name, content in results.features():
                    archive.writestr(name, content)
    # Last, so that a folder with a verdict is whole.
    write(out / REPORT, json.dumps(document, indent=1, ensure_ascii=False) + "\n")


def tidy_previews(out: Path, used: set[str]) -> None:
    for file in (out / PREVIEWS).glob("*.jpg"):
        if file.name not in used and re.fullmatch(r"[0-9a-f]{32}\.jpg", file.name):
            file.unlink(missing_ok=True)
