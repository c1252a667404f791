"""From the arguments of `Evaluator.score` to samples and outputs."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from itertools import islice
from pathlib import Path
from typing import Any

from glyphgate import limits
from glyphgate.errors import GlyphgateError
from glyphgate.evaluator.pictures import Pictures
from glyphgate.sample import Line, Sample, make_sample

_PICTURES = ("images", "references")


def columns(images: Any, texts: Any, pictures: Pictures, **optional: Any) -> dict[str, list[Any]]:
    """Each argument as a list with one entry a sample. One image may come with one text."""
    given = {"texts": texts, "images": images}
    given |= {name: value for name, value in optional.items() if value is not None}
    if isinstance(texts, str | Mapping | Line | Sample):
        for name, value in given.items():
            if pictures.is_one(value) if name in _PICTURES else _is_one(value):
                given[name] = [value]
    found = {"texts": _listed("texts", given.pop("texts"))}
    wanted = len(found["texts"])
    for name, value in given.items():
        found[name] = (
            pictures.listed(name, value, wanted) if name in _PICTURES else _listed(name, value)
        )
    if not (size := len(found["images"])):
        raise GlyphgateError("there are no images to score")
    for name, column in found.items():
        if len(column) != size:
            lacking = name if len(column) < size else "images"
            raise GlyphgateError(
                f"unequal lengths: {size} images but {len(column)} {name}, so sample "
                f"{min(size, len(column))} has none of the {lacking}"
            )
    return found


def _is_one(value: Any) -> bool:
    return isinstance(value, str | int | Mapping | Line | Sample)


def _listed(name: str, value: Any) -> list[Any]:
    if _is_one(value) or not isinstance(value, Iterable) or isinstance(value, set):
        raise GlyphgateError(
            f"{name} must hold one entry for each sample; put a single one in a list"
        )
    if name in ("ids", "subsets") and hasattr(value, "tolist"):
        value = value.tolist()
    # An iterator may fill one list anew for each sample.
    entries = islice(value, limits.SAMPLES + 1)
    listed = [deepcopy(one) if isinstance(one, list | dict) else one for one in entries]
    if len(listed) > limits.SAMPLES:
        raise GlyphgateError(f"{name} is over the limit of {limits.SAMPLES:,} samples")
    return listed


def samples_of(given: dict[str, list[Any]]) -> list[Sample]:
    """A text may be a whole `Sample`, whose fields the other arguments then replace."""
    found = []
    for index, text in enumerate(given["texts"]):
        fields = {"id": str(index), "text": text}
        if isinstance(text, Sample):
            fields = {**vars(text), "text": text.lines}
        for name in ("prompt", "id", "subset"):
            if f"{name}s" in given:
                entry = given[f"{name}s"][index]
                fields[name] = entry.item() if hasattr(entry, "item") else entry
        if "references" in given:  # the plan asks only whether there is one
            fields["reference"] = None if given["references"][index] is None else Path()
        found.append(make_sample(f"sample {index}", fields))
    return found
