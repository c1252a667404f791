import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from glyphgate.metrics import frechet_distance


@st.composite
def two_sets(draw):
    chance, width = np.random.default_rng(draw(st.integers(0, 999))), draw(st.integers(1, 12))
    sizes, scale = st.integers(2, 20), draw(st.sampled_from([1e-3, 1, 100]))
    return [scale * chance.normal(n, 1 + n, (draw(sizes), width)) for n in range(2)]


@given(two_sets())
def test_is_symmetric_and_never_negative(sets):
    assert 0 <= frechet_distance(*sets) == pytest.approx(frechet_distance(*sets[::-1]))


@given(two_sets())
def test_is_zero_on_one_set_in_any_order(sets):
    assert 0 <= frechet_distance(sets[0], sets[0][::-1]) <= 1e-10 * np.square(sets[0]).sum()


@given(two_sets())
def test_does_not_change_under_rotation(sets):
    width = sets[0].shape[1]
    turn, _ = np.linalg.qr(np.random.default_rng(0).normal(size=(width, width)))
    turned = (rows @ turn for rows in sets)
    assert frechet_distance(*turned) == pytest.approx(frechet_distance(*sets))


def test_a_known_value():
    # In one dimension it is the squared difference of means plus that of standard deviations.
    assert frechet_distance([[-1], [0], [1]], [[0], [3], [6]]) == pytest.approx(9 + 4)


@pytest.mark.parametrize("features", [256, pytest.param(2048, marks=pytest.mark.full)])
@pytest.mark.parametrize("rows", [90, 2200])
def test_agrees_with_the_formula_that_clean_fid_uses(rows, features):
    linalg = pytest.importorskip("scipy.linalg")
    a, b = np.random.default_rng(0).gamma(2, 0.2, (2, rows, features))
    b *= 1.1
    first, second = np.cov(a.T), np.cov(b.T)
    root = np.trace(linalg.sqrtm(first @ second).real)
    expected = np.square(a.mean(0) - b.mean(0)).sum() + np.trace(first + second) - 2 * root
    assert frechet_distance(a, b) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("bad", [[[1, 2]], [[1], [2]], [[1, 2], [np.nan, 0]], [1, 2]])
def test_refuses_what_is_no_set_of_features(bad):
    with pytest.raises(ValueError, match=r"two rows|NaN"):
        frechet_distance([[0, 1], [2, 3]], bad)
