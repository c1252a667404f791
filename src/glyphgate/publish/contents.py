"""Write the files of a run folder."""

import json
import re
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from glyphgate.files import replacing, write
from glyphgate.publish import text
from glyphgate.publish.cards import Across
from glyphgate.publish.drops import Drops
from glyphgate.publish.junit import junit
from glyphgate.publish.names import COMPARISON, JUNIT, SUMMARY
from glyphgate.publish.page import write_page
from glyphgate.report.folder import FEATURES, REPORT, SAMPLES
from glyphgate.report.model import Report
from glyphgate.scoring.score import Score
from glyphgate.verdict.verdict import Case, Verdict

Lines = Callable[[], Iterable[bytes]]  # the scores as JSON; called twice, so they need not be kept

_PREVIEW = re.compile(rb'"preview": ?"([0-9a-f]{32}\.jpg)"')


class ForMerge(NamedTuple):
    """What a shard's folder holds beside a whole run's."""

    metadata: BaseModel
    features: Iterable[tuple[str, bytes]] | None


def write_run(out: Path, verdict: Verdict, lines: Lines, for_merge: ForMerge | None = None) -> None:
    """All but the pictures."""
    report = verdict.report
    with replacing(out / SAMPLES) as temporary, temporary.open("wb") as stream:
        stream.writelines(line + b"\n" for line in lines())
    write(out / JUNIT, junit(report.suite, _with_verdict(verdict)))
    write_for_people(out, verdict, ([Score.model_validate_json(line)] for line in lines()))
    if verdict.comparisons:
        write(out / COMPARISON, verdict.comparisons[0].model_dump_json(indent=1))

    gates = [{"name": g.name, "result": g.status, "detail": g.detail} for g in verdict.gates]
    document: dict[str, object] = {
        "format": report.format,
        "verdict": verdict.result,
        "reason": verdict.reason,
    }
    stored = Report.model_fields.keys() - {"tallies", "catalog"}
    document |= report.model_dump(mode="json", include=stored) | {"gates": gates}
    document |= report.model_dump(mode="json", include={"catalog"})
    if for_merge:
        document["merge"] = for_merge.metadata.model_dump(mode="json")
        if for_merge.features is not None:
            with replacing(out / FEATURES) as temporary, zipfile.ZipFile(temporary, "w") as archive:
                for name, content in for_merge.features:
                    archive.writestr(name, content)
    write(out / REPORT, json.dumps(document, indent=1, ensure_ascii=False) + "\n")


def write_for_people(out: Path, verdict: Verdict, samples: Iterable[Across]) -> None:
    """The page and the summary. `samples` are read once."""
    drops = Drops(verdict)
    write_page(out, verdict, map(drops.note, samples))
    write(out / SUMMARY, text.markdown(verdict, drops.tables()))


def _with_verdict(verdict: Verdict) -> list[Case]:
    """A verdict may rest on no one case, and a reader of JUnit alone must see it too."""
    own = Case("gate", "verdict", "glyphgate::verdict", "skipped", str(verdict))
    if verdict.result != "not judged":
        own.status = "failed" if verdict.result == "failed" else "error"
    shown = verdict.passed or any(case.status == own.status for case in verdict.cases)
    return verdict.cases if shown else [*verdict.cases, own]


def previews_in(file: Path) -> set[str]:
    """The names of the pictures that a `samples.jsonl` or a page of ours refers to."""
    if not file.is_file():
        return set()
    with file.open("rb") as lines:
        return {name.decode() for line in lines for name in _PREVIEW.findall(line)}
