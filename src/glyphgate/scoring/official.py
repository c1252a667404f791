"""How a benchmark's authors score, and whether a run's numbers are comparable with theirs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from pydantic import JsonValue

from glyphgate.scoring.signature import section

UNPUBLISHED = "the samples are not a published benchmark's"


@dataclass(frozen=True, kw_only=True)
class Official:
    """The reader and the settings behind a protocol's published numbers."""

    reader: str  # its name, as messages show it
    # The settings that `--official` applies. They are empty if glyphgate cannot run the reader.
    settings: Mapping[str, JsonValue] = field(default_factory=dict)
    # What a signature must say, by family and key. A value may hold `*`.
    signature: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    def differences(self, signature: Mapping[str, JsonValue]) -> list[str]:
        """Describe each way in which a run's signature differs from the authors' method."""
        if not self.settings:
            return [f"the authors read with {self.reader}, which glyphgate cannot run"]
        engine = section(signature, "text").get("engine")
        if engine and engine != self.signature["text"]["engine"]:
            ours = "elsewhere" if engine == "readings" else f"by {engine}"
            return [f"the text was read {ours}, and the authors' by {self.reader} (--official)"]
        differences = []
        for family, patterns in self.signature.items():
            if family not in signature:
                continue
            for key, wanted in patterns.items():
                actual = str(section(signature, family).get(key, "unset"))
                if not fnmatchcase(actual, wanted):
                    differences.append(f"{family}.{key} is {actual}, not {wanted}")
        return differences


def paddle(release: str, reader_name: str, language: str = "en", **options: JsonValue) -> Official:
    """Describe reading with a release of PaddleOCR, its default weights and its order of lines."""
    options = {"order": "engine", **options}
    expected = {"engine": "paddleocr", "version": release, "weights": "the defaults of *"}
    expected |= {"language": language, "angle": "unset", "colours": "unset"}
    return Official(
        reader=reader_name,
        settings={"ocr": "paddleocr", "ocr_options": {"release": release, **options}},
        signature={"text": expected | {key: str(value) for key, value in options.items()}},
    )
