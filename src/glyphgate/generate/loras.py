"""Find LoRA files, and load them into a pipeline.

A LoRA that would load only in part is refused. diffusers itself only warns about that.
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from glyphgate.errors import GlyphgateError, list_some
from glyphgate.networks import weights

_SECOND = "transformer_2"  # Wan 2.2 has one transformer for the early steps and one for the late
_UP_MATRIX = re.compile(r"lora_(embedding_)?B\b(?!.*\bbias$)|[._]up\.weight$")
_UNSUPPORTED = re.compile(r"dora_scale$|norm\w*\.diff(_b)?$|\.diff_m$")


def lora_file(name: str) -> Path:
    """Return the path of a LoRA, and download it if it is on the hub.

    `name` is a file, a folder or repository that holds one such file, or `OWNER/REPOSITORY/FILE`.
    """
    path = Path(name)
    if path.is_file() or path.suffix == ".safetensors":
        files = [weights.file_named(name)]
    else:
        files = sorted(weights.snapshot(name).glob("*.safetensors"))
    if len(files) != 1 or files[0].suffix != ".safetensors":
        raise GlyphgateError(f"the LoRA {name} must be one .safetensors file")
    return files[0]


def add_loras(
    pipeline: Any, first: Sequence[str], second: Sequence[str], scales: list[float]
) -> None:
    """Load the LoRAs in `first` into a pipeline, and set their scales.

    If the pipeline has a second transformer, that gets the LoRAs in `second`, or else `first` too.
    """
    has_second = getattr(pipeline, _SECOND, None) is not None
    if second and not has_second:
        raise GlyphgateError("lora_2 is for a second transformer, and this pipeline has none")
    adapters = [f"lora{number}" for number in range(len(first))]
    for adapter, first_name, second_name in zip(adapters, first, second or first, strict=True):
        if not has_second or pipeline.transformer is not None:
            _add(pipeline, lora_file(first_name), adapter, into_second=False)
        if has_second:
            _add(pipeline, lora_file(second_name), adapter, into_second=True)
    if adapters:
        scales = scales * (len(adapters) // len(scales))  # the default scale serves for all
        pipeline.set_adapters(adapters, scales)
        if has_second:  # the pipeline may pass the scales on to its first transformer alone
            getattr(pipeline, _SECOND).set_adapters(adapters, scales)


def _add(pipeline: Any, file: Path, adapter: str, into_second: bool) -> None:
    """Load one LoRA under the name `adapter`, and check that all of it arrived."""
    where = {"load_into_transformer_2": True} if into_second else {}
    pipeline.load_lora_weights(file.parent, weight_name=file.name, adapter_name=adapter, **where)
    loaded = []
    for name, component in pipeline.components.items():
        if hasattr(component, "named_parameters") and (name == _SECOND) == into_second:
            for key, tensor in component.named_parameters():
                if adapter in key.split("."):
                    loaded.append((key, tensor))
    if not loaded:
        raise GlyphgateError(f"the LoRA {file} fits no layer of this pipeline")
    lacking = [key for key, tensor in loaded if tensor.is_meta]
    if lacking:
        raise GlyphgateError(f"the LoRA {file} lacks tensors: {list_some(lacking, 3)}")
    stored = pipeline.lora_state_dict(file.parent, weight_name=file.name)
    tensors = stored[0] if isinstance(stored, tuple) else stored
    fitting = _count_changed_layers(loaded)
    total = _count_changed_layers(tensors.items())
    if fitting < total:
        raise GlyphgateError(
            f"the LoRA {file} fits this pipeline only in part: {fitting} of its {total} layers. "
            "It was made for another model, or is in a form that diffusers does not load"
        )
    dropped = _unsupported_tensors(file)
    if dropped:
        raise GlyphgateError(
            f"the LoRA {file} would be loaded only in part, since diffusers drops "
            f"{list_some(dropped, 3)}; merge it into the model, or remove those tensors"
        )


def _unsupported_tensors(file: Path) -> list[str]:
    """Return the names of the tensors that diffusers would drop, unless they are all zeros."""
    from safetensors import safe_open

    with safe_open(file, "pt") as stored:
        names = filter(_UNSUPPORTED.search, stored.keys())
        return [name for name in names if stored.get_tensor(name).any()]


def _count_changed_layers(tensors: Iterable[tuple[str, Any]]) -> int:
    """Count the layers that a LoRA changes. A layer without weights has an up matrix of zeros."""
    up_matrices = (tensor for key, tensor in tensors if _UP_MATRIX.search(key))
    return sum(not tensor.is_meta and bool(tensor.any()) for tensor in up_matrices)
