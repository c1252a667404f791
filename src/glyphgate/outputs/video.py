"""Decode video files with PyAV, and refuse those that are cut short."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import cast

import av
import numpy as np
from av.container import InputContainer
from PIL import Image

from glyphgate.devices import cores
from glyphgate.errors import GlyphgateError
from glyphgate.outputs.images import Pixels, check_frames, check_size

# Other formats, such as playlists, would make FFmpeg open further files and addresses.
_OPTIONS = {"format_whitelist": "mov,matroska", "protocol_whitelist": "file"}
_COVER_ART = av.stream.Disposition.attached_pic
# WebM keeps transparency beside each frame, where FFmpeg's own decoders do not look.
_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}


@contextmanager
def _opened(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    try:
        # A file's tags may be in any encoding.
        with av.open(
            str(path.absolute()), options=_OPTIONS, metadata_errors="replace"
        ) as container:
            videos = (s for s in container.streams.video if not s.disposition & _COVER_ART)
            stream = next(videos, None)
            if stream is None:
                raise GlyphgateError(f"{path} holds no video")
            yield container, stream
    except (av.FFmpegError, EOFError) as error:
        reason = getattr(error, "strerror", error)
        raise GlyphgateError(f"{path} is truncated, damaged or not a video: {reason}") from error


def tags(path: Path) -> dict[str, str]:
    """Return the texts that are stored with a video, such as its title and its comment."""
    with _opened(path) as (container, _):
        return dict(container.metadata)


def frame_times(path: Path) -> list[float]:
    """Return the time of each frame in seconds. This reads the packets without decoding them."""
    with _opened(path) as (container, stream):
        check_size(path, *_display_size(stream.width, stream.height, stream.sample_aspect_ratio))
        times: list[float] = []
        packets = 0
        end = 0.0
        for packet in container.demux():
            if packet.pts is None:
                continue
            if packet.is_corrupt:
                raise EOFError("a packet is cut short")
            end = max(end, float((packet.pts + (packet.duration or 0)) * packet.time_base))
            if packet.stream is stream:
                packets += 1
                if not packet.is_discard:  # an edit list can hide frames
                    times.append(float(packet.pts * packet.time_base))
                    check_frames(path, len(times))
        check_frames(path, len(times))
        times.sort()
        if packets < stream.frames:
            raise EOFError(f"it holds {packets} of its {stream.frames} frames")
        if not stream.frames:  # WebM and Matroska state a duration in place of a count
            _check_duration(container, times, end)
    return times


def _check_duration(container: InputContainer, times: list[float], end: float) -> None:
    stated = (container.duration or 0) / av.time_base
    step = (times[-1] - times[0]) / max(1, len(times) - 1)
    if max(end, times[-1] + step) < stated - max(step / 2, 0.002):
        raise EOFError(f"it ends at {end:.2f} of its {stated:.2f} seconds")


def pictures(path: Path) -> Iterator[Callable[[], Pixels]]:
    """Yield a function for each frame that returns its pixels, and converts them only if called."""
    with _opened(path) as (container, stream):
        decoder = stream.codec_context
        tags = {name.lower(): value for name, value in stream.metadata.items()}
        if tags.get("alpha_mode") == "1" and decoder.name in _ALPHA_DECODERS:
            decoder = cast(
                av.VideoCodecContext, av.CodecContext.create(_ALPHA_DECODERS[decoder.name], "r")
            )
        # FFmpeg would otherwise conceal damage with invented pixels, which would then be scored.
        decoder.options = {"err_detect": "explode"}
        decoder.thread_count = min(cores(), 16)  # FFmpeg's default counts all the host's cores
        for packet in container.demux(stream):
            for frame in decoder.decode(packet):
                if frame.is_corrupt:
                    raise EOFError("a frame does not decode")
                yield partial(_pixels, frame, stream.sample_aspect_ratio)


def _pixels(frame: av.VideoFrame, aspect: Fraction | None) -> Pixels:
    """Convert a frame as a player shows it: with transparency, square pixels, and upright."""
    transparent = any(component.is_alpha for component in frame.format.components)
    pixels = frame.to_ndarray(format="rgba" if transparent or frame.format.has_palette else "rgb24")
    size = _display_size(frame.width, frame.height, aspect)
    if size != (frame.width, frame.height):
        pixels = np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC))
    if _is_mirrored(frame):
        pixels = pixels[::-1]
    return np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)), np.uint8)


def _display_size(width: int, height: int, aspect: Fraction | None) -> tuple[int, int]:
    """Return the size in square pixels. A side is stretched, never shrunk, to lose no detail."""
    if not aspect:
        return width, height
    return max(width, round(width * aspect)), max(height, round(height / aspect))


def _is_mirrored(frame: av.VideoFrame) -> bool:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False
    return bool(np.linalg.det(np.frombuffer(matrix, np.int32).reshape(3, 3)[:2, :2]) < 0)


def write_lossless(path: Path, frames: list[Pixels], rate: int = 8) -> None:
    """Write frames as FFV1 in Matroska. Equal frames give equal bytes, and so hit the cache."""
    with av.open(str(path), "w", "matroska", options={"fflags": "bitexact"}) as container:
        stream = container.add_stream("ffv1", rate)
        stream.height, stream.width = frames[0].shape[:2]
        stream.pix_fmt = "bgr0"
        for pixels in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        container.mux(stream.encode())
