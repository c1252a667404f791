"""The largest drops as text, so that a pull request shows them without the page."""

from rapidfuzz.distance import Prefix

from glyphgate.publish.cards import Across, focus_of
from glyphgate.publish.tables import Table
from glyphgate.verdict.comparison import Comparison, Moved
from glyphgate.verdict.verdict import Verdict

_SHOWN = 5
_WIDTH = 120


class Drops:
    """Picks their scores from among those that go by."""

    def __init__(self, verdict: Verdict) -> None:
        self._comparison = next(iter(verdict.comparisons), None)
        lost = self._comparison.lost[:_SHOWN] if self._comparison else []
        self._texts: dict[str, list[str | None]] = {sample.id: [] for sample in lost}
        self._place = focus_of(verdict)

    def note(self, scores: Across) -> Across:
        if (new := scores[self._place]) and new.id in self._texts:
            old = scores[0] if scores[1:] else None
            self._texts[new.id] = [new.text, old.shown if old else None, new.shown]
        return scores

    def tables(self) -> list[Table]:
        if not (comparison := self._comparison) or not self._texts:
            return []
        head = ["largest drops", comparison.ranked_by or "", "asked", *comparison.labels]
        return [[head, *(self._row(comparison, sample) for sample in comparison.lost[:_SHOWN])]]

    def _row(self, comparison: Comparison, sample: Moved) -> list[str]:
        asked, old, new = self._texts[sample.id] or (None, None, None)
        texts = [
            text and " ".join(text.split())
            for text in (asked, sample.old_reading if old is None else old, new)
        ]
        before, after = (text.lower() if text else "" for text in (texts[1] or texts[0], texts[2]))
        agreed = Prefix.similarity(before, after)
        start = (
            max(0, agreed - _WIDTH // 3)
            if all(len(text or "") > _WIDTH for text in texts[::2])
            else 0
        )
        show = comparison.catalog[comparison.ranked_by or ""].show
        change = f"{show(sample.old)} to {show(sample.new)}"
        return [sample.id, change, *(_excerpt(text, start) for text in texts)]


def _excerpt(text: str | None, start: int) -> str:
    """Long texts are shown from a little before where the two readings part."""
    if not text:
        return "(not recorded)" if text is None else "(no text)"
    return "... " * bool(start) + text[start:][:_WIDTH] + " ..." * (len(text) > start + _WIDTH)
