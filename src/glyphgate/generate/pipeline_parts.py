"""Load one part of a diffusers pipeline, and refuse weights that would load only in part."""

import inspect
import json
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from glyphgate import limits
from glyphgate.errors import GlyphgateError, describe_unknown, list_some, require
from glyphgate.files import read_text
from glyphgate.generate.pipeline_files import PipelineFiles
from glyphgate.generate.pipeline_options import Loading

# A file that holds these was quantised by another program. Its weights alone are wrong.
_SCALES = re.compile(r"(scale_weight|weight_scale(_inv|_2)?|comfy_quant|absmax|qweight)$")


def load_part(files: PipelineFiles, part: str) -> Any:
    """Load a part from the file or folder that replaces it, or else from the pipeline's own."""
    part_class = class_of(files, part)
    path = files.replacements.get(part) or files.own_part(part)
    if not is_network(part_class):
        return part_class.from_pretrained(path)
    loading = files.loading
    options = {"torch_dtype": loading.dtype_of(part)}
    if part in quantized_parts(files):
        options["quantization_config"] = _quantization_config(loading, part_class)
    if path.is_file():
        return _from_single_file(part_class, path, files.own_part(part, config_only=True), options)
    if (path / part).is_dir():  # another pipeline lends this part
        path /= part
    _check_class(path, part_class)
    if loading.variant and any(path.glob(f"*.{loading.variant}*")):
        options["variant"] = loading.variant
    return part_class.from_pretrained(path, use_safetensors=True, **options)


def _check_class(folder: Path, part_class: type) -> None:
    """Refuse the folder of another kind of network, such as an autoencoder's for a transformer."""
    config = folder / "config.json"
    if not config.is_file():
        raise GlyphgateError(f"{folder} has no config.json, and so holds no network")
    stored = json.loads(read_text(config, limits.SUITE_BYTES)).get("_class_name")
    if stored and stored not in (base.__name__ for base in part_class.__mro__):
        raise GlyphgateError(f"{folder} holds {stored}, and not {part_class.__name__}")


def class_of(files: PipelineFiles, part: str) -> Any:
    """Return a part's class. Only the classes of diffusers and transformers are ever loaded."""
    entry = files.index[part]
    library, name = entry[:2] if entry[1] else entry[2]["type_hint"]
    module = (
        library if library in ("diffusers", "transformers") else f"diffusers.pipelines.{library}"
    )
    try:
        return getattr(import_module(module), name)
    except (ImportError, AttributeError) as error:
        raise GlyphgateError(
            f"{part} is a {library}.{name}, which the installed diffusers and transformers lack"
        ) from error


def is_network(part_class: type) -> bool:
    import torch

    return issubclass(part_class, torch.nn.Module) or part_class.__name__.startswith("AutoModel")


def quantized_parts(files: PipelineFiles) -> list[str]:
    """Return the parts that `quantization_config` applies to."""
    quantization = files.loading.quantization_config
    if not quantization:
        return []
    networks = [part for part in files.index if is_network(class_of(files, part))]
    for part in quantization.components_to_quantize:
        if part not in networks:
            raise GlyphgateError(describe_unknown("network to quantise", part, networks))
    return quantization.components_to_quantize or networks


def _quantization_config(loading: Loading, part_class: type) -> Any:
    """Make the configuration for a part. diffusers and transformers each have their own classes."""
    assert loading.quantization_config
    backend = loading.quantization_config.quant_backend
    arguments = dict(loading.quantization_config.quant_kwargs)
    library = part_class.__module__.partition(".")[0]
    classes = import_module(f"{library}.quantizers.auto").AUTO_QUANTIZATION_CONFIG_MAPPING
    if backend not in classes:
        raise GlyphgateError(describe_unknown(f"quant_backend of {library}", backend, classes))
    if backend.startswith("bitsandbytes_"):  # both share one class, whose default is 8 bits
        arguments.setdefault(backend.replace("bitsandbytes", "load_in"), True)
    known = inspect.signature(classes[backend]).parameters.keys() - {"kwargs"}
    for name in arguments.keys() - known:  # the classes would ignore it
        unknown = describe_unknown(f"option of {backend} in {library}", name, known)
        raise GlyphgateError(f"for {part_class.__name__}, of components_to_quantize: {unknown}")
    return classes[backend](**arguments)


