"""Check that files which were paired with prompts by their order belong to those prompts."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from glyphgate.errors import count, list_some
from glyphgate.metrics.matching import spelling
from glyphgate.scoring.score import Score

# An output fits another prompt if its spelling against that prompt's text is at least _MIN_FIT,
# and at least _MIN_GAIN points better than against its own.
_MIN_FIT = 50
_MIN_GAIN = 25
_NEAR = 2  # the prompts up to so many places before and after an output's own are tried
_FAR = 3  # so are this many prompts that share a rare word with its reading


class _Output(NamedTuple):
    id: str
    place: int  # its prompt's position in the list
    repeat: int  # its number among that prompt's outputs
    reading: str
    spelling: float


class OrderCheck:
    """Collects a run's scores, and looks for outputs that show another prompt's text.

    `listed` maps each prompt's id to its text, in the list's order. It includes the prompts that
    the run leaves out.
    """

    def __init__(self, listed: Mapping[str, str]) -> None:
        self._targets = dict(listed)
        self._places = {prompt: place for place, prompt in enumerate(listed)}
        self._output_counts = Counter[str]()  # by prompt
        self._poorly_spelt: list[_Output] = []

    def add(self, score: Score) -> None:
        prompt = score.cluster or score.id
        self._targets.setdefault(prompt, score.text)  # in case `listed` lacks it
        place = self._places.setdefault(prompt, len(self._places))
        self._output_counts[prompt] += 1
        points = score.metrics.get("spelling", 100)
        if score.reading and points <= 100 - _MIN_GAIN:
            repeat = self._output_counts[prompt]
            self._poorly_spelt.append(_Output(score.id, place, repeat, score.reading, points))

    def fault(self) -> str | None:
        """Return a message if the files are clearly in another order than the prompts.

        A poor model may draw another prompt's text by chance, so one such output proves nothing.
        """
        misplaced = self._misplaced()
        if not misplaced or not self._is_a_pattern(misplaced):
            return None
        first, place = next(iter(misplaced.items()))
        return (
            f"{count(len(misplaced), 'output')} fit another prompt better than their own "
            f"({list_some(output.id for output in misplaced)}); for example, {first.id} fits "
            f"{list(self._targets)[place]}. So the files are in another order than the prompts; "
            "rename them, or name each prompt's output in a manifest"
        )

    def _misplaced(self) -> dict[_Output, int]:
        """Return the outputs that fit another prompt, each with that prompt's place."""
        if not self._poorly_spelt:
            return {}
        targets = list(self._targets.values())
        places_by_word: dict[str, list[int]] = {}
        for place, target in enumerate(targets):
            for word in set(target.casefold().split()):
                places_by_word.setdefault(word, []).append(place)
        misplaced = {}
        for output in self._poorly_spelt:
            places = _places_to_try(output, len(targets), places_by_word)
            fits = {place: spelling(output.reading, targets[place]) or 0 for place in places}
            if fits and max(fits.values()) >= max(_MIN_FIT, output.spelling + _MIN_GAIN):
                misplaced[output] = max(fits, key=fits.__getitem__)
        return misplaced

    def _is_a_pattern(self, misplaced: dict[_Output, int]) -> bool:
        """Return whether the outputs look shifted, swapped or shuffled, unlike chance matches."""
        moves = {
            (output.place, output.repeat, to - output.place) for output, to in misplaced.items()
        }
        pairs = {(output.place, to) for output, to in misplaced.items()}
        for place, repeat, offset in moves:
            swapped = (place + offset, place) in pairs
            two_in_a_row = (place + 1, repeat, offset) in moves
            three_in_a_row = two_in_a_row and (place + 2, repeat, offset) in moves
            if three_in_a_row or (abs(offset) <= _NEAR and (swapped or two_in_a_row)):
                return True
        # They are shuffled if at least half are misplaced, and these fit many different prompts.
        # A model that has collapsed draws one prompt's text for all.
        half_misplaced = 2 * len(misplaced) >= self._output_counts.total()
        own_places = {output.place for output in misplaced}
        fitted_places = set(misplaced.values())
        return half_misplaced and len(fitted_places) >= max(2, 0.8 * len(own_places))


def _places_to_try(output: _Output, total: int, places_by_word: dict[str, list[int]]) -> list[int]:
    """Return the places of the other prompts that an output may belong to, nearest first."""
    near = range(max(0, output.place - _NEAR), min(total, output.place + _NEAR + 1))
    words = [word for word in output.reading.casefold().split() if word in places_by_word]
    with_rarest_word = min((places_by_word[word] for word in words), key=len, default=[])
    others = {*near, *with_rarest_word[:_FAR]} - {output.place}
    return sorted(others, key=lambda place: (abs(place - output.place), place))
