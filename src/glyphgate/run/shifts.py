"""Files that were paired with samples by their order may still be the wrong ones."""

from glyphgate.errors import count, some
from glyphgate.metrics.units import spelling
from glyphgate.scoring.score import Score

_FITS, _BETTER = 50, 25  # points of spelling


class Shifts:
    """Takes the scores in the list's order."""

    def __init__(self) -> None:
        self._targets: dict[str, str] = {}  # by prompt
        self._poor: list[tuple[str, int, str, float]] = []

    def add(self, score: Score) -> None:
        self._targets.setdefault(score.cluster or score.id, score.text)
        if score.reading and (own := score.metrics.get("spelling", 100)) <= 100 - _BETTER:
            self._poor.append((score.id, len(self._targets) - 1, score.reading, own))

    def warnings(self) -> list[str]:
        targets = list(self._targets.values())
        shifted = [
            name
            for name, place, reading, own in self._poor
            if any(
                (spelling(reading, other) or 0) >= max(_FITS, own + _BETTER)
                for other in targets[max(0, place - 2) : place + 3]
            )
        ]
        warning = (
            f"Warning: {count(len(shifted), 'output')} fit a neighbour's target better than their "
            f"own, so the files may be in another order than the prompts: {some(shifted)}."
        )
        return [warning] * bool(shifted)
