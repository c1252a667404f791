"""Say where a drop in spelling lies: in which kinds of text, or at which lengths."""

from collections.abc import Mapping, Sequence

from glyphgate.errors import list_all
from glyphgate.metrics.common import SPELLING
from glyphgate.metrics.diagnosis import LENGTHS
from glyphgate.metrics.metric import Counts, pool, values
from glyphgate.report.breakdown import kinds, target_length
from glyphgate.scoring.tally import Tally
from glyphgate.verdict.swaps import JointTest, paired_scores

_NAMES = {
    "letters": "words",
    "digits": "numbers",
    "mixed": "mixes of letters and digits",
    "accented": "accented words",
    "han": "Han characters",
}
# Both are in points of spelling. A larger drop that may be noise has neither fallen nor held.
_LEAST_FALL = 0.5  # a group "fell" only if it lost more than this
_HELD_WITHIN = 2  # a group "held" only if it lost less than this
_FEWEST_PROMPTS = 5  # a group that occurs in fewer is not named, whether it fell or held
_TEXTS = "texts of "  # starts the name of a group by text length, to tell it from a word length


def describe_drop(old: Sequence[Tally], new: Sequence[Tally], seed: int, level: float) -> str:
    """Say in a sentence which groups of units lost spelling.

    Returns "" if no drop is beyond noise. The groups share `level`.
    """
    old_counts = pool(map(_by_group, old))
    new_counts = pool(map(_by_group, new))
    catalog = {
        group: SPELLING.model_copy(update={"name": group})
        for group in sorted(old_counts.keys() & new_counts.keys())
    }
    before, after = values(catalog, old_counts), values(catalog, new_counts)
    dropped = [group for group in catalog if after[group] < before[group] - _LEAST_FALL]
    if not dropped:
        return ""

    scores = paired_scores(catalog, list(catalog), map(_regrouped, old), map(_regrouped, new), seed)
    telling = [group for group in catalog if scores[group].prompts >= _FEWEST_PROMPTS]
    if not telling:
        return ""
    test = JointTest([scores[group] for group in telling], [0] * len(telling), level, False, seed)
    fell = []
    for group, swapped in zip(telling, test.swapped, strict=True):
        interval = swapped.interval(test.tail)
        if group in dropped and interval and interval[1] < 0:
            fell.append(group)
    fell.sort(key=lambda group: (after[group] - before[group], group))
    held = [
        group
        for group in telling
        if group not in fell and after[group] > before[group] - _HELD_WITHIN
    ]

    # Numbers are short, so a drop that one kind explains says nothing about length.
    groupings = ("kind", "word length", "text length")
    sentences = (_sentence(grouping, fell, held, before, after) for grouping in groupings)
    return next(filter(None, sentences), "")


def _sentence(
    grouping: str,
    fell: list[str],
    held: list[str],
    before: Mapping[str, float],
    after: Mapping[str, float],
) -> str:
    """Say which groups of one grouping fell and which held. Returns "" if that tells nothing."""
    fell = [group for group in fell if _grouping(group) == grouping]
    held = [group for group in held if _grouping(group) == grouping]
    if not (fell and held):  # a grouping explains a drop only if some of its groups held
        return ""
    sentence = ", ".join(
        f"{_name(group)} fell from {before[group]:.0f} to {after[group]:.0f}" for group in fell[:3]
    )
    sentence += f"; {list_all([_name(group) for group in held[:3]])} held"
    return f"Spelling of {sentence}."


def _by_group(tally: Tally) -> Counts:
    """Return a sample's counts by kind and word length, and their total under its text length."""
    counts: Counts = dict(tally.units)
    length = target_length(tally.units)
    if length:
        counts |= pool({_TEXTS + length: pair} for pair in kinds(tally.units).values())
    return counts


def _regrouped(tally: Tally) -> Tally:
    return Tally(id=tally.id, cluster=tally.cluster, counts=_by_group(tally))


def _grouping(group: str) -> str:
    if group.startswith(_TEXTS):
        return "text length"
    if group in LENGTHS.values():
        return "word length"
    return "kind"


def _name(group: str) -> str:
    grouping = _grouping(group)
    if grouping == "text length":
        return f"{group} words"
    if grouping == "word length":
        return f"words of {group} characters"
    return _NAMES.get(group, f"{group.capitalize()} text")
