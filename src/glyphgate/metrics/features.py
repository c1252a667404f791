"""Similarities and distances between embeddings. Each row is one image or frame."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Matrix = NDArray[np.float64]
_BLOCK = 512


def cosines(a: ArrayLike, b: ArrayLike) -> Matrix:
    """Return the cosine of each row of `a` with the same row of `b`, or with `b`'s only row."""
    left, right = np.asarray(a, np.float64), np.asarray(b, np.float64)
    lengths = np.linalg.norm(left, axis=-1) * np.linalg.norm(right, axis=-1)
    result: Matrix = np.clip((left * right).sum(axis=-1) / np.maximum(lengths, 1e-300), -1, 1)
    return result


def frechet_distance(features_a: ArrayLike, features_b: ArrayLike) -> float:
    """Return the Frechet distance between Gaussians that are fitted to two sets of features.

    It is 0 or more, and lower is better. Raises `ValueError` unless both sets are finite, equally
    wide, and have at least two rows.
    With covariances A'A and B'B, the trace of the square root of their product is the sum of the
    singular values of AB'. That is exact, and small when there are fewer rows than columns.
    """
    a, b = _checked_sets(features_a, features_b)
    shift = a.mean(axis=0) - b.mean(axis=0)
    a, b = _covariance_factor(a), _covariance_factor(b)
    shared = np.linalg.svd(a @ b.T, compute_uv=False).sum()
    return max(0.0, float(shift @ shift + (a * a).sum() + (b * b).sum() - 2 * shared))


def _covariance_factor(rows: Matrix) -> Matrix:
    """Return a matrix A for which A'A is the covariance of the rows."""
    centred: Matrix = (rows - rows.mean(axis=0)) / np.sqrt(len(rows) - 1)
    if len(rows) > rows.shape[1]:
        return np.asarray(np.linalg.qr(centred, mode="r"), np.float64)
    return centred


def kernel_distance(
    features_a: ArrayLike,
    features_b: ArrayLike,
    clips_a: ArrayLike | None = None,
    clips_b: ArrayLike | None = None,
) -> float:
    """Return KID, which is the unbiased squared MMD under the cubic kernel.

    Lower is better. For similar sets it is near 0, and may be negative.

    `clips_a` and `clips_b` label each row with its clip. Frames of one clip are not independent,
    so pairs within a clip are left out, as a row's pair with itself always is.
    """
    a, b = _checked_sets(features_a, features_b)
    labels_a = np.arange(len(a)) if clips_a is None else np.asarray(clips_a)
    labels_b = np.arange(len(b)) if clips_b is None else np.asarray(clips_b)
    return (
        _mean_kernel(a, a, labels_a) + _mean_kernel(b, b, labels_b) - 2 * _mean_kernel(a, b, None)
    )


def _mean_kernel(a: Matrix, b: Matrix, clips: NDArray[np.generic] | None) -> float:
    total = 0.0
    pairs = 0
    for start in range(0, len(a), _BLOCK):
        kernel = (a[start : start + _BLOCK] @ b.T / a.shape[1] + 1) ** 3
        if clips is not None:
            kernel = kernel[clips[start : start + _BLOCK, None] != clips]
        total += float(kernel.sum())
        pairs += kernel.size
    if not pairs:
        raise ValueError("each set needs two clips or more")
    return total / pairs


def _checked_sets(features_a: ArrayLike, features_b: ArrayLike) -> tuple[Matrix, Matrix]:
    a, b = np.asarray(features_a, np.float64), np.asarray(features_b, np.float64)
    if a.ndim != 2 or b.ndim != 2 or a.shape[1] != b.shape[1] or min(len(a), len(b)) < 2:
        raise ValueError(f"expected two rows or more of equal width, not {a.shape} and {b.shape}")
    if not (np.isfinite(a).all() and np.isfinite(b).all()):
        raise ValueError("the features hold NaN or infinity")
    return a, b
