"""Combine the readings of several crops of one line, character by character."""

from collections import defaultdict
from collections.abc import Sequence
from math import log
from statistics import fmean
from unicodedata import normalize

from rapidfuzz.distance import Indel

from glyphgate.read.ppocr.networks import Character, Recognition
from glyphgate.read.ppocr.search.tuning import TUNING

_Vote = tuple[str, float]  # what a reading has in one slot, which may be nothing, and how surely


def vote(first: Recognition, others: Sequence[Recognition]) -> Recognition:
    """Correct the first reading where the others outvote it. Positions refer to its crop.

    A character's confidence becomes a mean over all crops, so that it falls where they disagree.
    """
    if not first.characters or not others:
        return first
    ballots = [_slots(first, reading) for reading in (first, *others)]
    characters = []
    for slot, votes in enumerate(zip(*ballots, strict=True)):
        within = 1 < slot < len(ballots[0]) - 2
        for_nothing = TUNING.nothing_within if within else TUNING.nothing_at_the_ends
        # A vote's weight is minus the logarithm of its chance of being wrong.
        weights = [-log(1 - 0.99 * (p if voted else for_nothing)) for voted, p in votes]
        text = _winner(votes, weights)
        if not text:
            continue
        confidence = fmean([p if voted == text else min(p, 1 - p) for voted, p in votes], weights)
        left = first.characters[max(0, (slot - 1) // 2)]
        right = first.characters[min(len(first.characters) - 1, slot // 2)]
        position = (left.position + right.position) / 2
        characters += [Character(letter, confidence, position) for letter in text]
    return first._replace(characters=tuple(characters))


def _slots(first: Recognition, reading: Recognition) -> list[_Vote]:
    """Align a reading with the first one, and return what it has in each slot.

    Slots 1, 3, 5 and so on are the characters of the first reading. The even slots are the gaps
    around those, where another reading may add something.
    """
    slots: list[_Vote] = [("", 1.0)] * (2 * len(first.characters) + 1)
    done = other_done = 0
    for same in Indel.opcodes(first.text, reading.text).as_matching_blocks():
        # Between two stretches that agree, characters are paired in order. Any more fill a gap.
        differing = reading.characters[other_done : same.b]
        paired, added = differing[: same.a - done], differing[same.a - done :]
        agreeing = reading.characters[same.b : same.b + same.size]
        for index, character in [*enumerate(paired, done), *enumerate(agreeing, same.a)]:
            slots[2 * index + 1] = character.text, character.confidence
        if added:
            slots[2 * same.a] = "".join(c.text for c in added), min(c.confidence for c in added)
        done, other_done = same.a + same.size, same.b + same.size
    # An "e" that is added to "ee", or missing from it, fits in several slots. Every reading must
    # use the same one, so it is moved to the left of its equals.
    for slot in reversed(range(2, len(slots))):
        left_character = first.text[slot // 2 - 1]
        if slot % 2 == 0:
            moves = (
                slots[slot][0] == slots[slot - 1][0] == left_character and not slots[slot - 2][0]
            )
        else:
            moves = (
                not slots[slot][0] and slots[slot - 2][0] == left_character == first.text[slot // 2]
            )
        if moves:
            slots[slot - 2], slots[slot] = slots[slot], slots[slot - 2]
    return slots


def _winner(votes: Sequence[_Vote], weights: Sequence[float]) -> str:
    totals: dict[str, float] = defaultdict(float)
    for (text, _), weight in zip(votes, weights, strict=True):
        totals[text] += weight
    winner = max(totals, key=lambda text: totals[text])
    # If only one of three crops has this accent, it is something beside the letter, such as a nail.
    bare = normalize("NFD", winner)[:1]
    if bare in totals and [text for text, _ in votes].count(winner) == 1 and len(votes) > 2:
        return bare
    return winner
