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
from glyphgate.publish.cards import SampleScores
from glyphgate.publish.junit import junit
from glyphgate.publish.names import COMPARISON, JUNIT, SUMMARY
from glyphgate.publish.page import write_page
from glyphgate.publish.worst import WorstSamples
from glyphgate.report.folder import FEATURES, REPORT, SAMPLES
from glyphgate.report.model import Report
from glyphgate.scoring.score import Score
from glyphgate.verdict.verdict import Case, Status, Verdict

# Yields each score as a line of JSON. It is called twice, so that the scores need not be in memory.
Lines = Callable[[], Iterable[bytes]]

_PREVIEW = re.compile(rb' ?"([0-9a-f]{32}\.jpg)"')


class ShardExtras(NamedTuple):
    """The extra contents of a shard's folder, which `glyphgate merge` needs."""

    metadata: BaseModel
    features: Iterable[tuple[str, bytes]] | None


def write_run(
    out: Path, verdict: Verdict, lines: Lines, for_merge: ShardExtras | None = None
) -> None:
    """Write all the files of a run folder, except for the pictures."""
    report = verdict.report
    with replacing(out / SAMPLES) as temporary, temporary.open("wb") as stream:
        stream.writelines(line + b"\n" for line in lines())
    write(out / JUNIT, junit(report.suite, _junit_cases(verdict)))
    write_page_and_summary(out, verdict, ([Score.from_json(line)] for line in lines()))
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


def write_page_and_summary(out: Path, verdict: Verdict, samples: Iterable[SampleScores]) -> None:
    """Write `report.html` and `summary.md`, in a single pass over `samples`.

    The verdict is given its worst samples, which the terminal shows too.
    """
    worst = WorstSamples(verdict)
    write_page(out, verdict, worst.collect(samples))
    verdict.worst = worst.listing()
    write(out / SUMMARY, text.markdown(verdict))


def _junit_cases(verdict: Verdict) -> list[Case]:
    """Return the run's cases, and one for the verdict itself if none of them shows it.

    A verdict may rest on no single case, and a CI system that reads only JUnit must see it too.
    """
    status: Status
    if verdict.result == "not judged":
        status = "skipped"
    elif verdict.result == "failed":
        status = "failed"
    else:
        status = "error"
    alike = {"skipped": "too small", "error": "inconclusive"}.get(status)
    if verdict.passed or any(case.status in (status, alike) for case in verdict.cases):
        return verdict.cases
    return [*verdict.cases, Case("gate", "verdict", "glyphgate::verdict", status, str(verdict))]


def previews_in(file: Path) -> set[str]:
    """Return the names of the pictures that a `samples.jsonl` or a `report.html` refers to."""
    if not file.is_file():
        return set()
    with file.open("rb", buffering=2**20) as lines:
        values = (value for line in lines for value in line.split(b'"preview":')[1:])
        return {match[1].decode() for match in map(_PREVIEW.match, values) if match}
