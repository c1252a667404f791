"""Files that were paired with samples by their order may still be the wrong ones."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from glyphgate.errors import count, some
from glyphgate.metrics.units import spelling
from glyphgate.scoring.score import Score

_FITS, _BETTER = 50, 25  # points of spelling
_NEAR = 2  # places in the list
_FAR = 3  # how many other targets that share a rare word with a reading are tried


class _Output(NamedTuple):
    id: str
    place: int  # of its prompt in the list
    turn: int  # among that prompt's outputs
    reading: str
    spelling: float


class OrderCheck:
    """`listed` has the text of each prompt in the list's order, also of those that are left out."""

    def __init__(self, listed: Mapping[str, str]) -> None:
        self._targets = dict(listed)
        self._places = {prompt: place for place, prompt in enumerate(listed)}
        self._outputs = Counter[str]()
        self._poor: list[_Output] = []

    def add(self, score: Score) -> None:
        prompt = score.cluster or score.id
        self._targets.setdefault(prompt, score.text)  # in case `listed` lacks it
        place = self._places.setdefault(prompt, len(self._places))
        self._outputs[prompt] += 1
        if score.reading and (own := score.metrics.get("spelling", 100)) <= 100 - _BETTER:
            turn = self._outputs[prompt]
            self._poor.append(_Output(score.id, place, turn, score.reading, own))

    def fault(self) -> str | None:
        """Why the files must be in another order than the prompts, if they must.

        A poor model may draw another prompt's text by chance, so one such output shows nothing.
        """
        if not (moved := self._moved()) or not self._is_a_pattern(moved):
            return None
        first, place = next(iter(moved.items()))
        return (
            f"{count(len(moved), 'output')} fit another prompt better than their own "
            f"({some(one.id for one in moved)}), as that of {first.id} fits "
            f"{list(self._targets)[place]}, so the files are in another order than the prompts; "
            "rename them, or give each its output in a manifest"
        )

    def _moved(self) -> dict[_Output, int]:
        """The outputs that fit another prompt, each with that prompt's place."""
        targets, by_word = list(self._targets.values()), dict[str, list[int]]()
        for place, target in enumerate(targets if self._poor else ()):
            for word in set(target.casefold().split()):
                by_word.setdefault(word, []).append(place)
        moved = {}
        for one in self._poor:
            near = range(max(0, one.place - _NEAR), min(len(targets), one.place + _NEAR + 1))
            sharing = (by_word[word] for word in one.reading.casefold().split() if word in by_word)
            far = min(sharing, key=len, default=[])[:_FAR]
            others = sorted({*near, *far} - {one.place}, key=lambda n: (abs(n - one.place), n))
            fits = {place: spelling(one.reading, targets[place]) or 0 for place in others}
            if fits and max(fits.values()) >= max(_FITS, one.spelling + _BETTER):
                moved[one] = max(fits, key=fits.__getitem__)
        return moved

    def _is_a_pattern(self, moved: dict[_Output, int]) -> bool:
        steps = {(one.place, one.turn, place - one.place) for one, place in moved.items()}
        pairs = {(one.place, place) for one, place in moved.items()}
        for place, turn, step in steps:
            swapped = (place + step, place) in pairs
            in_a_row = [(place + n, turn, step) in steps for n in (1, 2)]
            if all(in_a_row) or (abs(step) <= _NEAR and (swapped or in_a_row[0])):
                return True
        # Or they are shuffled: most are misplaced, and not all on one prompt, as in a collapse.
        sources, fitted = (set(places) for places in zip(*pairs, strict=True))
        return 2 * len(moved) >= self._outputs.total() and len(fitted) >= max(2, 0.8 * len(sources))
