"""The `generator_options` that say how a diffusers pipeline is loaded."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from glyphgate.errors import GlyphgateError, describe_invalid
from glyphgate.options.types import Names

_PART = re.compile(r"(transformer|unet|vae|text_encoder)(_\d)?")
_TABLES = ("dtype.", "quantization_config.")

_Dtype = Literal["float32", "float16", "bfloat16", "float64", "float", "half"]


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


class Quantization(BaseModel):
    """How to quantise while loading. The names are those of `PipelineQuantizationConfig`."""

    model_config = ConfigDict(extra="forbid")

    quant_backend: str
    quant_kwargs: dict[str, Any] = {}
    components_to_quantize: Names = []  # all networks, if it is empty


class Loading(BaseModel):
    """The `generator_options` that say how to load. All others go to the pipeline's call."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)

    # A dict gives a type for each part of the pipeline, with the key `default` for the rest.
    dtype: _Dtype | dict[str, _Dtype] = "float32"
    variant: str | None = None
    revision: str | None = None
    offload: Literal["model", "sequential"] | None = None
    device_map: str | None = None
    lora: Names = []
    lora_2: Names = []
    lora_scale: Annotated[list[float], BeforeValidator(_as_list)] = [1.0]
    quantization_config: Quantization | None = None
    parts: dict[str, str] = {}  # a file or a folder for each part that replaces the pipeline's own

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.offload and self.device_map:
            raise ValueError("offload and device_map do not go together")
        if "lora_scale" in self.model_fields_set and len(self.lora_scale) != len(self.lora):
            raise ValueError("give one lora_scale for each lora")
        if self.lora_2 and len(self.lora_2) != len(self.lora):
            raise ValueError("give one lora_2 for each lora")
        return self

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """Validate the options. An entry of a table may be written as `dtype.vae=float32`."""
        fields: dict[str, Any] = {"parts": {}}
        for key, value in sorted(options.items()):
            if _PART.fullmatch(key):
                fields["parts"][key] = value
            elif key.startswith(_TABLES):
                fields = _with_entry(fields, key.split("."), value)
            else:
                fields[key] = value
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise GlyphgateError(f"generator_options: {describe_invalid(error)}") from error

    def dtype_of(self, part: str) -> Any:
        """Return the torch type in which a part is loaded."""
        import torch

        names = self.dtype if isinstance(self.dtype, dict) else {"default": self.dtype}
        return getattr(torch, names.get(part, names.get("default", "float32")))


def _with_entry(table: Any, keys: list[str], value: Any) -> dict[str, Any]:
    """Return a copy of a nested table with one more entry. A plain value becomes its `default`."""
    entries = table if isinstance(table, dict) else {"default": table}
    first, *rest = keys
    return entries | {first: _with_entry(entries.get(first, {}), rest, value) if rest else value}
