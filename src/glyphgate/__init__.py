"""A pytest regression suite for how well image and video models draw text.

The names in ``__all__`` and in ``glyphgate.metrics`` are the public API. They are imported on
first use, because pytest imports this package in every project where it is installed.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from glyphgate.benchmarks.sample import Line
    from glyphgate.errors import GlyphgateError
    from glyphgate.generate.request import Request
    from glyphgate.observe.engines.interface import Detection, Engine, EngineOptions
    from glyphgate.report.model import Report, Summary
    from glyphgate.scoring.score import Score

__all__ = [
    "Detection",
    "Engine",
    "EngineOptions",
    "GlyphgateError",
    "Line",
    "Report",
    "Request",
    "Score",
    "Summary",
]

_HOMES = {
    "Detection": "observe.engines.interface",
    "Engine": "observe.engines.interface",
    "EngineOptions": "observe.engines.interface",
    "GlyphgateError": "errors",
    "Line": "benchmarks.sample",
    "Report": "report.model",
    "Request": "generate.request",
    "Score": "scoring.score",
    "Summary": "report.model",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'glyphgate' has no attribute {name!r}")
    return getattr(import_module(f"glyphgate.{_HOMES[name]}"), name)
