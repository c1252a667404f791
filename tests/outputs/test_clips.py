import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import video

from glyphgate import GlyphgateError
from glyphgate.outputs.clips import open_clip


def greys(number):
    """Frames that tell their own number."""
    return [np.full((64, 96, 3), 20 + 18 * n, np.uint8) for n in range(number)]


def seen(path, sampling="all"):
    frames = open_clip(Path(path)).frames(sampling)
    return [round((f.pixels().mean() - 20) / 18) for f in frames for _ in range(f.samples)]


def animation(path, frames, **options):
    first, *rest = map(Image.fromarray, frames)
    first.save(path, save_all=True, append_images=rest, **{"duration": 100, **options})


def folder(path, frames):
    Path(path).mkdir()
    for number, frame in enumerate(frames, 1):
        Image.fromarray(frame).save(f"{path}/{number}.png")
    Path(path, ".DS_Store").write_text("")


WRITERS = {
    "a.mp4": video,
    "front.mp4": lambda path, frames: video(path, frames, movflags="faststart"),
    "a.mov": video,
    "a.webm": lambda path, frames: video(path, frames, "libvpx-vp9"),
    "a.mkv": video,
    "ten-bit.mp4": lambda path, frames: video(path, frames, pixels="yuv420p10le"),
    "a.gif": animation,
    "a.webp": animation,
    "a.npy": np.save,
    "floats.npy": lambda path, frames: np.save(path, np.transpose(frames, (0, 3, 1, 2)) / 255),
    "frames": folder,
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_form_gives_its_frames_in_order(name):
    WRITERS[name](name, greys(12))
    assert seen(name) == list(range(12))


@pytest.mark.parametrize("name", [name for name in WRITERS if "." in name])
@pytest.mark.parametrize("share", [0, 0.3, 0.6, 0.9])
def test_a_clip_cut_short_is_never_scored(name, share):
    WRITERS[name](name, list(np.random.default_rng(0).integers(0, 255, (12, 64, 96, 3), np.uint8)))
    content = Path(name).read_bytes()
    Path(name).write_bytes(content[: int(share * len(content))])
    with pytest.raises(GlyphgateError, match=name):
        seen(name, "first")


@pytest.mark.parametrize(
    ("sampling", "expected"),
    [("first", [0]), ("middle", [4]), (3, [0, 4, 8]), (5, [0, 2, 4, 6, 8]), (16, list(range(9)))],
)
def test_sampling(sampling, expected):
    assert seen(video("a.mp4", greys(9)), sampling) == expected


def test_a_variable_rate_is_sampled_in_time():
    assert seen(video("a.mkv", greys(6), times=[0, 1, 2, 3, 4, 20]), 3) == [0, 4, 5]


def test_frames_that_a_gif_merged_count_by_their_duration():
    animation("a.gif", [greys(3)[n] for n in (0, 1, 1, 1, 2)])
    assert seen("a.gif") == [0, 1, 1, 1, 2]


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_rotation_metadata_is_applied(quarters):
    upright = np.zeros((64, 96, 3), np.uint8)
    upright[:32, :48] = 255
    stored = np.ascontiguousarray(np.rot90(upright, -quarters))
    (frame,) = open_clip(video("a.mp4", [stored], rotation=90 * quarters)).frames("all")
    assert np.abs(frame.pixels().astype(int) - upright).mean() < 5


def test_a_pickle_in_an_array_file_is_not_opened():
    np.save("a.npy", np.array([{"a": 1}]), allow_pickle=True)
    with pytest.raises(GlyphgateError, match=r"a\.npy .*array of pixels"):
        seen("a.npy")


@pytest.mark.parametrize("name", ["a.mp4", "a.npy"])
def test_frames_are_not_kept(name):
    WRITERS[name](name, [np.zeros((256, 256, 3), np.uint8)] * 200)
    tracemalloc.start()
    assert len(seen(name)) == 200
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * 256 * 256 * 3
