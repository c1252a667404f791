"""Pictures that would silently turn black, and sound ones that look odd."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from support import picture

from glyphgate import GlyphgateError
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
def test_bytes_after_the_end_are_no_damage(name):
    Image.fromarray(GREY).save(name)
    Path(name).write_bytes(Path(name).read_bytes() + b"appended" * 2000)
    assert np.array_equal(decoded(name), [GREY])


@pytest.mark.parametrize("order", [1, -1])
def test_a_tiffs_thumbnail_is_no_frame(order):
    first, second = [Image.fromarray(GREY), Image.fromarray(GREY[::4, ::4])][::order]
    first.save("a.tif", save_all=True, append_images=[second])
    assert np.array_equal(decoded("a.tif"), [GREY])
