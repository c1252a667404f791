"""Use a diffusers image or video pipeline as the generator."""

import inspect
import random
from collections.abc import Mapping
from typing import Any

import numpy as np
from PIL import Image

from glyphgate.devices import (
    check_device,
    choose_device,
    idle_gpu_remark,
    torch_device,
    why_not_torch,
)
from glyphgate.errors import GlyphgateError, RefusedError
from glyphgate.generate.autoencoder import Autoencoder
from glyphgate.generate.loras import add_loras
from glyphgate.generate.media import SOURCE_SIZE, Made
from glyphgate.generate.pipeline_files import PipelineFiles
from glyphgate.generate.pipeline_options import Loading
from glyphgate.generate.pipeline_parts import (
    check_finite,
    load_part,
    quantized_parts,
    refusing_missing_tensors,
)
from glyphgate.generate.prompt_watch import REWRITTEN, PromptWatch
from glyphgate.generate.request import Generator, Request

# Pipelines have different names for the same things.
_LENGTH_PARAMETERS = ("num_frames", "frames", "video_length")
_REWRITE_PARAMETERS = ("use_pe", "enable_prompt_rewrite", "caption_upsample_temperature")
_RESULT_FIELDS = ("videos", "frames", "images", "video", "image")
_SIZE_STEP = 32
_SAFETY_FLAGS = ("nsfw_content_detected", "nsfw_detected", "watermark_detected")


def load_generator(
    name: str, loading: Loading, asked_device: str, for_sources: bool = False
) -> Generator:
    """Load a pipeline or an autoencoder. `for_sources` says that each sample has a source."""
    device = torch_device(asked_device)
    remarks = []
    if device == "cpu" and choose_device(asked_device) != "cpu":
        why = why_not_torch(asked_device)
        check_device(asked_device, device, "the pipeline", why)
        remarks.append(idle_gpu_remark("the pipeline ran", why))
    files = PipelineFiles(name, loading)
    if not files.is_autoencoder:
        return Pipeline(files, device, remarks, for_sources)
    if not for_sources:
        raise GlyphgateError("an autoencoder needs sources; add --protocol preserve")
    return Autoencoder(files, device, remarks)


class Pipeline:
    """A loaded pipeline. `remarks` are added to each of its outputs."""

    def __init__(
        self, files: PipelineFiles, device: str, remarks: list[str], for_sources: bool
    ) -> None:
        loading = files.loading
        self._options = dict(loading.model_extra or {})
        self._remarks = remarks
        pipeline = _load(files)
        if for_sources:
            pipeline = _taking_sources(pipeline)
        self._pipeline = pipeline
        add_loras(pipeline, loading.lora, loading.lora_2, loading.lora_scale)
        if loading.offload and device != "cpu":
            getattr(pipeline, f"enable_{loading.offload}_cpu_offload")(device=device)
        elif not loading.device_map:
            pipeline.to(device)
        pipeline.set_progress_bar_config(disable=True)
        self._parameters = _parameters_of(pipeline)
        unknown = set(self._options) - set(self._parameters)
        if unknown:
            raise GlyphgateError(f"the pipeline takes no {', '.join(sorted(unknown))}")
        # Qwen-Image asks for guidance by default, but drops it unless it has a negative prompt.
        has_guidance = (self._value("true_cfg_scale") or 1) > 1
        if has_guidance and self._parameters.get("negative_prompt", "") is None:
            self._options.setdefault("negative_prompt", " ")
        self._watch = PromptWatch(pipeline, self._value("max_sequence_length"))

    def _value(self, name: str) -> Any:
        """Return what a parameter of the pipeline's call is set to, or None if there is none."""
        return self._options.get(name, self._parameters.get(name))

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
            **self._source_arguments(request),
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
        if any(map(self._value, _REWRITE_PARAMETERS)) and REWRITTEN not in remarks:
            remarks.append(REWRITTEN)
        if (
            request.source
            and "width" not in self._parameters
            and request.size != request.source_size
        ):
            remarks.append(SOURCE_SIZE)
        return Made(_pixels_of(result), remarks)

    def _source_arguments(self, request: Request) -> dict[str, Any]:
        if not request.source:
            return {}
        frames = [Image.fromarray(frame) for frame in request.source_frames()]
        name = "video" if len(frames) > 1 else "image"
        if name not in self._parameters:
            raise GlyphgateError(f"the pipeline takes no {name}, and so cannot be given the source")
        arguments: dict[str, Any] = {name: frames if len(frames) > 1 else frames[0]}
        if request.size == request.source_size:  # a source may have any size, but an output may not
            width, height = (max(1, round(side / _SIZE_STEP)) * _SIZE_STEP for side in request.size)
            arguments |= {"width": width, "height": height}
        return arguments


