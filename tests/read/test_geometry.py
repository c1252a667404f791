import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from glyphgate import Detection
from glyphgate.read.geometry import box_quad, clipped, cut, sides, straightened
from glyphgate.read.order import reading_order

IMAGE = np.random.default_rng(0).integers(0, 255, (40, 60, 3), np.uint8)
boxes = st.tuples(*[st.integers(-30, 70)] * 2, *[st.integers(1, 50)] * 2).map(
    lambda b: (b[0], b[1], b[0] + b[2], b[1] + b[3])
)


def turned(quad, degrees):
    angle = np.radians(degrees)
    return quad @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


@given(boxes)
def test_a_box_crops_exactly_the_pixels_inside_the_frame(box):
    x0, y0, x1, y1 = (max(0, side) for side in box)
    expected, quad = IMAGE[y0:y1, x0:x1], clipped(box_quad(box), 60, 40)
    assert np.array_equal(cut(IMAGE, quad), expected) if expected.size else quad is None


@given(boxes, st.integers(-44, 44), st.permutations(range(4)))
def test_a_slanted_rectangle_is_found_from_its_corners_in_any_order(box, degrees, order):
    quad = turned(box_quad(box), degrees)
    assert straightened(quad[list(order)]) == pytest.approx(quad, abs=0.02)


@given(st.lists(st.tuples(st.integers(0, 99), st.integers(0, 99)), min_size=3, max_size=8))
def test_the_rectangle_holds_its_polygon(points):
    quad = straightened(points)
    assert all(cv2.pointPolygonTest(quad, point, True) > -0.01 for point in points)


@given(boxes, st.integers(-44, 44))
def test_clipping_never_grows_a_rectangle(box, degrees):
    quad = turned(box_quad(box), degrees).astype(np.float32)
    inside = clipped(quad, 60, 40)
    assert inside is None or (np.array(sides(inside)) <= np.array(sides(quad)) + 0.01).all()


def column(x, top, lines, width=280):
    return [(x, top + 30 * n, x + width, top + 30 * n + 24) for n in range(lines)]


LAYOUTS = {
    "one column": column(0, 0, 5),
    "a title over two columns": [(0, 0, 620, 40), *column(0, 60, 5), *column(340, 60, 5)],
    "columns over a footer": [*column(0, 0, 4), *column(340, 0, 6), (0, 220, 620, 244)],
    "words in rows": [(0, 0, 90, 30), (100, 2, 200, 32), (0, 40, 130, 70), (140, 38, 200, 68)],
}


@pytest.mark.parametrize("name", LAYOUTS)
@given(degrees=st.integers(-25, 25), chance=st.randoms())
def test_reading_order(name, degrees, chance):
    quads = (turned(box_quad(box), degrees).tolist() for box in LAYOUTS[name])
    lines = [Detection(str(n), tuple(map(tuple, quad))) for n, quad in enumerate(quads)]
    assert reading_order(chance.sample(lines, len(lines))) == lines
