"""Find an engine by name."""

from importlib.metadata import EntryPoint, entry_points

from glyphgate.errors import GlyphgateError, cause, unknown
from glyphgate.observe.engines.interface import Engine, EngineOptions

GROUP = "glyphgate.engines"
_BUILT_IN = {
    "rapidocr": "glyphgate.observe.engines.ppocr:PPOCR",
    "paddleocr": "glyphgate.observe.engines.paddle:Paddle",
    "easyocr": "glyphgate.observe.engines.easy:Easy",
}


def engine_names() -> list[str]:
    return list(dict.fromkeys([*_BUILT_IN, *sorted(entry_points(group=GROUP).names)]))


def make_engine(name: str, options: EngineOptions) -> Engine:
    if name in _BUILT_IN:
        entry = EntryPoint(name, _BUILT_IN[name], GROUP)
    elif name in (registered := entry_points(group=GROUP)).names:
        entry = registered[name]
    else:
        raise GlyphgateError(unknown("OCR engine", name, engine_names()))
    if options.profile != "default" and name != "rapidocr" and name in _BUILT_IN:
        raise GlyphgateError(f"the {options.profile} profile is for rapidocr, not {name}")
    try:
        engine: Engine = entry.load()(options)
    except Exception as error:  # another package's code may raise anything
        raise GlyphgateError(f"the {name} engine cannot start: {cause(error)}") from error
    return engine
