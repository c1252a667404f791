"""What this repository's own runs need."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """Third-party images, clips and reference scores, which cannot be part of this repository."""
    if not (folder := os.environ.get("GLYPHGATE_REAL_DATA")):
        pytest.skip("GLYPHGATE_REAL_DATA is not set; see docs/architecture.md")
    return Path(folder).resolve()
