"""Pictures that would silently turn black, and sound ones that look odd."""

from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from support import picture, video

from glyphgate import GlyphgateError
from glyphgate.generate.media import as_media
from glyphgate.outputs.output import from_value

GREY = np.asarray(picture("garden", mode="L"))


def decoded(value):
    return np.array([frame.pixels()[..., 0] for frame in from_value(value).open().frames("all")])


@pytest.mark.parametrize("name", ["grey.png", "colour.png", "wide.tif", "a.npy"])
def test_8_bit_values_in_a_deep_file_are_refused(name):
    deep = GREY.astype(np.uint16)
    np.save("a.npy", deep)
    cv2.imwrite("grey.png", deep)
    cv2.imwrite("colour.png", np.dstack([deep] * 3))
    Image.fromarray(GREY.astype(np.int32)).save("wide.tif")
    with pytest.raises(GlyphgateError, match=f"{name}.*255"):
        decoded(name)


def test_booleans_are_black_and_white_and_a_mask_of_integers_is_refused():
    assert np.array_equal(decoded(GREY > 127)[0], (GREY > 127) * 255)
    assert np.array_equal(decoded(GREY.astype(np.int32))[0], GREY)
    with pytest.raises(GlyphgateError, match="reach only 1"):
        decoded((GREY > 127).astype(int))


def test_a_deep_picture_that_is_truly_black_is_scored():
    cv2.imwrite("a.png", np.zeros((8, 8, 3), np.uint16))
    assert not decoded("a.png").any()


@pytest.mark.parametrize("name", ["a.png", "a.gif"])
def test_bytes_after_the_end_marker_are_ignored(name):
    Image.fromarray(GREY).save(name)
    Path(name).write_bytes(Path(name).read_bytes() + b"appended" * 2000)
    assert np.array_equal(decoded(name), [GREY])


@pytest.mark.parametrize("order", [1, -1])
def test_a_tiffs_thumbnail_is_not_a_frame(order):
    first, second = [Image.fromarray(GREY), Image.fromarray(GREY[::4, ::4])][::order]
    first.save("a.tif", save_all=True, append_images=[second])
    assert np.array_equal(decoded("a.tif"), [GREY])


def colour_clip(length):
    """Frames x height x width x RGB, in which every frame and every channel is different."""
    return np.random.default_rng(0).integers(0, 256, (length, 20, 30, 3), np.uint8)


def frames_in(value, *how):
    return np.array([frame.picture() for frame in from_value(value, *how).open().frames("all")])


@pytest.mark.parametrize("length", [2, 3, 4, 5])
@pytest.mark.parametrize("axes", ["THWC", "TCHW", "CTHW"])
def test_a_clips_layout_is_inferred_from_its_shape_or_asked_for(axes, length):
    clip = colour_clip(length)
    given = clip.transpose(["THWC".index(axis) for axis in axes])
    np.save("a.npy", given)
    assert np.array_equal(frames_in(given, axes), clip)
    for value in (given, given[None], [given], "a.npy"):
        if length in (3, 4) and axes != "THWC":
            with pytest.raises(GlyphgateError, match=r"could be .*TCHW.* or .*CTHW"):
                frames_in(value, None, None)
        else:
            assert np.array_equal(frames_in(value, None, None), clip)


def test_a_generators_clip_is_known_by_the_length_that_was_asked_for():
    clip = colour_clip(4)
    assert np.array_equal(as_media(clip.transpose(3, 0, 1, 2), 4), clip)
    assert np.array_equal(as_media(clip.transpose(0, 3, 1, 2), 4), clip)
    for unclear in (clip[:3].transpose(3, 0, 1, 2), clip[0].transpose(2, 0, 1)):
        with pytest.raises(GlyphgateError, match="could be"):
            as_media(unclear, 3)


def test_a_mask_of_bytes_is_refused_but_the_end_of_a_fade_is_not():
    mask = (GREY > 127).astype(np.uint8)
    np.save("a.npy", mask)
    Image.fromarray(mask).save("a.png")
    opaque, faint = np.dstack([mask] * 3 + [255 + 0 * mask]), np.dstack([GREY] * 3 + [1 + 0 * mask])
    for value in (mask, [mask, mask], Image.fromarray(mask), "a.npy", "a.png", opaque, faint):
        with pytest.raises(GlyphgateError, match="only 0 and 1"):
            decoded(value)
    assert np.array_equal(decoded([mask, GREY]), [mask, GREY])
    assert not decoded(0 * mask).any()


def test_frames_that_are_drawn_into_one_buffer_are_all_kept():
    def frames():
        buffer = np.empty_like(GREY)
        for level in (10, 20):
            buffer[:] = level
            yield buffer

    assert decoded(frames())[:, 0, 0].tolist() == [10, 20]


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [
        ("a.webm", "libvpx-vp9", "yuva420p"),
        ("a.mov", "qtrle", "argb"),
        ("a.mov", "prores_ks", "yuva444p10le"),
        ("a.mkv", "ffv1", "bgra"),
    ],
)
def test_a_transparent_clip_shows_its_black_letters(name, codec, pixels):
    letters = np.dstack([0 * GREY] * 3 + [255 - GREY])
    found = decoded(video(name, [letters] * 3, codec, pixels))
    assert np.abs(found.astype(int) - GREY).mean() < 3
    assert len(found) == 3


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
@pytest.mark.parametrize(("stored", "aspect"), [((160, 96), 2), ((320, 48), Fraction(1, 2))])
def test_a_clips_pixels_are_made_square(name, stored, aspect):
    squeezed = Image.fromarray(GREY).resize(stored).convert("RGB")
    (found,) = decoded(video(name, [squeezed], aspect=aspect))
    assert np.abs(found.astype(int) - GREY).mean() < 5


@pytest.mark.parametrize("quarters", [0, 1])
def test_a_clip_that_is_stored_mirrored_is_turned_back(quarters):
    stored = np.dstack([np.rot90(GREY[:, ::-1], -quarters)] * 3)
    (found,) = decoded(video("a.mp4", [stored], rotation=90 * quarters, mirrored=True))
    assert np.abs(found.astype(int) - GREY).mean() < 3


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_tag_that_is_not_utf_8_does_no_harm(name):
    path = video(name, [np.dstack([GREY] * 3)], tags={"title": "cafe noir"})
    path.write_bytes(path.read_bytes().replace(b"cafe noir", "café noir".encode("latin-1")))
    assert np.abs(decoded(name)[0].astype(int) - GREY).mean() < 3


def test_a_very_long_strip_is_refused():
    Image.new("L", (1_000_000, 1)).save("a.png")
    with pytest.raises(GlyphgateError, match=r"a\.png .*limit.*65,535 pixels"):
        decoded("a.png")
