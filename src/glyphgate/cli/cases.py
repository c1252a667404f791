"""The test module that `glyphgate run` collects. The plugin adds the samples and the gates."""

import pytest

pytestmark = pytest.mark.glyphgate()
