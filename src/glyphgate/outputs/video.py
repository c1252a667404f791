"""Decode video files with PyAV, and refuse those that are cut short."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from glyphgate.devices import cores
from glyphgate.errors import GlyphgateError
from glyphgate.outputs.images import Pixels, check_frames, check_size

# Other formats, such as playlists, would make FFmpeg open further files and addresses.
_OPTIONS = {"format_whitelist": "mov,matroska", "protocol_whitelist": "file"}


@contextmanager
def _opened(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    try:
        with av.open(str(path.absolute()), options=_OPTIONS) as container:
            if not container.streams.video:
                raise GlyphgateError(f"{path} holds no video")
            yield container, container.streams.video[0]
    except (av.FFmpegError, EOFError) as error:
        reason = getattr(error, "strerror", error)
        raise GlyphgateError(f"{path} is truncated, damaged or not a video: {reason}") from error


def frame_times(path: Path) -> list[float]:
    """When each frame appears, from the packets alone."""
    with _opened(path) as (container, stream):
        check_size(path, stream.width, stream.height)
        times: list[float] = []
        packets, end = 0, 0.0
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
    """Each frame, which is converted only if it is asked for."""
    with _opened(path) as (container, stream):
        # FFmpeg would otherwise paint over damage, and its paint would be scored.
        stream.codec_context.options = {"err_detect": "explode"}
        stream.codec_context.thread_count = min(cores(), 16)  # FFmpeg counts the machine's cores
        for frame in container.decode(stream):
            if frame.is_corrupt:
                raise EOFError("a frame does not decode")
            yield partial(_upright, frame)


def _upright(frame: av.VideoFrame) -> Pixels:
    pixels = frame.to_ndarray(format="rgb24")
    return np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)), np.uint8)


def write_lossless(path: Path, frames: list[Pixels], rate: int = 8) -> None:
    """FFV1 in Matroska. The same frames give the same bytes, so the cache knows them again."""
    with av.open(str(path), "w", "matroska", options={"fflags": "bitexact"}) as container:
        stream = container.add_stream("ffv1", rate)
        stream.height, stream.width = frames[0].shape[:2]
        stream.pix_fmt = "bgr0"
        for pixels in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        container.mux(stream.encode())
