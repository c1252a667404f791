"""Build each embedding network, with the preprocessing that was used for its published numbers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from safetensors.torch import load_file
from torchvision import models, transforms

from glyphgate.embed.weights import OPEN_CLIP, OPENAI_CLIP
from glyphgate.errors import GlyphgateError
from glyphgate.outputs.images import Pixels

_IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # mean and standard deviation
_BICUBIC = transforms.InterpolationMode.BICUBIC
CONTEXT = 77  # the number of tokens that CLIP takes


@dataclass(frozen=True)
class Network:
    """A torch module, with functions that prepare one frame and embed a batch of prepared ones."""

    module: Any
    prepare: Callable[[Pixels], Any]
    embed: Callable[[Any], Any]
    # `tokens(text, keep_end)` returns the text's tokens, and whether they had to be truncated.
    # With `keep_end`, a truncated text keeps its end token.
    tokens: Callable[[str, bool], tuple[list[int], bool]] | None = None
    embed_text: Callable[[Any], Any] | None = None


def build(architecture: str, file: Path) -> Network:
    """Build a network, and load its weights from `file`, which may be a folder."""
    if architecture == "dinov2":
        return _dino(file)
    if file.is_dir():
        return _open_clip(file) if architecture == OPEN_CLIP else _transformers_clip(file)
    state = (
        load_file(file)
        if file.suffix == ".safetensors"
        else torch.load(file, map_location="cpu", weights_only=True)
    )
    if architecture == OPENAI_CLIP:
        return _clip(state)
    state = {name: tensor for name, tensor in state.items() if not name.startswith("AuxLogits")}
    return _inception(state, clean=architecture == "inception-clean")


def _resize_and_crop(resize: Any, side: int, statistics: Any) -> Callable[[Pixels], Any]:
    # ToTensor is avoided because it follows the caller's default type.
    floats = [transforms.PILToTensor(), transforms.ConvertImageDtype(torch.float32)]
    steps = [resize, transforms.CenterCrop(side), *floats]
    prepare: Callable[[Pixels], Any] = transforms.Compose(
        [Image.fromarray, *steps, transforms.Normalize(*statistics)]
    )
    return prepare


def _clip(state: dict[str, Any]) -> Network:
    import open_clip

    module = open_clip.CLIP(**open_clip.get_model_config(OPENAI_CLIP))
    module.load_state_dict(state)
    statistics = open_clip.OPENAI_DATASET_MEAN, open_clip.OPENAI_DATASET_STD
    prepare = _resize_and_crop(transforms.Resize(224, _BICUBIC), 224, statistics)
    tokens = partial(clip_tokens, open_clip.get_tokenizer(OPENAI_CLIP))
    return Network(module, prepare, module.encode_image, tokens, module.encode_text)


def _open_clip(folder: Path) -> Network:
    import open_clip

    name = f"local-dir:{folder}"
    module, _, transform = open_clip.create_model_and_transforms(name)
    tokenizer = open_clip.get_tokenizer(name)

    def tokens(text: str, keep_end: bool) -> tuple[list[int], bool]:
        ids = tokenizer([text])[0].tolist()
        # The text was truncated if a longer context gives other tokens.
        longer = tokenizer([text], context_length=len(ids) + 1)[0].tolist()
        truncated = longer[:-1] != ids
        if truncated and not keep_end:
            return longer[:-1], True
        return ids, truncated

    def prepare(pixels: Pixels) -> Any:
        return transform(Image.fromarray(pixels)).float()

    return Network(module, prepare, module.encode_image, tokens, module.encode_text)


def _transformers_clip(folder: Path) -> Network:
    import transformers

    from glyphgate.networks.pretrained import load_complete

    module = load_complete(transformers.AutoModel, folder, dtype=torch.float32)
    if not (hasattr(module, "get_text_features") and hasattr(module, "get_image_features")):
        raise GlyphgateError(f"{type(module).__name__} does not embed both images and texts")
    processor = transformers.AutoProcessor.from_pretrained(folder)
    length = min(module.config.text_config.max_position_embeddings, 512)
    # SigLIP takes its embedding from the last position, and was trained on padded texts.
    padding = "max_length" if "siglip" in module.config.model_type else False

    def tokens(text: str, keep_end: bool) -> tuple[list[int], bool]:
        ids = processor.tokenizer(
            text, padding=padding, max_length=length, verbose=False, truncation=False
        ).input_ids
        if len(ids) <= length:
            return ids, False
        last = ids[-1] if keep_end else ids[length - 1]
        return [*ids[: length - 1], last], True

    def prepare(pixels: Pixels) -> Any:
        processed = processor.image_processor(Image.fromarray(pixels), return_tensors="pt")
        return processed.pixel_values[0]

    embed_images = partial(_pooled_features, module.get_image_features)
    embed_text = partial(_pooled_features, module.get_text_features)
    return Network(module, prepare, embed_images, tokens, embed_text)


def _pooled_features(get_features: Callable[[Any], Any], batch: Any) -> Any:
    """Return the features as a tensor. From release 5 on, transformers wraps them in an object."""
    features = get_features(batch)
    return getattr(features, "pooler_output", features)


def clip_tokens(tokenizer: Any, text: str, keep_end: bool) -> tuple[list[int], bool]:
    """Return CLIP's tokens for a text, and whether they had to be truncated."""
    tokens = [tokenizer.sot_token_id, *tokenizer.encode(text), tokenizer.eot_token_id]
    if len(tokens) <= CONTEXT:
        return tokens + [0] * (CONTEXT - len(tokens)), False
    last = tokens[-1] if keep_end else tokens[CONTEXT - 1]
    return [*tokens[: CONTEXT - 1], last], True


