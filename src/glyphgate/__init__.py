"""A pytest regression suite for how well image and video models draw text.

The names in ``__all__`` and in ``glyphgate.metrics`` are the public API. They are imported on
first use, because pytest imports this package in every project where it is installed.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from glyphgate.errors import GlyphgateError
    from glyphgate.observe.engines.interface import Detection, Engine, EngineOptions
    from glyphgate.report.model import Report
    from glyphgate.scoring.score import Score

__all__ = ["Detection", "Engine", "EngineOptions", "GlyphgateError", "Report", "Score"]

_HOMES = {
    "Detection": "observe.engines.interface",
    "Engine": "observe.engines.interface",
    "EngineOptions": "observe.engines.interface",
    "GlyphgateError": "errors",
    "Report": "report.model",
    "Score": "scoring.score",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'glyphgate' has no attribute {name!r}")
    return getattr(import_module(f"glyphgate.{_HOMES[name]}"), name)
