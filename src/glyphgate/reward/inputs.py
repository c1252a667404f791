"""From the arguments of a call to pictures and targets. One odd sample raises no error here."""

from collections.abc import Iterator
from math import isnan
from typing import Any

import cv2
import numpy as np

from glyphgate import limits
from glyphgate.errors import GlyphgateError, RunError, cause
from glyphgate.evaluator.pictures import Pictures
from glyphgate.metrics.units import units
from glyphgate.observe.models import Models
from glyphgate.outputs.clips import Clip
from glyphgate.outputs.layout import LayoutError
from glyphgate.outputs.memory import as_array
from glyphgate.outputs.output import Output
from glyphgate.prompts.errors import NoTargetError
from glyphgate.prompts.target import find_target
from glyphgate.sample import Sample, make_sample
from glyphgate.scoring.readable import UnreadableError, check_readable

_OVERSHOOT = 0.5  # how far outside 0 to 1 a float may lie, as a decoder's do before it clamps them
_STRAY_SHARE = 0.001  # the share of a picture's values that may lie farther out


class TolerantPictures(Pictures):
    """Clips floats, and puts a broken picture's error off until the picture is opened."""

    def output(self, entry: Any) -> Output:
        try:
            return super().output(_clipped(entry, limits.NESTING))
        except (RunError, LayoutError):
            raise
        except GlyphgateError as error:
            return _broken(error)
        except (OSError, ValueError) as error:  # Pillow decodes an opened file only when it is used
            return _broken(GlyphgateError(cause(error)))


def _broken(error: GlyphgateError) -> Output:
    def fail() -> Clip:
        raise error

    return Output("broken", fail)


def _clipped(value: Any, depth: int) -> Any:
    """Turn floats that are about within range into bytes. Leave anything else as it is."""
    if isinstance(value, list | tuple | Iterator) and not isinstance(value, Output) and depth:
        frames = (_clipped(item, depth - 1) for item in value)
        return frames if isinstance(value, Iterator) else list(frames)
    if not getattr(value, "shape", None):
        return value
    array = as_array(value)
    if array.dtype.kind != "f" or not array.size:
        return array
    lowest, highest = array.min(), array.max()
    if not np.isfinite([lowest, highest]).all():
        return array
    is_past_the_margin = lowest < -_OVERSHOOT or highest > 1 + _OVERSHOOT
    if is_past_the_margin and np.mean(np.abs(array - 0.5) > 0.5 + _OVERSHOOT) > _STRAY_SHARE:
        return array
    levels = array.clip(0, 1) if lowest < 0 or highest > 1 else array
    rows = levels.astype(np.float32, copy=False).reshape(len(array), -1)
    return cv2.convertScaleAbs(rows, alpha=255).reshape(array.shape)


def sample_of(index: int, prompt: Any, target: Any) -> Sample:
    """Return what one picture should show. Raises `NoTargetError` if that is not known.

    A `target` of None is taken from the prompt. Either may be a whole `Sample`.
    """
    if isinstance(prompt, Sample):
        prompt, target = prompt.prompt, prompt if target is None else target
    prompt, target = (None if _is_an_empty_cell(value) else value for value in (prompt, target))
    if not isinstance(prompt, str | None):
        raise GlyphgateError(f"sample {index}: a prompt is a string, not {prompt!r:.60}")
    prompt = prompt and prompt.encode(errors="replace").decode()  # it may hold half of an emoji
    if target is None:
        try:
            target = find_target(prompt or "").lines
        except GlyphgateError as error:
            raise NoTargetError(f"{error}, or give it in targets=") from error
    prompt = prompt and prompt[: limits.TEXT_CHARACTERS]
    if isinstance(target, Sample):
        sample = target.model_copy(update={"prompt": prompt or target.prompt})
    else:
        try:
            sample = make_sample("its target", {"id": "-", "text": target, "prompt": prompt})
        except GlyphgateError as error:
            raise NoTargetError(str(error)) from error
    if not units(sample.text):
        raise NoTargetError(f"the target {sample.text!r:.60} has no letter, digit or sign")
    return sample


def _is_an_empty_cell(value: object) -> bool:
    return isinstance(value, float) and isnan(value)  # as pandas has it


def check_can_be_judged(sample: Sample, models: Models) -> None:
    """Raise `NoTargetError` if the reader lacks any character, so that right text could not win."""
    reader = models.ocr_for(sample.lang)
    if reader.fault:
        raise RunError(f"the reader for lang {sample.lang} cannot start: {reader.fault}")
    try:
        is_readable = not check_readable(sample, models)
    except UnreadableError:
        is_readable = False
    if not is_readable:
        raise NoTargetError(
            f"{reader.name} cannot read all of {sample.text!r:.60}; for another script, set "
            "ocr_language"
        )
