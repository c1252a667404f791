"""Find a reader by name, and make it."""

from glyphgate.errors import GlyphgateError, cause
from glyphgate.extensions import Registry
from glyphgate.read.options import EngineOptions
from glyphgate.read.reader import Engine, Reader

ENGINES = Registry(
    "OCR engine",
    "glyphgate.engines",
    {
        "rapidocr": "glyphgate.read.ppocr.engine:PPOCR",
        "paddleocr": "glyphgate.read.paddle:Paddle",
        "easyocr": "glyphgate.read.easyocr:EasyOCR",
        "tesseract": "glyphgate.read.tesseract:Tesseract",
        "transformers": "glyphgate.read.vision_language:Transformers",
        "openai": "glyphgate.read.vision_language:Chat",
    },
)


def make_reader(name: str, options: EngineOptions) -> Reader | Engine:
    """Make the reader that is registered under a name. Its models are not loaded yet."""
    make = ENGINES.load(name)
    try:
        reader = make(options)  # type: ignore[operator]
    except Exception as error:  # another package's code may raise anything
        raise GlyphgateError(f"the {name} engine cannot start: {cause(error)}") from error
    if not isinstance(reader, Reader | Engine):
        raise GlyphgateError(f"the {name} engine is neither a glyphgate.Reader nor an Engine")
    _refuse_unsupported(name, reader)
    return reader


def _refuse_unsupported(name: str, reader: Reader | Engine) -> None:
    options = reader.options
    unsupported = reader.unsupported_options
    if "profile" in unsupported and options.profile != "default":
        raise GlyphgateError(f"the {options.profile} profile is for rapidocr, not {name}")
    if "runtime" in unsupported and options.runtime == "torch":
        raise GlyphgateError(f"--runtime chooses how rapidocr runs, not {name}")
    if "extra" in unsupported and options.extra:
        raise GlyphgateError(f"{name} takes no ocr_options")
    if "source" in unsupported and options.source:
        raise GlyphgateError(f"write {name} without a colon; its weights go in --ocr-models")
