"""Find the network and the weights for each family of metrics. Nothing here imports torch."""

import json
from dataclasses import dataclass
from pathlib import Path

from glyphgate.cache import Cache
from glyphgate.errors import GlyphgateError, require
from glyphgate.networks import weights
from glyphgate.options.validation import ModelSettings

CLIP = "timm/vit_base_patch32_clip_224.openai"
DINO = "facebook/dinov2-small"
TORCHVISION_INCEPTION = "timm/inception_v3.tv_in1k"
CLEAN_INCEPTION = (
    "https://github.com/mseitzer/pytorch-fid/releases/download/fid_weights/"
    "pt_inception-2015-12-05-6726825d.pth"
)
OPENAI_CLIP = "ViT-B-32-quickgelu"
OPEN_CLIP = "open_clip"
_OPEN_CLIP_FILE = "open_clip_model.safetensors"
# A .pth file is a pickle. Only these published ones, known by their SHA-256, are ever opened.
_PUBLISHED = {"inception-clean": "6726825d", "inception-torchvision": "0cc3c7bd"}
_MODULES = {"clip": "open_clip", "fid": "cleanfid", "dino": "transformers"}


@dataclass(frozen=True)
class Model:
    """A network's weights on disk."""

    architecture: str
    file: Path  # or a folder
    sha256: str
    precision: str

    @property
    def signature(self) -> dict[str, str]:
        return {
            "model": self.architecture,
            "weights": self.sha256[:12],
            "precision": self.precision,
        }


def find_model(family: str, settings: ModelSettings, cache: Cache) -> Model:
    """Find the weights for `clip`, `fid` or `dino`, or raise an error that says how to get them."""
    require("embeddings", "torch", "torchvision", _MODULES[family])
    try:
        architecture, file = _locate(family, settings, cache)
    except GlyphgateError as error:
        raise GlyphgateError(f"{error}; give a local copy with --{family}-weights") from error
    if file.is_dir():
        return Model(architecture, file, weights.fingerprint(file, cache), settings.precision)
    checksum = cache.sha256(file)
    if file.suffix != ".safetensors" and not checksum.startswith(_PUBLISHED.get(architecture, "-")):
        raise GlyphgateError(
            f"{file} could be a pickle, which can run code; use a .safetensors file"
        )
    return Model(architecture, file, checksum, settings.precision)


def _locate(family: str, settings: ModelSettings, cache: Cache) -> tuple[str, Path]:
    if family == "clip":
        return _locate_clip(settings.clip_weights or CLIP)
    if family == "dino":
        file = weights.from_hub(settings.dino_weights or DINO, "model.safetensors")
        if not file.with_name("config.json").exists():
            weights.from_hub(settings.dino_weights or DINO, "config.json")
        return "dinov2", file
    architecture = f"inception-{settings.fid_variant}"
    if settings.fid_weights or settings.fid_variant == "torchvision":
        name = settings.fid_weights or TORCHVISION_INCEPTION
        return architecture, weights.from_hub(name, "model.safetensors")
    checksum = _PUBLISHED[architecture]
    file = weights.from_url(CLEAN_INCEPTION, checksum, cache.downloads, settings.timeout)
    return architecture, file


def _locate_clip(name: str) -> tuple[str, Path]:
    """Return the architecture and the path of a CLIP model.

    A bare file of weights is taken to have OpenAI's architecture. A folder or a repository has a
    configuration file that states its architecture.
    """
    if name == CLIP or Path(name).is_file() or Path(name).suffix == ".safetensors":
        return OPENAI_CLIP, weights.from_hub(name, _OPEN_CLIP_FILE)
    folder = weights.snapshot(_repository(name))
    config = folder / "open_clip_config.json"
    file = folder / _OPEN_CLIP_FILE
    try:
        if not file.exists():
            return str(json.loads((folder / "config.json").read_bytes())["model_type"]), folder
        if not config.exists():
            return OPENAI_CLIP, file
        model_config = json.loads(config.read_bytes())["model_cfg"]
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise GlyphgateError(f"{name} holds no open_clip or transformers model") from error
    vision = model_config.get("vision_cfg", {})
    patch_and_width = vision.get("patch_size"), vision.get("width")
    if model_config.get("quick_gelu") and patch_and_width == (32, 768):
        return OPENAI_CLIP, file
    return OPEN_CLIP, folder


def _repository(name: str) -> str:
    """Translate an open_clip name, such as `ViT-L-14:openai`, to its repository on the hub."""
    name = name.removeprefix("hf-hub:")
    architecture, _, tag = name.partition(":")
    if not tag or Path(name).exists():
        return name
    import open_clip

    repository = open_clip.get_pretrained_cfg(architecture, tag).get("hf_hub")
    if not repository:
        raise GlyphgateError(f"open_clip lists no weights {tag} for {architecture} on the hub")
    return str(repository).strip("/")