def _dino(file: Path) -> Network:
    from transformers import Dinov2Config, Dinov2Model

    from glyphgate.networks.pretrained import load_complete

    config = Dinov2Config.from_json_file(file.with_name("config.json"))
    state = load_file(file)
    module = load_complete(Dinov2Model, None, config=config, state_dict=state, dtype=torch.float32)
    prepare = _resize_and_crop(transforms.Resize(256, _BICUBIC), 224, _IMAGENET)
    return Network(module, prepare, lambda batch: module(batch).pooler_output)


def inception_module(clean: bool) -> Any:
    """Build Inception v3 without weights. With `clean`, it is the variant that defines FID."""
    # torchvision's ImageNet weights expect `transform_input`.
    module = models.Inception3(
        1008 if clean else 1000, aux_logits=False, transform_input=not clean, init_weights=False
    )
    if clean:  # the blocks in which TensorFlow's 2015 network pools differently
        from cleanfid import inception_pytorch as blocks

        for name, width, pool in (("5b", 192, 32), ("5c", 256, 64), ("5d", 288, 64)):
            setattr(module, f"Mixed_{name}", blocks.FIDInceptionA(width, pool))
        for name, width in (("6b", 128), ("6c", 160), ("6d", 160), ("6e", 192)):
            setattr(module, f"Mixed_{name}", blocks.FIDInceptionC(768, width))
        module.Mixed_7b = blocks.FIDInceptionE_1(1280)
        module.Mixed_7c = blocks.FIDInceptionE_2(2048)
    return module


def _inception(state: dict[str, Any], clean: bool) -> Network:
    module = inception_module(clean)
    module.load_state_dict(state)
    module.fc = torch.nn.Identity()
    if not clean:
        return Network(module, _resize_and_crop(transforms.Resize(299), 299, _IMAGENET), module)
    from cleanfid.resize import build_resizer

    resize = build_resizer("clean")

    def prepare(pixels: Pixels) -> Any:
        return (torch.from_numpy(resize(pixels)).permute(2, 0, 1) - 128) / 128

    return Network(module, prepare, module)
