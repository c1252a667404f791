import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from glyphgate.metrics.features import cosines

rows = arrays(float, (3, 4), elements=st.integers(-9, 9))


def test_known_values():
    assert cosines([[2, 0], [0, 3], [-1, 0], [1, 1]], [[1, 0]]) == pytest.approx(
        [1, 0, -1, 0.5**0.5]
    )


@given(rows, rows)
def test_is_symmetric_in_range_and_free_of_scale(a, b):
    assert np.abs(cosines(a, b)).max() <= 1
    assert cosines(a, b) == pytest.approx(cosines(7 * b, a))
