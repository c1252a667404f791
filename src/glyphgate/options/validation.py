"""Turn groups of declarations into validated settings.

A settings class inherits from `Validated` and from the groups whose options it holds.
"""

from typing import Self

from pydantic import BaseModel, ConfigDict, model_validator

from glyphgate.options.declarations import OPTIONS, EmbedderOptions, MachineOptions, ReaderOptions


class Validated(BaseModel):
    """Settings that were checked against their declarations, and cannot change."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="after")
    def _check_exclusions(self) -> Self:
        for name in type(self).model_fields:
            for other in OPTIONS[name].excludes:
                if getattr(self, name) and getattr(self, other, None):
                    raise ValueError(f"{name} and {other} do not go together")
        return self


class ModelSettings(Validated, ReaderOptions, EmbedderOptions, MachineOptions):
    """Which reader and which embedders look at the outputs, and where they run."""

    @property
    def engine(self) -> str:
        """The reader's name, without its model or address."""
        return self.ocr.partition(":")[0]
