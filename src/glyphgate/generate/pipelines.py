"""A diffusers image or video pipeline as the generator."""

import inspect
import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from glyphgate.devices import check_device, choose_device, idle_gpu, torch_device, why_not_torch
from glyphgate.errors import GlyphgateError, RefusedError, invalid, require, some
from glyphgate.files import content_digest
from glyphgate.generate.loras import add_loras, lora_file
from glyphgate.generate.media import Made
from glyphgate.generate.prompt_watch import REWRITTEN, PromptWatch
from glyphgate.generate.request import Request
from glyphgate.options.types import Names

_VERSION = 2  # raise it when the same weights and options may give other outputs than before
_FRAMES = ("num_frames", "frames", "video_length")  # what pipelines call a clip's length
_RESULTS = ("frames", "images", "image", "video", "videos")
_FLAGS = ("nsfw_content_detected", "nsfw_detected", "watermark_detected")
_REWRITING = ("use_pe", "enable_prompt_rewrite")

_Dtype = Literal["float32", "float16", "bfloat16", "float64", "float", "half"]


class Loading(BaseModel):
    """The `generator_options` that say how to load. All others go to the pipeline's call."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)

    dtype: _Dtype | dict[str, _Dtype] = "float32"  # or by part, with `default` for the rest
    variant: str | None = None
    revision: str | None = None
    offload: Literal["model", "sequential"] | None = None
    device_map: str | None = None
    lora: Names = []
    lora_2: Names = []
    lora_scale: Annotated[
        list[float], BeforeValidator(lambda v: v if isinstance(v, list) else [v])
    ] = [1.0]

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
        """On a command line, a part's type is written as `dtype.vae=float32`."""
        rest = {key: value for key, value in options.items() if not key.startswith("dtype.")}
        if parts := {k.removeprefix("dtype."): v for k, v in options.items() if k not in rest}:
            whole = rest.get("dtype", {})
            rest["dtype"] = (whole if isinstance(whole, dict) else {"default": whole}) | parts
        try:
            return cls.model_validate(rest)
        except ValidationError as error:
            raise GlyphgateError(f"generator_options: {invalid(error)}") from error

    def folder(self, name: str) -> Path:
        require("diffusers", "diffusers", "torch", *["peft"] * bool(self.lora))
        if Path(name).is_dir():
            if self.revision:
                raise GlyphgateError(f"{name} is a folder, and so has no revision")
            return Path(name)
        from diffusers import DiffusionPipeline

        chosen = {"variant": self.variant, "revision": self.revision}
        return Path(DiffusionPipeline.download(name, use_safetensors=True, **chosen))

    def fingerprint(self, name: str) -> object:
        """A folder is known by its bytes, and a model on the hub by its commit."""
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
            self._remarks.append(idle_gpu("the pipeline ran", why))
        self._pipeline = pipeline = _load(loading.folder(name), loading)
        add_loras(pipeline, loading.lora, loading.lora_2, loading.lora_scale)
        if loading.offload and device != "cpu":
            getattr(pipeline, f"enable_{loading.offload}_cpu_offload")(device=device)
        elif not loading.device_map:
            pipeline.to(device)
        pipeline.set_progress_bar_config(disable=True)
        self._takes = inspect.signature(pipeline.__call__).parameters
        if unknown := set(self._options) - set(self._takes):
            raise GlyphgateError(f"the pipeline takes no {', '.join(sorted(unknown))}")
        # Qwen-Image asks for guidance by default, but drops it unless it has a negative prompt.
        guidance = self._takes.get("true_cfg_scale")
        if guidance and (self._options.get(guidance.name, guidance.default) or 1) > 1:
            negative = self._takes.get("negative_prompt")
            if negative and negative.default is None:
                self._options.setdefault(negative.name, " ")
        parts = pipeline.components.items()
        self._watch = PromptWatch(
            p for name, p in parts if name.startswith("tokenizer") and p is not None
        )

    def __call__(self, request: Request) -> Made:
        import torch

        if request.frames > 1 and not self._takes.keys() & set(_FRAMES):
            raise GlyphgateError("this pipeline makes images, not clips; set --length 1")
        offered = {
            "prompt": request.prompt,
            "width": request.size[0],
            "height": request.size[1],
            **dict.fromkeys(_FRAMES, request.frames),
            # Noise drawn on the CPU is the same on every GPU.
            "generator": torch.Generator("cpu").manual_seed(request.seed),
            **self._options,
            "output_type": "np",  # in a PIL image, NaN would have become black
        }
        for seed in (random.seed, np.random.seed, torch.manual_seed):  # some draw from these too
            seed(request.seed)
        result = self._pipeline(**{k: v for k, v in offered.items() if k in self._takes})
        remarks = [*self._remarks, *self._watch.remarks(request.prompt)]
        if any(
            offered.get(n, self._takes[n].default) is True for n in _REWRITING if n in self._takes
        ):
            remarks = list(dict.fromkeys([*remarks, REWRITTEN]))
        if any(np.any(getattr(result, flag, None)) for flag in _FLAGS):
            raise RefusedError("the pipeline's safety checker blacked the image out")
        for name in _RESULTS:
            if (found := getattr(result, name, None)) is not None:
                if isinstance(found, np.ndarray) and not np.isfinite(found).all():
                    raise GlyphgateError(
                        "the pipeline's output holds NaN, which is no picture; in half precision, "
                        "try dtype=bfloat16 or dtype.vae=float32"
                    )
                return Made(found, remarks)  # a batch of one, which flattens to its frames
        raise GlyphgateError(f"the pipeline's result has none of {', '.join(_RESULTS)}")


def _load(folder: Path, loading: Loading) -> Any:
    import torch
    from diffusers import DiffusionPipeline, ModelMixin
    from transformers import PreTrainedModel

    if isinstance(loading.dtype, dict):
        known = DiffusionPipeline.load_config(folder)
        if foreign := [part for part in loading.dtype if part not in ("default", *known)]:
            raise GlyphgateError(f"dtype: the pipeline has no part {foreign[0]}")
        dtype = {k: getattr(torch, v) for k, v in {"default": "float32", **loading.dtype}.items()}
    else:
        dtype = getattr(torch, loading.dtype)
    chosen = loading.model_dump(include={"variant", "device_map"}, exclude_none=True)
    with _refusing_missing_tensors(ModelMixin), _refusing_missing_tensors(PreTrainedModel):
        return DiffusionPipeline.from_pretrained(
            folder, torch_dtype=dtype, use_safetensors=True, **chosen
        )


@contextmanager
def _refusing_missing_tensors(kind: Any) -> Iterator[None]:
    """Both libraries fill the tensors that a file lacks at random, and a pipeline does not ask."""
    from unittest.mock import patch

    load = kind.from_pretrained.__func__

    def load_whole(cls: type, folder: str, *more: Any, **options: Any) -> Any:
        asked = options.pop("output_loading_info", False)
        model, found = load(cls, folder, *more, output_loading_info=True, **options)
        if lacking := sorted(map(str, found["missing_keys"])):
            raise GlyphgateError(
                f"the weights in {folder} lack tensors, which would be random: {some(lacking, 3)}"
            )
        return (model, found) if asked else model

    with patch.object(kind, "from_pretrained", classmethod(load_whole)):
        yield