def _from_single_file(part_class: Any, file: Path, config: Path, options: dict[str, Any]) -> Any:
    """Load a network from one file, in the shape that the folder `config` describes."""
    from diffusers import GGUFQuantizationConfig
    from diffusers.loaders.single_file_model import SINGLE_FILE_LOADABLE_CLASSES

    if not any(base.__name__ in SINGLE_FILE_LOADABLE_CLASSES for base in part_class.__mro__):
        raise GlyphgateError(
            f"diffusers loads no {part_class.__name__} from one file, as {file} is; give a folder"
        )
    if file.suffix == ".gguf":
        require("diffusers", "gguf")
        if "quantization_config" in options:
            raise GlyphgateError(
                f"{file} is quantised already; leave its part out of components_to_quantize"
            )
        options["quantization_config"] = GGUFQuantizationConfig(options["torch_dtype"])
    elif "quantization_config" not in options:
        _check_is_not_quantized(file)
    with _unused_tensors() as unused:
        try:
            network = part_class.from_single_file(str(file), config=str(config), **options)
        except NotImplementedError as error:  # a tensor that the file lacks has no data to move
            if "meta tensor" not in str(error):
                raise
            reason = f"the weights in {file} lack tensors of this pipeline"
            if file.suffix != ".gguf" and "quantization_config" in options:
                reason += ", or this quant_backend cannot load a single file; try a folder"
            raise GlyphgateError(reason) from error
        except KeyError as error:
            raise GlyphgateError(f"the weights in {file} lack tensors: {error}") from error
    _check_complete(file, [name for name, tensor in network.named_parameters() if tensor.is_meta])
    if unused:
        raise GlyphgateError(
            f"{file} is for another pipeline: this one has no place for {list_some(unused, 3)}"
        )
    return network


def _check_is_not_quantized(file: Path) -> None:
    from safetensors import safe_open

    with safe_open(file, "pt") as stored:
        scales = list(filter(_SCALES.search, stored.keys()))
    if scales:
        raise GlyphgateError(
            f"{file} has quantised weights, and diffusers would drop their scales, such as "
            f"{scales[0]}; name the file's quant_backend in quantization_config"
        )


@contextmanager
def _unused_tensors() -> Iterator[list[str]]:
    """Collect the weights of a single file that go unused. diffusers only logs their names."""
    names: list[str] = []

    def collect(record: logging.LogRecord) -> bool:
        if "were not used" in record.getMessage():
            names.extend(re.findall(r"[\w.]+\.weight\b", record.getMessage()))
        return True

    logger = logging.getLogger("diffusers.loaders.single_file_model")
    level = logger.level
    logger.setLevel(logging.WARNING)
    logger.addFilter(collect)
    try:
        yield names
    finally:
        logger.removeFilter(collect)
        logger.setLevel(level)


def check_finite(pixels: Any) -> None:
    if isinstance(pixels, np.ndarray) and not np.isfinite(pixels).all():
        raise GlyphgateError(
            "the model's output holds NaN, which is no picture; in half precision, try "
            "dtype=bfloat16 or dtype.vae=float32"
        )


def _check_complete(where: object, lacking: list[str]) -> None:
    if lacking:
        raise GlyphgateError(
            f"the weights in {where} lack tensors, which would be random: {list_some(lacking, 3)}"
        )


@contextmanager
def refusing_missing_tensors(model_class: Any) -> Iterator[None]:
    """Make `model_class.from_pretrained` fail if the weights lack a tensor.

    diffusers and transformers both fill missing tensors at random, and a pipeline does not check.
    """
    from unittest.mock import patch

    load = model_class.from_pretrained.__func__

    def load_complete(cls: type, folder: str, *args: Any, **options: Any) -> Any:
        wants_info = options.pop("output_loading_info", False)
        model, info = load(cls, folder, *args, output_loading_info=True, **options)
        _check_complete(folder, sorted(map(str, info["missing_keys"])))
        return (model, info) if wants_info else model

    with patch.object(model_class, "from_pretrained", classmethod(load_complete)):
        yield
