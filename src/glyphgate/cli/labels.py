"""Judge a reader against labels that say which of the requested words were drawn wrongly."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from glyphgate.benchmarks.delimited import list_or_text
from glyphgate.errors import GlyphgateError, list_some
from glyphgate.metrics.matching import match_units
from glyphgate.metrics.units import normalised, units
from glyphgate.sample import Sample

HEAD = [
    "flawless pictures under 100",
    "right words failed",
    "wrong words passed",
    "flawed pictures at 100",
]


@dataclass(frozen=True)
class Judged:
    """How the `spelling` of one picture agrees with its label."""

    sample: Sample
    wrong: int  # the number of its units that are labelled as wrong
    right: int
    failed: list[str]  # right units that the reading lacks
    passed: list[str]  # wrong units that the reading has

    @property
    def perfect(self) -> bool:
        return not self.failed and len(self.passed) == self.wrong


def wrong_units(samples: Sequence[Sample]) -> dict[str, Counter[str]]:
    """Return the units that each sample's `wrong` lists, by id. It is empty if none has labels."""
    unlabelled = [sample.id for sample in samples if "wrong" not in sample.extra]
    if len(unlabelled) == len(samples):
        return {}
    if unlabelled:
        raise GlyphgateError(
            f"some samples have `wrong`, but not {list_some(unlabelled)}; "
            "give a flawless picture an empty list"
        )
    return {sample.id: _wrong_units_of(sample) for sample in samples}


def _wrong_units_of(sample: Sample) -> Counter[str]:
    label = sample.extra["wrong"]
    if isinstance(label, str):  # a cell of a CSV file
        label = list_or_text(label, f"`wrong` of {sample.id}")
    words = label if isinstance(label, list) else [label]
    if not all(type(word) in (str, int) for word in words):
        raise GlyphgateError(f"`wrong` of {sample.id} must be a list of words, not {label!r:.80}")
    # A sign such as "-" is a unit only in its context, so it is looked up as it is written.
    written = [str(word).strip() for word in words if str(word).strip()]
    wrong = Counter(unit for word in written for unit in units(word) or [normalised(word)])
    unknown = wrong - Counter(units(sample.text))
    if unknown:
        raise GlyphgateError(
            f"`wrong` of {sample.id} lists {list_some(list(unknown))} more often than its text has "
            "it; list each word as it was asked for, not as it was drawn"
        )
    return wrong


def judge(sample: Sample, wrong: Counter[str], reading: str) -> Judged:
    target = match_units(reading, sample.text).target
    missed = +target.left
    return Judged(
        sample,
        wrong=wrong.total(),
        right=len(target.units) - wrong.total(),
        failed=list((missed - wrong).elements()),
        passed=list((wrong - missed).elements()),
    )


def by_subset(pictures: Sequence[Judged]) -> Mapping[str, Sequence[Judged]]:
    """Return all the pictures, and then those of each subset."""
    names = sorted({picture.sample.subset for picture in pictures if picture.sample.subset})
    subsets = {f"{name} only": [p for p in pictures if p.sample.subset == name] for name in names}
    return {"all": pictures, **subsets}


def figures(pictures: Sequence[Judged]) -> list[str]:
    """Return the cells under `HEAD`."""
    flawless = [picture for picture in pictures if not picture.wrong]
    flawed = [picture for picture in pictures if picture.wrong]
    counts = [
        (sum(not p.perfect for p in flawless), len(flawless)),
        (sum(len(p.failed) for p in pictures), sum(p.right for p in pictures)),
        (sum(len(p.passed) for p in pictures), sum(p.wrong for p in pictures)),
        (sum(p.perfect for p in flawed), len(flawed)),
    ]
    return [f"{part} of {whole}" for part, whole in counts]


def disagreements(name: str, pictures: Sequence[Judged]) -> list[str]:
    """Return notes that name the words on which a reader and the labels disagree."""
    failed = [f"{p.sample.id} ({list_some(p.failed, 3)})" for p in pictures if p.failed]
    passed = [f"{p.sample.id} ({list_some(p.passed, 3)})" for p in pictures if p.passed]
    return [
        f"{kind} by {name}: {list_some(found, 20)}"
        for kind, found in (("Right words failed", failed), ("Wrong words passed", passed))
        if found
    ]
