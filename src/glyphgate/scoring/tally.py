"""The part of a score that statistics need. A report keeps one for each sample, so it is small."""

from array import array
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain

Pair = tuple[float, float]


@lru_cache(4096)
def _places(names: tuple[str, ...]) -> dict[str, int]:
    """Return where each name's pair starts in the array. Equal lists of names share one dict."""
    return {name: 2 * place for place, name in enumerate(names)}


class Packed(Mapping[str, Pair]):
    """Pairs of numbers by name, in a sixth of a dict's memory."""

    __slots__ = ("_numbers", "_places")

    def __init__(self, pairs: Mapping[str, Pair]) -> None:
        self._places = _places(tuple(pairs))
        self._numbers = array("d", list(chain.from_iterable(pairs.values())))

    def __getitem__(self, name: str) -> Pair:
        place = self._places[name]
        return self._numbers[place], self._numbers[place + 1]

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def __repr__(self) -> str:
        return repr(dict(self))


_NOTHING = Packed({})


def _packed(pairs: Mapping[str, Pair]) -> Packed:
    if type(pairs) is Packed:
        return pairs
    return Packed(pairs) if pairs else _NOTHING


@dataclass(slots=True, kw_only=True)
class Tally:
    """The fields of a `Score` that reports and baselines keep for every sample."""

    id: str
    subset: str | None = None
    other_subsets: tuple[str, ...] = ()
    cluster: str | None = None
    digest: str | None = None  # of the sample, if it is known
    output_digest: str | None = None  # of the output that was scored, if it is known
    counts: Mapping[str, Pair] = field(default_factory=dict)
    units: Mapping[str, Pair] = field(default_factory=dict)  # by kind and by word length
    reading: str | None = None  # cut short if it is long

    def __post_init__(self) -> None:
        self.counts = _packed(self.counts)
        self.units = _packed(self.units)

    @property
    def subsets(self) -> tuple[str | None, ...]:
        """All the subsets that the sample belongs to. The first is `subset`, which may be None."""
        return self.subset, *self.other_subsets
