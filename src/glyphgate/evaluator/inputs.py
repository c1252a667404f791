"""From the arguments of `Evaluator.score` to samples and outputs."""

from collections.abc import Iterable, Iterator, Mapping, Sized
from copy import deepcopy
from itertools import zip_longest
from pathlib import Path
from typing import Any

from glyphgate import limits
from glyphgate.errors import GlyphgateError
from glyphgate.evaluator.pictures import Pictures, naming
from glyphgate.outputs.output import naming_source, with_source_digest
from glyphgate.sample import Line, Sample, make_sample

_PICTURES = ("images", "references", "sources")
_FIELDS = {"prompt": "prompts", "id": "ids", "subset": "subsets", "old": "old", "new": "new"}
_ENDED = object()


def columns(images: Any, texts: Any, pictures: Pictures, **optional: Any) -> dict[str, list[Any]]:
    """Return each argument, by name, as a list with one entry for each sample.

    If `texts` is a single text, the other arguments may be single values too.
    """
    given = {"texts": texts, "images": images, **optional}
    given = {name: value for name, value in given.items() if value is not None or name == "images"}
    has_one_text = isinstance(texts, str | Mapping | Line | Sample)
    if has_one_text or (texts is None and pictures.is_single(images)):
        for name, value in given.items():
            is_single = pictures.is_single(value) if name in _PICTURES else _is_single(value)
            if is_single:
                given[name] = [value]
    entries = {
        name: pictures.entries(name, value) if name in _PICTURES else _entries(name, value)
        for name, value in given.items()
    }
    # All advance in step, since they may be fed by one iterator that reuses its buffers.
    lists: dict[str, list[Any]] = {name: [] for name in given}
    for index, row in enumerate(zip_longest(*entries.values(), fillvalue=_ENDED)):
        if index == limits.SAMPLES:
            raise GlyphgateError(f"images is over the limit of {limits.SAMPLES:,} samples")
        ended = {name: entry is _ENDED for name, entry in zip(given, row, strict=True)}
        _check_equal_lengths(given, ended, index)
        for column, entry in zip(lists.values(), row, strict=True):
            column.append(entry)
    if not lists["images"]:
        raise GlyphgateError("there are no images to score")
    lists.setdefault("texts", [None] * len(lists["images"]))
    return lists


def _check_equal_lengths(given: dict[str, Any], ended: dict[str, bool], index: int) -> None:
    """Raise if, at sample `index`, some arguments have run out of entries and others have not."""
    for name in given:
        if ended[name] != ended["images"]:
            image_count = _length(given["images"], index, ended["images"])
            other_count = _length(given[name], index, ended[name])
            shorter = name if ended[name] else "images"
            raise GlyphgateError(
                f"unequal lengths: {image_count} images but {other_count} {name}, "
                f"so sample {index} has none of the {shorter}"
            )


def _length(value: Any, index: int, ended: bool) -> object:
    """Return an argument's length for an error. An unfinished iterator has only a lower bound."""
    if ended:
        return index
    return len(value) if isinstance(value, Sized) else f"over {index}"


def _is_single(value: Any) -> bool:
    return isinstance(value, str | int | Mapping | Line | Sample)


def _entries(name: str, value: Any) -> Iterator[Any]:
    if _is_single(value) or not isinstance(value, Iterable) or isinstance(value, set):
        raise GlyphgateError(
            f"{name} must hold one entry for each sample; put a single one in a list"
        )
    if name in ("ids", "subsets") and hasattr(value, "tolist"):
        value = value.tolist()
    # An iterator may fill one list anew for each sample.
    return (deepcopy(entry) if isinstance(entry, list | dict) else entry for entry in value)


def samples_of(given: dict[str, list[Any]]) -> list[Sample]:
    """Build the samples from the result of `columns`.

    A text may be a whole `Sample`. The other arguments then replace its fields.
    """
    samples = []
    for index, text in enumerate(given["texts"]):
        fields = {"id": str(index), "text": text}
        if isinstance(text, Sample):
            fields = {**vars(text), "text": text.lines}
        elif text is None and "sources" in given:
            fields = {"id": str(index), "source": None}
        for name, argument in _FIELDS.items():
            if argument in given:
                entry = given[argument][index]
                fields[name] = entry.item() if hasattr(entry, "item") else entry
        if "references" in given:  # the plan asks only whether there is one
            fields["reference"] = None if given["references"][index] is None else Path()
        samples.append(make_sample(f"sample {index}", fields))
    return samples


def identify_sources(
    samples: list[Sample], given: dict[str, list[Any]], pictures: Pictures
) -> list[Sample]:
    """Make each source a part of its sample's identity. Those in `given` become outputs there."""
    if "sources" not in given:
        return list(map(with_source_digest, samples))
    identified = []
    for index, sample in enumerate(samples):
        with naming(index), naming_source():
            source = given["sources"][index] = pictures.output(given["sources"][index])
        update = {"source": source.path, "source_digest": source.content}
        identified.append(sample.model_copy(update=update))
    return identified
