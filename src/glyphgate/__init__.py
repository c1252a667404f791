"""A pytest regression suite for how well image and video models draw text.

The names in ``__all__`` and in ``glyphgate.metrics`` are the public API. They are imported on
first use, because pytest imports this package in every project where it is installed.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from glyphgate.benchmarks.benchmark import Benchmark as Benchmark
    from glyphgate.errors import GlyphgateError as GlyphgateError
    from glyphgate.errors import RefusedError as RefusedError
    from glyphgate.evaluator.evaluation import Evaluation as Evaluation
    from glyphgate.evaluator.evaluator import Evaluator as Evaluator
    from glyphgate.evaluator.evaluator import load_samples as load_samples
    from glyphgate.generate.request import Request as Request
    from glyphgate.metrics.metric import Metric as Metric
    from glyphgate.observe.observed import Needs as Needs
    from glyphgate.observe.observed import Observed as Observed
    from glyphgate.read.lines import Detection as Detection
    from glyphgate.read.lines import TextLine as TextLine
    from glyphgate.read.options import EngineOptions as EngineOptions
    from glyphgate.read.prompted import Instruction as Instruction
    from glyphgate.read.prompted import PromptedReader as PromptedReader
    from glyphgate.read.reader import Backend as Backend
    from glyphgate.read.reader import CropReader as CropReader
    from glyphgate.read.reader import Engine as Engine
    from glyphgate.read.reader import Reader as Reader
    from glyphgate.report.model import Report as Report
    from glyphgate.report.model import Summary as Summary
    from glyphgate.reward.reward import Reward as Reward
    from glyphgate.sample import Line as Line
    from glyphgate.sample import Sample as Sample
    from glyphgate.scoring.protocol import Protocol as Protocol
    from glyphgate.scoring.protocol import Scored as Scored
    from glyphgate.scoring.score import Score as Score
    from glyphgate.scoring.word import Word as Word
    from glyphgate.verdict.verdict import Verdict as Verdict

_MODULES = {
    "benchmarks.benchmark": ["Benchmark"],
    "errors": ["GlyphgateError", "RefusedError"],
    "evaluator.evaluation": ["Evaluation"],
    "evaluator.evaluator": ["Evaluator", "load_samples"],
    "generate.request": ["Request"],
    "metrics.metric": ["Metric"],
    "observe.observed": ["Needs", "Observed"],
    "read.lines": ["Detection", "TextLine"],
    "read.options": ["EngineOptions"],
    "read.prompted": ["Instruction", "PromptedReader"],
    "read.reader": ["Backend", "CropReader", "Engine", "Reader"],
    "report.model": ["Report", "Summary"],
    "reward.reward": ["Reward"],
    "sample": ["Line", "Sample"],
    "scoring.protocol": ["Protocol", "Scored"],
    "scoring.score": ["Score"],
    "scoring.word": ["Word"],
    "verdict.verdict": ["Verdict"],
}
_MODULE_OF = {name: module for module, names in _MODULES.items() for name in names}

if not TYPE_CHECKING:
    __all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name == "metrics":
        return import_module("glyphgate.metrics")
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'glyphgate' has no attribute {name!r}")
    return getattr(import_module(f"glyphgate.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return [*_MODULE_OF, "metrics"]