def _taking_sources(pipeline: Any) -> Any:
    """Return a pipeline that starts from a picture or a clip, with the same parts."""
    from diffusers import AutoPipelineForImage2Image

    if _parameters_of(pipeline).keys() & {"image", "video"}:
        return pipeline
    try:
        return AutoPipelineForImage2Image.from_pipe(pipeline)
    except ValueError as error:
        name = type(pipeline).__name__
        raise GlyphgateError(f"{name} takes no image, and so cannot be given sources") from error


def _parameters_of(pipeline: Any) -> Mapping[str, Any]:
    """Return the default of each parameter that a pipeline's call takes."""
    if hasattr(type(pipeline), "default_call_parameters"):  # it is modular
        return dict(pipeline.default_call_parameters)
    parameters = inspect.signature(pipeline.__call__).parameters.values()
    return {one.name: None if one.default is one.empty else one.default for one in parameters}


def _pixels_of(result: Any) -> Any:
    """Return the pixels in a pipeline's result: a batch of one, which flattens to its frames."""
    # A modular pipeline returns its whole state, in which the earlier steps' values are too.
    fields = result.values if isinstance(getattr(result, "values", None), dict) else vars(result)
    if any(np.any(fields.get(flag)) for flag in _SAFETY_FLAGS):
        raise RefusedError("the pipeline's safety checker blacked the image out")
    for name in _RESULT_FIELDS:
        pixels = fields.get(name)
        if pixels is None:
            continue
        check_finite(pixels)
        return pixels
    raise GlyphgateError(f"the pipeline's result has none of {', '.join(_RESULT_FIELDS)}")


def _load(files: PipelineFiles) -> Any:
    from diffusers import ModelMixin
    from transformers import PreTrainedModel

    dtypes = files.loading.dtype
    for part in dtypes if isinstance(dtypes, dict) else ():
        if part != "default" and part not in files.index:
            raise GlyphgateError(f"dtype: the pipeline has no part {part}")
    with refusing_missing_tensors(ModelMixin), refusing_missing_tensors(PreTrainedModel):
        return _load_modular(files) if files.is_modular else _load_standard(files)


def _load_standard(files: PipelineFiles) -> Any:
    from diffusers import DiffusionPipeline

    loading = files.loading
    special = dict.fromkeys([*files.replacements, *quantized_parts(files)])
    return DiffusionPipeline.from_pretrained(
        files.folder,
        torch_dtype={part: loading.dtype_of(part) for part in ("default", *files.index)},
        use_safetensors=True,
        **loading.model_dump(include={"variant", "device_map"}, exclude_none=True),
        **{part: load_part(files, part) for part in special},
    )


def _load_modular(files: PipelineFiles) -> Any:
    """Load the parts one by one, because `load_components` only warns of one that fails."""
    from diffusers import ModularPipeline

    if files.loading.offload or files.loading.device_map:
        raise GlyphgateError("a modular pipeline takes neither offload nor device_map")
    pipeline = ModularPipeline.from_pretrained(str(files.folder), trust_remote_code=False)
    parts = [part for part in files.index if part in pipeline.pretrained_component_names]
    pipeline.update_components(**{part: load_part(files, part) for part in parts})
    return pipeline
