"""What LongText-Bench and OneIG share: a reader, its instruction, an alphabet and two languages."""

import re
from typing import Literal

from glyphgate.errors import GlyphgateError
from glyphgate.read.prompted import Instruction
from glyphgate.sample import Sample
from glyphgate.scoring.official import Official
from glyphgate.scoring.protocol import Protocol

HAN = re.compile("[\u4e00-\u9fa5]")
NOTHING = "No text recognized."  # the authors delete it only with its full stop
_DROPPED = re.compile("[^\\sA-Za-z0-9\u4e00-\u9fa5àâäéèêëîïôöùûüçÀÂÄÉÈÊËÎÏÔÖÙÛÜÇ]")
_MODEL = "Qwen/Qwen2.5-VL-7B-Instruct"
_OPTIONS = {"dtype": "bfloat16", "min_pixels": 3136, "max_pixels": 12_845_056}

OFFICIAL = Official(
    reader="Qwen2.5-VL-7B",
    settings={"ocr": f"transformers:{_MODEL}", "ocr_options": {**_OPTIONS}},  # type: ignore[dict-item]
    signature={
        "text": {
            "engine": "transformers",
            "model": _MODEL,
            "precision": "bfloat16",
            "instruction": "unset",
            "max_tokens": "unset",
            "options": "max_pixels=12845056, min_pixels=3136",
        }
    },
)


class LanguageOptions(Protocol.Options):
    """`lang` is the language of the samples that do not name their own."""

    lang: Literal["en", "zh"] | None = None

    def of(self, sample: Sample) -> str:
        """Return "en" or "zh". A sample without a language or Han characters is English."""
        lang = re.split("[-_]", sample.lang or self.lang or "")[0]
        if lang in ("en", "zh"):
            return lang
        if not lang and not HAN.search(sample.text):
            return "en"
        raise GlyphgateError(
            "English and Chinese are counted in different ways; give it a lang of en or zh, "
            "or set --protocol-options lang=zh"
        )


def instruction(tokens: int) -> Instruction:
    """Return the authors' exact instruction. As they do, we score an answer that was cut short."""
    return Instruction(
        text="Recognize the text in the image, only reply with the text content, but avoid "
        "repeating previously mentioned content. If no text is recognized, please reply with "
        "'No text recognized'.",
        nothing=NOTHING.rstrip("."),
        tokens=tokens,
        cut=True,
    )


def filtered(text: str) -> str:
    """Keep only white space and the authors' alphabet, so that `e-mail` becomes one word."""
    return _DROPPED.sub("", text)
