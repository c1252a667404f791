"""The counts behind the text metrics of the `text-animator` protocol."""

from collections.abc import Collection, Sequence
from itertools import pairwise
from math import fsum
from unicodedata import category

from glyphgate.metrics.catalog import Counts, pool
from glyphgate.metrics.characters import composed, ned


def folded(text: str, fold: Collection[str] = ()) -> str:
    """A line as it is compared: stripped, and without what `fold` names."""
    text = composed(text)
    if "case" in fold:
        text = text.casefold()
    if "punctuation" in fold:
        text = "".join(c for c in text if not category(c).startswith("P"))
    return "".join(text.split()) if "spaces" in fold else text.strip()


def line_counts(readings: Sequence[str], target: str) -> Counts:
    """Counts for one line, from its reading in each sampled frame. A line weighs 1."""
    right = [reading == target for reading in readings]
    counts: Counts = {
        "sen_acc": (sum(right) / len(right), 1),
        "ned": (fsum(ned(reading, target) for reading in readings) / len(readings), 1),
    }
    if len(readings) > 1:
        steps = [ned(a, b) if a or b else 0.0 for a, b in pairwise(readings)]
        counts["sen_acc_held"] = (int(all(right)), 1)
        counts["text_stability"] = (fsum(steps) / len(steps), 1)
    return counts


def clip_counts(readings: Sequence[Sequence[str]], targets: Sequence[str]) -> Counts:
    return pool(map(line_counts, readings, targets))


def collapse(right: Sequence[bool]) -> int | None:
    """The first place at which text that was right goes wrong and stays wrong."""
    if right[-1] or not any(right):
        return None
    return max(place for place, good in enumerate(right) if good) + 1
