"""The test module that `glyphgate run` collects. The plugin adds the samples and the gates."""

import json
import os

import pytest

from glyphgate.cli.several import SEVERAL

if _suites := json.loads(os.environ.get(SEVERAL, "[]")):
    for _name, _source, _settings in _suites:
        _marker = pytest.mark.glyphgate(_source, **_settings)
        globals()[f"Test_{_name}"] = _marker(type(f"Test_{_name}", (), {}))
else:
    pytestmark = pytest.mark.glyphgate()
