"""What plans, reports and baselines share: how the scores were made, and what the metrics mean."""

from typing import Self

from pydantic import BaseModel, model_validator

from glyphgate.errors import GlyphgateError
from glyphgate.metrics.metric import Catalog
from glyphgate.scoring.registry import make_protocol, with_formulas
from glyphgate.scoring.signature import Signature


class Described(BaseModel):
    """It stores its metrics' descriptions, and so opens without the protocol that made it."""

    signature: Signature
    primary: str = ""
    catalog: Catalog = {}

    @model_validator(mode="after")
    def _described(self) -> Self:
        name = str(self.signature.get("protocol"))
        if not self.catalog:  # release 0.1 stored none, and knew only protocols that still ship
            try:
                protocol = make_protocol(name, {})
            except GlyphgateError as error:
                raise ValueError(str(error)) from error
            self.primary, self.catalog = protocol.primary, protocol.catalog
        self.catalog = with_formulas(name, self.catalog)
        return self
