"""The files of a folder that a run leaves out, because they cannot be judged."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from glyphgate.errors import count


@dataclass(frozen=True)
class Skipped:
    """A picture or a clip that is no sample."""

    id: str  # the id that it would have
    file: str  # relative to the folder
    cause: str  # one of a few short phrases
    detail: str


def count_by_cause(skipped: Sequence[Skipped]) -> str:
    """Write a phrase such as "3 files left out: 2 with no prompt, 1 with no text to draw"."""
    causes = Counter(each.cause for each in skipped).most_common()
    numbers = ", ".join(f"{number:,} with {cause}" for cause, number in causes)
    return f"{count(len(skipped), 'file')} left out: {numbers}"


def one_of_each_cause(skipped: Sequence[Skipped]) -> list[Skipped]:
    """Return the first file that has each cause."""
    firsts: dict[str, Skipped] = {}
    for each in skipped:
        firsts.setdefault(each.cause, each)
    return list(firsts.values())
