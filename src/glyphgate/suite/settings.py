"""A suite's validated settings."""

from typing import Self

from pydantic import model_validator

from glyphgate.options.declarations import GeneratorOptions, RunOptions, SampleOptions
from glyphgate.scoring.settings import ScoringSettings
from glyphgate.verdict.gating import Gating


class Settings(Gating, ScoringSettings, SampleOptions, GeneratorOptions, RunOptions):
    """Every option: how to score, how to gate, and what only a run needs."""

    @property
    def stops_early(self) -> bool:
        """An update compares nothing, so it ignores `stop_early` and can renew the baseline."""
        return self.stop_early and not self.snapshot_update

    @model_validator(mode="after")
    def _check_match(self) -> Self:
        if self.match == "order" and (self.generator or self.readings):
            raise ValueError(
                "match = order is for outputs that exist, not for a generator or readings"
            )
        return self
