"""The settings that decide what a score is."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import JsonValue

from glyphgate.fields import Words
from glyphgate.observe.settings import Observing
from glyphgate.sample import Line, Sample
from glyphgate.scoring.protocol import Protocol
from glyphgate.scoring.registry import make_protocol, protocol_class

# Protocol options that are also settings by themselves. The first three may stand in a suite whose
# protocol has no use for them.
_TOLERATED = ("word_similarity", "frames", "follow")
SHORTHANDS = (*_TOLERATED, "fold")


class Scoring(Observing):
    """All that the core needs to know."""

    protocol: str = "textatlas"
    protocol_options: dict[str, JsonValue] = {}
    official: bool = False
    word_similarity: JsonValue = None
    frames: JsonValue = None
    follow: JsonValue = None
    fold: JsonValue = None

    positions: Literal["use", "ignore"] = "use"
    metrics: Annotated[list[Literal["text", "clip", "fid", "dino"]], Words] = []
    readings: Path | None = None
    clip_text: Literal["prompt", "target"] = "prompt"
    references: Path | None = None

    def idle_shorthands(self) -> list[str]:
        """Those that are set, but mean nothing to the protocol."""
        known = protocol_class(self.protocol).Options.model_fields
        return [name for name in _TOLERATED if getattr(self, name) and name not in known]

    def as_scored(self, sample: Sample) -> Sample:
        """The sample as the protocol sees it. A generator is still told the positions."""
        if self.positions == "use" or not any(line.positioned for line in sample.lines):
            return sample
        return sample.model_copy(update={"lines": tuple(Line(text=t) for t in sample.texts)})

    def make_protocol(self) -> Protocol:
        idle = self.idle_shorthands()
        own = {name: getattr(self, name) for name in SHORTHANDS if name not in idle}
        given = {name: value for name, value in own.items() if value not in (None, [])}
        if given.get("follow") is False:  # the same as unset, in any protocol
            del given["follow"]
        return make_protocol(self.protocol, given | self.protocol_options)
