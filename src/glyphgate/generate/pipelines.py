"""Use a diffusers image or video pipeline as the generator."""

import inspect
import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from glyphgate.devices import (
    check_device,
    choose_device,
    idle_gpu_remark,
    torch_device,
    why_not_torch,
)
from glyphgate.errors import GlyphgateError, RefusedError, describe_invalid, list_some, require
from glyphgate.files import content_digest
from glyphgate.generate.loras import add_loras, lora_file
from glyphgate.generate.media import Made
from glyphgate.generate.prompt_watch import REWRITTEN, PromptWatch
from glyphgate.generate.request import Request
from glyphgate.options.types import Names

_VERSION = 2  # raise it when the same weights and options may give other outputs than before
# Pipelines have different names for the same things.
_LENGTH_PARAMETERS = ("num_frames", "frames", "video_length")
_REWRITE_PARAMETERS = ("use_pe", "enable_prompt_rewrite")
_RESULT_FIELDS = ("frames", "images", "image", "video", "videos")
_SAFETY_FLAGS = ("nsfw_content_detected", "nsfw_detected", "watermark_detected")

_Dtype = Literal["float32", "float16", "bfloat16", "float64", "float", "half"]


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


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
        """Validate the options. A part's type may be written as `dtype.vae=float32`."""
        fields = {}
        part_types = {}
        for key, value in options.items():
            if key.startswith("dtype."):
                part_types[key.removeprefix("dtype.")] = value
            else:
                fields[key] = value
        if part_types:
            dtype = fields.get("dtype", {})
            if not isinstance(dtype, dict):
                dtype = {"default": dtype}
            fields["dtype"] = dtype | part_types
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise GlyphgateError(f"generator_options: {describe_invalid(error)}") from error

    def folder(self, name: str) -> Path:
        """Return the model's folder, and download the model if it is on the hub."""
        modules = ["diffusers", "torch"]
        if self.lora:
            modules.append("peft")
        require("diffusers", *modules)
        if Path(name).is_dir():
            if self.revision:
                raise GlyphgateError(f"{name} is a folder, and so has no revision")
            return Path(name)
        from diffusers import DiffusionPipeline

        chosen = {"variant": self.variant, "revision": self.revision}
        return Path(DiffusionPipeline.download(name, use_safetensors=True, **chosen))

    def fingerprint(self, name: str) -> object:
        """Identify the weights: a folder by its contents, and a model on the hub by its commit."""
        folder = self.folder(name)
        model = content_digest(folder) if Path(name).is_dir() else f"{name}@{folder.name}"
        return [_VERSION, model, [content_digest(lora_file(n)) for n in self.lora + self.lora_2]]


