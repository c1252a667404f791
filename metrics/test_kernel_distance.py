from itertools import permutations, product
from statistics import fmean

import numpy as np
import pytest

from glyphgate.metrics import frechet_distance, kernel_distance


def test_agrees_with_a_naive_sum():
    def mean(pairs):
        return fmean((x @ y / 5 + 1) ** 3 for x, y in pairs)

    a, b = np.split(np.random.default_rng(0).normal(size=(11, 5)), [4])
    expected = mean(permutations(a, 2)) + mean(permutations(b, 2)) - 2 * mean(product(a, b))
    assert kernel_distance(a, b) == pytest.approx(expected)


def test_is_unbiased_on_90_samples_where_frechet_is_not():
    sets = np.random.default_rng(1).normal(size=(100, 2, 90, 64))
    kernel = [kernel_distance(*pair) for pair in sets]
    assert abs(fmean(kernel)) < 3 * np.std(kernel) / 10
    assert min(frechet_distance(*pair) for pair in sets) > 10


def test_repeating_frames_within_clips_changes_nothing():
    a, b = np.random.default_rng(2).normal(size=(2, 6, 4))
    clips = np.repeat(np.arange(6), 3)
    assert kernel_distance(a[clips], b[clips], clips, clips) == pytest.approx(kernel_distance(a, b))
