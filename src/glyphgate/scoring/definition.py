"""What plans, reports and baselines share: how the scores were made, and what the metrics mean."""

from typing import Self

from pydantic import BaseModel, Field, model_validator

from glyphgate.metrics.metric import Catalog
from glyphgate.scoring.registry import with_formulas
from glyphgate.scoring.signature import Signature


class ScoreDefinition(BaseModel):
    """A signature and the metrics' descriptions, with which a file opens without its protocol."""

    signature: Signature
    primary: str = ""  # the name of the metric that the protocol's authors lead with
    catalog: Catalog = Field(min_length=1)

    @model_validator(mode="after")
    def _restore_formulas(self) -> Self:
        self.catalog = with_formulas(str(self.signature.get("protocol")), self.catalog)
        return self
