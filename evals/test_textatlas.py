"""TEXTATLAS_OUTPUTS=DIR pytest evals/test_textatlas.py; textatlas.toml has the gates."""

import os
from pathlib import Path

import pytest

outputs = os.environ.get("TEXTATLAS_OUTPUTS")
if not outputs:
    pytest.skip("TEXTATLAS_OUTPUTS does not name your model's images", allow_module_level=True)

pytestmark = pytest.mark.glyphgate("textatlas.toml", outputs=Path(outputs).absolute())
