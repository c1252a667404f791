"""Open any output as a clip, whose frames are decoded one by one. An image is a one-frame clip."""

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
    stored: int  # its index in the file, which differs if a GIF has merged equal frames
    samples: int  # how many times it is sampled; 0 if it is not
    picture: Decoder  # returns it as it is stored, perhaps with a transparent background

    def pixels(self) -> Pixels:
        """Return the frame as RGB, with a transparent background filled in a contrasting colour."""
        return on_contrasting_background(self.picture())


@dataclass(frozen=True)
class Clip:
    """A sequence of frames, and the times at which they appear."""

    name: Path | str  # for messages
    times: Sequence[float]  # when each frame appears, in any unit
    stored: Sequence[int]  # which of the file's pictures each frame shows
    pictures: Callable[[], Iterator[Decoder]]

    def frames(self, sampling: Sampling) -> Iterator[Frame]:
        """Yield every frame, sampled or not, so that damage anywhere in the file is found."""
        picks = Counter(sampled_frames(self.times, sampling))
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


def sampled_frames(times: Sequence[float], sampling: Sampling) -> list[int]:
    """Return the numbers of the frames that `sampling` picks.

    A count picks the frames that are showing at evenly spaced instants, from the first frame to the
    last. A frame that lasts long may be picked more than once.
    """
    if sampling == "first" or len(times) == 1:
        return [0]
    if sampling == "all" or (isinstance(sampling, int) and len(times) <= sampling):
        return list(range(len(times)))
    if isinstance(sampling, int) and sampling > 1:
        shares = np.linspace(0, 1, sampling)
    else:
        shares = np.array([0.5])  # the middle of the clip
    # Half a step of slack takes the nearest frame, not the one before.
    slack = 0.499 * min(later - earlier for earlier, later in pairwise(times))
    instants = times[0] + shares * (times[-1] - times[0]) + slack
    return [bisect_right(times, instant) - 1 for instant in instants.tolist()]


def open_clip(path: Path) -> Clip:
    """Open an image, a video, a .npy file or a folder of frames."""
    if path.is_dir():
        return _open_folder(path)
    if not path.stat().st_size:
        raise GlyphgateError(f"{path} is empty; generate it again")
    if path.suffix.lower() == ".npy":
        return _open_array(path)
    if path.suffix.lower() in VIDEO_SUFFIXES:
        from glyphgate.outputs import video  # PyAV is slow to import, and images do without it

        times = video.frame_times(path)
        return Clip(path, times, range(len(times)), partial(video.pictures, path))
    with images.opened(path) as image:
        animated = images.is_animated(image)
    return _open_animation(path) if animated else even_clip(path, [partial(_load_still, path)])


def _load_still(path: Path) -> Pixels:
    pixels = images.load_image(path)
    images.check_levels(path, [pixels])
    return pixels


def even_clip(name: Path | str, decoders: list[Decoder]) -> Clip:
    """Make a clip whose frames all last equally long."""
    images.check_frames(name, len(decoders))
    return Clip(name, range(len(decoders)), range(len(decoders)), lambda: iter(decoders))


def _open_folder(path: Path) -> Clip:
    from natsort import natsorted

    pictures = (file for file in media_in(path) if file.suffix.lower() in IMAGE_SUFFIXES)
    files = natsorted(pictures, key=lambda file: file.name)
    clip = even_clip(path, [partial(images.load_image, file) for file in files])
    for file in files:  # a frame that is not sampled must still be whole
        with images.opened(file):
            pass
    images.check_levels(path, map(images.load_image, files))
    return clip


def _open_array(path: Path) -> Clip:
    def mapped() -> NDArray[np.generic]:
        """Map the file. This is done again for each frame, to release the pages already read."""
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


def _open_animation(path: Path) -> Clip:
    """Open an animated image, such as a GIF.

    Encoders merge equal frames into one longer frame. Such a frame is repeated here, so that every
    frame lasts as long as the shortest one.
    """
    durations = []
    with images.opened(path) as image:
        images.check_frames(path, getattr(image, "n_frames", 1))
        for picture in ImageSequence.Iterator(image):
            if image.format != "GIF":  # other formats give a frame's duration only after decoding
                picture.load()
            durations.append(picture.info.get("duration") or 100)  # browsers show 0 as 100 ms
    images.check_levels(path, (decode() for decode in _pictures(path)))
    step = min(durations)
    repeats = [round(duration / step) for duration in durations]
    if sum(repeats) > limits.FRAMES:  # these durations do not come from a fixed frame rate
        times = [0, *accumulate(durations[:-1])]
        return Clip(path, times, range(len(times)), partial(_pictures, path))
    stored = []
    for number, count in enumerate(repeats):
        stored += [number] * count
    return Clip(path, range(len(stored)), stored, partial(_pictures, path))


def _pictures(path: Path) -> Iterator[Decoder]:
    with images.opened(path) as image:
        for picture in ImageSequence.Iterator(image):
            picture.load()
            yield partial(images.to_pixels, picture)
