"""The embeddings that distances between sets need, as bytes that processes and shards can share.

An output's rows are stored under the family's name, and a reference's under `FAMILY:DIGEST`.
"""

import io

import numpy as np

from glyphgate.embed.embedder import Rows

Features = dict[str, Rows]


def pack(features: Features) -> bytes:
    """Return the features as the bytes of an `.npz` archive."""
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **features)
    return buffer.getvalue()


def unpack(content: bytes) -> Features:
    """Read the features from an archive that `pack` made."""
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        return dict(arrays)
