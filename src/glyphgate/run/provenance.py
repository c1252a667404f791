"""Track where a run's outputs came from. A report is complete only if one model made them all."""

import json
from collections import Counter
from collections.abc import Iterable

from glyphgate.errors import list_some
from glyphgate.files import digest
from glyphgate.generate.supplier import Supplied
from glyphgate.run.ledger import Ledger, sources_entry
from glyphgate.scoring.score import Score


def stamp(score: Score, supplied: Supplied, ledger: Ledger) -> None:
    """Record in a score what made its output.

    The table of the generator's source files is long. So the score gets only the table's digest,
    and the ledger stores the table once.
    """
    score.obtained = supplied.obtained
    record = supplied.record
    if not record:
        return
    score.remarks += record.remarks
    score.model = record.model
    score.epoch = record.epoch or None
    if record.sources:
        score.sources = digest(record.sources)[:16]
        if not ledger.get(sources_entry(score.sources)):
            ledger.put(sources_entry(score.sources), json.dumps(record.sources).encode())


def source_tables(ledger: Ledger, keys: Iterable[str | None]) -> dict[str, dict[str, str]]:
    """Look up the tables of source files by their digests. A key of None is skipped."""
    return {key: json.loads(ledger.get(sources_entry(key)) or "{}") for key in set(keys) if key}


class Provenance:
    """Collects what `stamp` has noted, from all scores of a run."""

    def __init__(self) -> None:
        self._obtained = Counter[str]()
        # Each of these maps a value to the first sample that has it.
        self._models: dict[str, str] = {}
        self._epochs: dict[str, str] = {}
        self._sources: dict[str, str] = {}

    def add(self, score: Score) -> None:
        if score.obtained:
            self._obtained[score.obtained] += 1
        if score.model:
            self._models.setdefault(score.model, score.id)
        if score.epoch:
            self._epochs.setdefault(score.epoch, score.id)
        if score.sources:
            self._sources.setdefault(score.sources, score.id)

    def obtained(self) -> dict[str, int]:
        """Return how many outputs were made, reused, found and refused, without the zeros."""
        kinds = ("made", "reused", "found", "refused")
        return {kind: self._obtained[kind] for kind in kinds if self._obtained[kind]}

    def fault(self, ledger: Ledger, has_checkpoint: bool) -> str | None:
        """Return a message if the outputs may come from more than one model."""
        if len(self._models) > 1:
            samples = list_some(self._models.values())
            return f"the outputs of {samples} come from different models; generate again"
        first_seen: dict[str, tuple[str, str]] = {}  # by file: its digest, and the sample
        for key, table in sorted(source_tables(ledger, self._sources).items()):
            for file, content in table.items():
                first, sample = first_seen.setdefault(file, (content, self._sources[key]))
                if first != content:
                    return (
                        f"the outputs of {sample} and {self._sources[key]} come from different "
                        f"models: {file} was changed in between; generate again"
                    )
        if len(self._epochs) > 1 and not has_checkpoint:
            return (
                f"the outputs of {list_some(self._epochs.values())} come from separate runs of "
                "a model that nothing identifies, so its weights may have differed. If they did "
                "not, say so with --checkpoint LABEL"
            )
        return None
