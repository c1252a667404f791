"""Any output as a clip: frames in time, decoded one at a time. An image is a clip of one frame."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import ImageSequence

from glyphgate import limits
from glyphgate.errors import GlyphgateError
from glyphgate.options.types import Sampling
from glyphgate.outputs import images, layout
from glyphgate.outputs.backgrounds import on_contrasting_background
from glyphgate.outputs.images import Pixels
from glyphgate.outputs.locate import IMAGE_SUFFIXES, VIDEO_SUFFIXES, media_in

Decoder = Callable[[], Pixels]  # valid until the next frame is asked for


@dataclass(frozen=True)
class Frame:
    """One frame of a clip, decoded when it is asked for."""

    number: int  # in the whole clip, from 0
    stored: int  # the same among the pictures in the file, where a GIF has merged equal frames
    samples: int  # how many sampling instants fall on it
    picture: Decoder  # as it is stored, perhaps with a clear ground

    def pixels(self) -> Pixels:
        """RGB in which all that was drawn can be seen."""
        return on_contrasting_background(self.picture())


@dataclass(frozen=True)
class Clip:
    """Frames in time."""

    name: Path | str  # for messages
    times: Sequence[float]  # when each frame appears, in any unit
    stored: Sequence[int]  # which of the file's pictures each frame shows
    pictures: Callable[[], Iterator[Decoder]]

    def frames(self, sampling: Sampling) -> Iterator[Frame]:
        """Every frame, sampled or not, so that damage anywhere in the file is found."""
        picks = Counter(picks_of(self.times, sampling))
        number = 0
        for stored, decode in enumerate(self.pictures()):
            pixels = cache(decode)
            while number < len(self.times) and self.stored[number] == stored:
                yield Frame(number, stored, picks[number], pixels)
                number += 1
        if number < len(self.times):
            raise GlyphgateError(
                f"{self.name} is truncated or damaged: {number} of {len(self.times)} frames decode"
            )


def picks_of(times: Sequence[float], sampling: Sampling) -> list[int]:
    """The frames on show at evenly spaced instants, from the first frame to the last."""
    if sampling == "first" or len(times) == 1:
        return [0]
    if sampling == "all" or (isinstance(sampling, int) and len(times) <= sampling):
        return list(range(len(times)))
    many = isinstance(sampling, int) and sampling > 1
    shares = np.linspace(0, 1, int(sampling)) if many else np.array([0.5])
    # Half a step of slack takes the nearest frame, not the one before.
    slack = 0.499 * min(later - earlier for earlier, later in pairwise(times))
    instants = times[0] + shares * (times[-1] - times[0]) + slack
    return [bisect_right(times, instant) - 1 for instant in instants.tolist()]


def open_clip(path: Path) -> Clip:
    """An image, a video, an array file or a folder of frames."""
    if path.is_dir():
        return _folder(path)
    if not path.stat().st_size:
        raise GlyphgateError(f"{path} is empty; generate it again")
    if path.suffix.lower() == ".npy":
        return _array(path)
    if path.suffix.lower() in VIDEO_SUFFIXES:
        from glyphgate.outputs import video  # PyAV is slow to import, and images do without it

        times = video.frame_times(path)
        return Clip(path, times, range(len(times)), partial(video.pictures, path))
    with images.opened(path) as image:
        animated = images.is_animated(image)
    return _animation(path) if animated else even_clip(path, [partial(_still, path)])


def _still(path: Path) -> Pixels:
    pixels = images.load_image(path)
    images.check_levels(path, [pixels])
    return pixels


def even_clip(name: Path | str, decoders: list[Decoder]) -> Clip:
    """A clip whose frames last equally long."""
    images.check_frames(name, len(decoders))
    return Clip(name, range(len(decoders)), range(len(decoders)), lambda: iter(decoders))


def _folder(path: Path) -> Clip:
    from natsort import natsorted

    pictures = (file for file in media_in(path) if file.suffix.lower() in IMAGE_SUFFIXES)
    files = natsorted(pictures, key=lambda file: file.name)
    clip = even_clip(path, [partial(images.load_image, file) for file in files])
    for file in files:  # a frame that is not sampled must still be whole
        with images.opened(file):
            pass
    images.check_levels(path, map(images.load_image, files))
    return clip


def _array(path: Path) -> Clip:
    def mapped() -> NDArray[np.generic]:
        """Mapped anew for each frame, so that the pages already read are given back."""
        stored = np.lib.format.open_memmap(path, mode="r")
        array = layout.without_batch(stored)
        one_frame = stored.ndim > 3 and array.ndim == 3  # it was saved with an axis for frames
        return layout.as_frames(array, layout.guessed(array.shape, 1 if one_frame else None))

    def decode(number: int) -> Pixels:
        with _array_errors(path):
            return images.from_array(np.array(mapped()[number]))

    with _array_errors(path):
        length, height, width, _ = mapped().shape
    images.check_frames(path, length)
    images.check_size(path, width, height)
    images.check_levels(path, map(decode, range(length)))
    return even_clip(path, [partial(decode, number) for number in range(length)])


@contextmanager
def _array_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except layout.LayoutError as error:
        raise GlyphgateError(
            f"{path}: {error}; save it as frames x height x width x channels"
        ) from error
    except (ValueError, TypeError, EOFError, GlyphgateError) as error:
        raise GlyphgateError(f"{path} is not a whole array of pixels: {error}") from error


def _animation(path: Path) -> Clip:
    """Writers merge equal frames into a longer one, so durations are cut back into steps."""
    durations = []
    with images.opened(path) as image:
        images.check_frames(path, getattr(image, "n_frames", 1))
        for picture in ImageSequence.Iterator(image):
            if image.format != "GIF":  # the others give a duration once they are decoded
                picture.load()
            durations.append(picture.info.get("duration") or 100)  # as browsers show a zero
    images.check_levels(path, (decode() for decode in _pictures(path)))
    step = min(durations)
    repeats = [round(duration / step) for duration in durations]
    if sum(repeats) > limits.FRAMES:  # no rate lies behind such durations
        times = [0, *accumulate(durations[:-1])]
        return Clip(path, times, range(len(times)), partial(_pictures, path))
    stored = [number for number, times in enumerate(repeats) for _ in range(times)]
    return Clip(path, range(len(stored)), stored, partial(_pictures, path))


def _pictures(path: Path) -> Iterator[Decoder]:
    with images.opened(path) as image:
        for picture in ImageSequence.Iterator(image):
            picture.load()
            yield partial(images.to_pixels, picture)