class Pipeline:
    """A loaded pipeline."""

    def __init__(self, name: str, loading: Loading, asked_device: str) -> None:
        self._options = dict(loading.model_extra or {})
        device = torch_device(asked_device)
        self._remarks: list[str] = []
        if device == "cpu" and choose_device(asked_device) != "cpu":
            why = why_not_torch(asked_device)
            check_device(asked_device, device, "the pipeline", why)
            self._remarks.append(idle_gpu_remark("the pipeline ran", why))
        pipeline = _load(loading.folder(name), loading)
        self._pipeline = pipeline
        add_loras(pipeline, loading.lora, loading.lora_2, loading.lora_scale)
        if loading.offload and device != "cpu":
            getattr(pipeline, f"enable_{loading.offload}_cpu_offload")(device=device)
        elif not loading.device_map:
            pipeline.to(device)
        pipeline.set_progress_bar_config(disable=True)
        self._parameters = inspect.signature(pipeline.__call__).parameters
        unknown = set(self._options) - set(self._parameters)
        if unknown:
            raise GlyphgateError(f"the pipeline takes no {', '.join(sorted(unknown))}")
        # Qwen-Image asks for guidance by default, but drops it unless it has a negative prompt.
        guidance = self._parameters.get("true_cfg_scale")
        if guidance and (self._options.get(guidance.name, guidance.default) or 1) > 1:
            negative = self._parameters.get("negative_prompt")
            if negative and negative.default is None:
                self._options.setdefault(negative.name, " ")
        self._watch = PromptWatch(
            part
            for part_name, part in pipeline.components.items()
            if part_name.startswith("tokenizer") and part is not None
        )

    def __call__(self, request: Request) -> Made:
        import torch

        makes_clips = any(name in self._parameters for name in _LENGTH_PARAMETERS)
        if request.frames > 1 and not makes_clips:
            raise GlyphgateError("this pipeline makes images, not clips; set --length 1")
        offered = {
            "prompt": request.prompt,
            "width": request.size[0],
            "height": request.size[1],
            **dict.fromkeys(_LENGTH_PARAMETERS, request.frames),
            # Noise drawn on the CPU is the same on every GPU.
            "generator": torch.Generator("cpu").manual_seed(request.seed),
            **self._options,
            "output_type": "np",  # in a PIL image, NaN would have become black
        }
        arguments = {name: value for name, value in offered.items() if name in self._parameters}
        # Some pipelines also draw from the global random number generators.
        random.seed(request.seed)
        np.random.seed(request.seed)
        torch.manual_seed(request.seed)
        result = self._pipeline(**arguments)
        remarks = [*self._remarks, *self._watch.remarks(request.prompt)]
        if self._rewrites_prompts(arguments) and REWRITTEN not in remarks:
            remarks.append(REWRITTEN)
        return Made(_pixels_of(result), remarks)

    def _rewrites_prompts(self, arguments: Mapping[str, Any]) -> bool:
        for name in _REWRITE_PARAMETERS:
            parameter = self._parameters.get(name)
            if parameter and arguments.get(name, parameter.default) is True:
                return True
        return False


def _pixels_of(result: Any) -> Any:
    """Return the pixels in a pipeline's result: a batch of one, which flattens to its frames."""
    if any(np.any(getattr(result, flag, None)) for flag in _SAFETY_FLAGS):
        raise RefusedError("the pipeline's safety checker blacked the image out")
    for name in _RESULT_FIELDS:
        pixels = getattr(result, name, None)
        if pixels is None:
            continue
        if isinstance(pixels, np.ndarray) and not np.isfinite(pixels).all():
            raise GlyphgateError(
                "the pipeline's output holds NaN, which is no picture; in half precision, "
                "try dtype=bfloat16 or dtype.vae=float32"
            )
        return pixels
    raise GlyphgateError(f"the pipeline's result has none of {', '.join(_RESULT_FIELDS)}")


def _load(folder: Path, loading: Loading) -> Any:
    import torch
    from diffusers import DiffusionPipeline, ModelMixin
    from transformers import PreTrainedModel

    if isinstance(loading.dtype, dict):
        known = DiffusionPipeline.load_config(folder)
        for part in loading.dtype:
            if part != "default" and part not in known:
                raise GlyphgateError(f"dtype: the pipeline has no part {part}")
        names = {"default": "float32", **loading.dtype}
        dtype = {part: getattr(torch, name) for part, name in names.items()}
    else:
        dtype = getattr(torch, loading.dtype)
    chosen = loading.model_dump(include={"variant", "device_map"}, exclude_none=True)
    with _refusing_missing_tensors(ModelMixin), _refusing_missing_tensors(PreTrainedModel):
        return DiffusionPipeline.from_pretrained(
            folder, torch_dtype=dtype, use_safetensors=True, **chosen
        )


@contextmanager
def _refusing_missing_tensors(model_class: Any) -> Iterator[None]:
    """Make `model_class.from_pretrained` fail if the weights lack a tensor.

    diffusers and transformers both fill missing tensors at random, and a pipeline does not check.
    """
    from unittest.mock import patch

    load = model_class.from_pretrained.__func__

    def load_complete(cls: type, folder: str, *args: Any, **options: Any) -> Any:
        wants_info = options.pop("output_loading_info", False)
        model, info = load(cls, folder, *args, output_loading_info=True, **options)
        lacking = sorted(map(str, info["missing_keys"]))
        if lacking:
            raise GlyphgateError(
                f"the weights in {folder} lack tensors, which would be random: "
                f"{list_some(lacking, 3)}"
            )
        return (model, info) if wants_info else model

    with patch.object(model_class, "from_pretrained", classmethod(load_complete)):
        yield
