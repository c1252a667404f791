"""Tabulate the samples that lost most, so that a pull request shows them without the page."""

from collections.abc import Iterable, Iterator

from rapidfuzz.distance import Prefix

from glyphgate.publish.cards import SampleScores, reported_run
from glyphgate.publish.tables import Table
from glyphgate.verdict.comparison import Comparison, Moved
from glyphgate.verdict.verdict import Verdict

_SHOWN = 5
_WIDTH = 120


class Drops:
    """Collects the texts of the samples that lost most, and makes a table of them."""

    def __init__(self, verdict: Verdict) -> None:
        self._comparison = verdict.comparisons[0] if verdict.comparisons else None
        self._lost = self._comparison.lost[:_SHOWN] if self._comparison else []
        # For each of those samples: the target, the old reading and the new reading.
        self._texts: dict[str, tuple[str | None, str | None, str | None]] = {
            sample.id: (None, None, None) for sample in self._lost
        }
        self._new_run = reported_run(verdict)

    def collect(self, samples: Iterable[SampleScores]) -> Iterator[SampleScores]:
        """Yield `samples` unchanged, and keep the texts that the table needs on the way."""
        for scores in samples:
            new = scores[self._new_run]
            if new and new.id in self._texts:
                old = scores[0] if len(scores) > 1 else None
                self._texts[new.id] = (new.text, old.shown if old else None, new.shown)
            yield scores

    def tables(self) -> list[Table]:
        """Return a list of the one table, or an empty list if no sample lost."""
        comparison = self._comparison
        if not comparison or not self._lost:
            return []
        head = ["largest drops", comparison.ranked_by or "", "asked", *comparison.labels]
        rows = [self._row(comparison, sample) for sample in self._lost]
        return [[head, *rows]]

    def _row(self, comparison: Comparison, sample: Moved) -> list[str]:
        asked, old, new = self._texts[sample.id]
        if old is None:
            old = sample.old_reading
        texts = [_on_one_line(text) for text in (asked, old, new)]
        start = _excerpt_start(*texts)
        show = comparison.catalog[comparison.ranked_by or ""].show
        change = f"{show(sample.old)} to {show(sample.new)}"
        return [sample.id, change, *(_excerpt(text, start) for text in texts)]


def _on_one_line(text: str | None) -> str | None:
    return None if text is None else " ".join(text.split())


def _excerpt_start(asked: str | None, old: str | None, new: str | None) -> int:
    """Start long texts a little before the new reading first differs from the old one.

    Without an old reading, the new one is compared with the target.
    """
    if not asked or not new or len(asked) <= _WIDTH or len(new) <= _WIDTH:
        return 0
    common = Prefix.similarity((old or asked).lower(), new.lower())
    return max(0, common - _WIDTH // 3)


def _excerpt(text: str | None, start: int) -> str:
    if text is None:
        return "(not recorded)"
    if not text:
        return "(no text)"
    end = start + _WIDTH
    excerpt = text[start:end]
    if start > 0:
        excerpt = f"... {excerpt}"
    if len(text) > end:
        excerpt = f"{excerpt} ..."
    return excerpt
