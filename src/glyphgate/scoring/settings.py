"""The settings that decide what a score is."""

from glyphgate.options.declarations import ScoringOptions, with_role
from glyphgate.options.validation import ModelSettings
from glyphgate.sample import Line, Sample
from glyphgate.scoring.protocol import Protocol
from glyphgate.scoring.registry import make_protocol, protocol_class

# Options of protocols that are so common that they can be set without `protocol_options`.
SHORTHANDS = with_role("protocol option", "protocol option if known")


class ScoringSettings(ModelSettings, ScoringOptions):
    """All the settings that are needed to score a sample."""

    def ignored_shorthands(self) -> list[str]:
        """Return the shorthands that are set, but that the protocol does not have."""
        known = protocol_class(self.protocol).Options.model_fields
        optional = with_role("protocol option if known")
        return [name for name in optional if getattr(self, name) and name not in known]

    def as_scored(self, sample: Sample) -> Sample:
        """Return the sample as the protocol sees it: without positions, if those are ignored."""
        if self.positions == "use" or not any(line.positioned for line in sample.lines):
            return sample
        lines = tuple(Line(text=line.text, during=line.during) for line in sample.lines)
        return sample.model_copy(update={"lines": lines})

    def make_protocol(self) -> Protocol:
        """Create the chosen protocol from the shorthands and `protocol_options`."""
        ignored = self.ignored_shorthands()
        shorthands = {}
        for name in SHORTHANDS:
            value = getattr(self, name)
            is_set = value is not None and value is not False and value != []
            if is_set and name not in ignored:
                shorthands[name] = value
        return make_protocol(self.protocol, shorthands | self.protocol_options)
