"""Find a reader by name."""

from glyphgate.errors import GlyphgateError, cause
from glyphgate.extensions import Registry
from glyphgate.observe.engines.adapter import EngineReader
from glyphgate.observe.engines.interface import Engine, EngineOptions
from glyphgate.observe.reader import Reader

ENGINES = Registry(
    "OCR engine",
    "glyphgate.engines",
    {
        "rapidocr": "glyphgate.observe.engines.ppocr:PPOCR",
        "paddleocr": "glyphgate.observe.engines.paddle:Paddle",
        "easyocr": "glyphgate.observe.engines.easy:Easy",
        "tesseract": "glyphgate.observe.engines.tesseract:Tesseract",
        "transformers": "glyphgate.observe.engines.vision_language:Transformers",
        "openai": "glyphgate.observe.engines.vision_language:Chat",
    },
)


_PLAIN = ("rapidocr", "easyocr", "tesseract")


def make_reader(name: str, options: EngineOptions) -> Reader:
    """An entry point names a subclass of `Reader` or of `Engine`."""
    make = ENGINES.load(name)
    if options.profile != "default" and name != "rapidocr" and name in ENGINES.built_in:
        raise GlyphgateError(f"the {options.profile} profile is for rapidocr, not {name}")
    if options.runtime == "torch" and name != "rapidocr" and name in ENGINES.built_in:
        raise GlyphgateError(f"--runtime chooses how rapidocr runs, not {name}")
    if options.extra and name in _PLAIN:
        raise GlyphgateError(f"{name} takes no ocr_options")
    if options.source and name in (*_PLAIN, "paddleocr"):
        raise GlyphgateError(f"write {name} without a colon; its weights go in --ocr-models")
    try:
        made: Reader | Engine = make(options)  # type: ignore[operator]
        return made if isinstance(made, Reader) else EngineReader(made)
    except Exception as error:  # another package's code may raise anything
        raise GlyphgateError(f"the {name} engine cannot start: {cause(error)}") from error
