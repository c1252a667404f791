"""Say where a drop in spelling lies: in which kinds of text, or at which lengths."""

from collections.abc import Sequence

from glyphgate.metrics.common import SPELLING
from glyphgate.metrics.diagnosis import LENGTHS
from glyphgate.metrics.metric import Counts, pool, values
from glyphgate.report import resampling
from glyphgate.report.breakdown import kinds, target_length
from glyphgate.scoring.tally import Tally

_NAMES = {
    "letters": "words",
    "digits": "numbers",
    "mixed": "mixes of letters and digits",
    "accented": "accented words",
    "han": "Han characters",
}
_HELD = 2  # points; a greater drop that may be noise is called neither way
_TEXTS = "texts of "


def where_it_fell(old: Sequence[Tally], new: Sequence[Tally], seed: int, level: float) -> str:
    """A sentence or two, and none if no drop is beyond noise. The level is shared by all groups."""
    pooled = [pool(map(_by_group, run)) for run in (old, new)]
    catalog = dict.fromkeys(sorted(pooled[0].keys() & pooled[1].keys()), SPELLING)
    before, after = (values(catalog, counts) for counts in pooled)
    if not any(after[group] < before[group] - 0.5 for group in catalog):
        return ""
    runs = [map(_regrouped, run) for run in (old, new)]
    was, now = resampling.resampled(catalog, list(catalog), runs, seed, 2 * resampling.DRAWS)
    fell = [
        group
        for group in sorted(was.keys() & now.keys(), key=lambda g: (after[g] - before[g], g))
        if after[group] < before[group] - 0.5
        and (now[group] - was[group]).interval(level / len(catalog))[1] < 0
    ]
    held = [
        group for group in catalog if group not in fell and after[group] > before[group] - _HELD
    ]

    def sentence(way: str) -> str:
        lost, kept = ([g for g in some if _way(g) == way] for some in (fell, held))
        parts = [f"{_name(g)} fell from {before[g]:.0f} to {after[g]:.0f}" for g in lost[:3]]
        told = ", ".join(parts) + f"; {' and '.join(map(_name, kept[:3]))} held" * bool(kept)
        return f"{told[0].upper()}{told[1:]}." if lost and (kept or way == "kind") else ""

    first = sentence("kind")
    # Numbers are short, so a drop that one kind explains says nothing about length.
    return first if " held" in first else f"{first} {sentence('word') or sentence('text')}".strip()


def _by_group(tally: Tally) -> Counts:
    counts: Counts = dict(tally.units)
    if length := target_length(tally.units):
        counts[_TEXTS + length] = pool({"": pair} for pair in kinds(tally.units).values())[""]
    return counts


def _regrouped(tally: Tally) -> Tally:
    return Tally(id=tally.id, cluster=tally.cluster, counts=_by_group(tally))


def _way(group: str) -> str:
    return "text" if group.startswith(_TEXTS) else "word" if group in LENGTHS.values() else "kind"


def _name(group: str) -> str:
    lengths = {"text": f"{group} words", "word": f"words of {group} characters"}
    return lengths.get(_way(group)) or _NAMES.get(group, f"{group.capitalize()} text")
