"""How a benchmark's authors score, and whether a run's numbers can stand beside theirs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from pydantic import JsonValue

from glyphgate.scoring.signature import section

UNPUBLISHED = "the samples are not a published benchmark's"


@dataclass(frozen=True, kw_only=True)
class Official:
    """The reader and the settings behind a protocol's published numbers."""

    reader: str  # in words
    settings: Mapping[str, JsonValue] = field(default_factory=dict)  # none, if it cannot be had
    # What a signature must say, by family and key. A value may hold `*`.
    signature: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    def differences(self, signature: Mapping[str, JsonValue]) -> list[str]:
        """In words."""
        if not self.settings:
            return [f"the authors read with {self.reader}, which glyphgate cannot run"]
        engine = section(signature, "text").get("engine")
        if engine and engine != self.signature["text"]["engine"]:
            ours = "elsewhere" if engine == "readings" else f"by {engine}"
            return [f"the text was read {ours}, and the authors' by {self.reader} (--official)"]
        return [
            f"{family}.{key} is {found}, not {wanted}"
            for family, part in self.signature.items()
            for key, wanted in part.items()
            if family in signature
            and not fnmatchcase(found := str(section(signature, family).get(key, "unset")), wanted)
        ]


def paddle(release: str, told: str, language: str = "en", **options: JsonValue) -> Official:
    """PaddleOCR of one release, on the weights that it downloads, in its own order of lines."""
    options = {"order": "engine", **options}
    expected = {"engine": "paddleocr", "version": release, "weights": "the defaults of *"}
    expected |= {"language": language, "angle": "unset", "colours": "unset"}
    return Official(
        reader=told,
        settings={"ocr": "paddleocr", "ocr_options": {"release": release, **options}},
        signature={"text": expected | {key: str(value) for key, value in options.items()}},
    )
