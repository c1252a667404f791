"""A diffusers image or video pipeline as the generator."""

import inspect
from pathlib import Path
from typing import Any

from glyphgate.devices import check_device, torch_device, why_not_torch
from glyphgate.errors import GlyphgateError, require
from glyphgate.files import content_digest
from glyphgate.generate.request import Request
from glyphgate.suite.settings import Settings


def folder_of(name: str) -> Path:
    require("diffusers", "diffusers", "torch")
    if Path(name).is_dir():
        return Path(name)
    from diffusers import DiffusionPipeline

    return Path(DiffusionPipeline.download(name, use_safetensors=True))


def fingerprint(name: str) -> str:
    """A folder is known by its bytes, and a model on the hub by its commit."""
    folder = folder_of(name)
    return content_digest(folder) if Path(name).is_dir() else f"{name}@{folder.name}"


class Pipeline:
    """A loaded pipeline."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        import torch
        from diffusers import DiffusionPipeline

        device = torch_device(settings.device)
        check_device(settings.device, device, "the pipeline", why_not_torch())
        dtype = getattr(torch, settings.generator_options.get("dtype", "float32"))
        self._pipeline: Any = DiffusionPipeline.from_pretrained(
            folder, torch_dtype=dtype, use_safetensors=True
        ).to(device)
        self._pipeline.set_progress_bar_config(disable=True)
        self._takes = inspect.signature(self._pipeline.__call__).parameters
        if unknown := set(settings.generator_options) - {"dtype", *self._takes}:
            raise GlyphgateError(f"the pipeline takes no {', '.join(sorted(unknown))}")

    def __call__(self, request: Request) -> Any:
        import torch

        if request.frames > 1 and "num_frames" not in self._takes:
            raise GlyphgateError("this pipeline makes images, not clips; set --length 1")
        offered = {
            "prompt": request.prompt,
            "width": request.size[0],
            "height": request.size[1],
            "num_frames": request.frames,
            "output_type": "pil",
            # Noise drawn on the CPU is the same on every GPU.
            "generator": torch.Generator("cpu").manual_seed(request.seed),
            **request.options,
        }
        result = self._pipeline(**{k: v for k, v in offered.items() if k in self._takes})
        if any(getattr(result, "nsfw_content_detected", None) or ()):
            raise GlyphgateError("the pipeline's safety checker blacked the image out")
        return (result.frames if hasattr(result, "frames") else result.images)[0]
