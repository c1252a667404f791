"""From the arguments of `Evaluator.score` to samples and outputs."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from PIL import Image

from glyphgate import limits
from glyphgate.errors import GlyphgateError, RunError, cause
from glyphgate.sample import Line, Sample, make_sample


def columns(images: Any, texts: Any, **optional: Any) -> dict[str, list[Any]]:
    """Each argument as a list with one entry a sample. One image may come with one text."""
    if isinstance(texts, str | Mapping | Line | Sample):
        batch = isinstance(images, list | tuple) or len(getattr(images, "shape", ())) > 3
        images, texts = images if batch else [images], [texts]
        optional = {k: [v] if _is_one(v) else v for k, v in optional.items()}
    given = {"images": images, "texts": texts} | {
        k: v for k, v in optional.items() if v is not None
    }
    found = {name: _listed(name, value) for name, value in given.items()}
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
    shape: tuple[int, ...] = getattr(value, "shape", ())
    picture = len(shape) == 3 and (shape[0] in (1, 3, 4) or shape[2] <= 4)
    return picture or isinstance(value, str | int | Path | Mapping | Image.Image)


def _listed(name: str, value: Any) -> list[Any]:
    if _is_one(value) or not isinstance(value, Iterable) or isinstance(value, set):
        raise GlyphgateError(
            f"{name} must hold one entry for each sample; put a single one in a list"
        )
    if name in ("ids", "subsets") and hasattr(value, "tolist"):
        value = value.tolist()
    if len(listed := list(value)) > limits.SAMPLES:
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


@contextmanager
def naming(index: int, what: str = "") -> Iterator[None]:
    """Say in an error which sample it is about."""
    try:
        yield
    except RunError:
        raise
    except Exception as error:
        raise GlyphgateError(f"sample {index}{what}: {cause(error)}") from error
