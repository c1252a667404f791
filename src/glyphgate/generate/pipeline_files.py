"""Find the files of a diffusers pipeline or autoencoder, and identify its weights."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from glyphgate import limits
from glyphgate.errors import GlyphgateError, describe_unknown, require
from glyphgate.files import content_digest, read_text
from glyphgate.generate.loras import lora_file
from glyphgate.generate.pipeline_options import Loading
from glyphgate.networks import weights

_VERSION = 2  # raise it when the same weights and options may give other outputs than before
AUTOENCODER = "vae"
_CONFIG = "config.json"
_INDEX = "model_index.json"
_MODULAR_INDEX = "modular_model_index.json"
_SINGLE_FILES = (".safetensors", ".gguf")
_PICKLES = (".ckpt", ".pt", ".pth", ".bin")


@dataclass
class PipelineFiles:
    """A pipeline in a folder or on the hub. What is on the hub is downloaded on first use."""

    name: str
    loading: Loading

    @cached_property
    def _top(self) -> Path:
        """The folder with the pipeline's index. Its parts may not have been downloaded yet."""
        require("diffusers", "diffusers", "torch", *(["peft"] if self.loading.lora else []))
        path = Path(self.name)
        if path.suffix in (*_SINGLE_FILES, *_PICKLES) and not path.is_dir():
            raise GlyphgateError(
                f"{self.name} is a single file. Name the pipeline that it belongs to, and give "
                f"the file as a part: --generator-options transformer={self.name}"
            )
        if path.is_dir() and self.loading.revision:
            raise GlyphgateError(f"{self.name} is a folder, and so has no revision")
        # Only the JSON files: a repository may also hold the whole model once more, in one file.
        top = weights.subfolder(*self._place, self.loading.revision, config_only=True)
        if not any((top / name).is_file() for name in (_INDEX, _MODULAR_INDEX, _CONFIG)):
            raise GlyphgateError(
                f"{self.name} is no pipeline and no autoencoder: it has no {_INDEX}"
            )
        return top

    @property
    def _place(self) -> tuple[str, str]:
        """The folder or repository, and the subfolder that `OWNER/REPOSITORY/vae` names."""
        path = Path(self.name)
        if path.exists() or path.is_absolute() or len(path.parts) < 3:
            return self.name, ""
        return "/".join(path.parts[:2]), "/".join(path.parts[2:])

    @property
    def _commit(self) -> str:
        return self._top.parts[-1 - len(Path(self._place[1]).parts)]

    @property
    def is_modular(self) -> bool:
        """Whether the model exists only as a modular pipeline."""
        return (self._top / _MODULAR_INDEX).is_file() and not (self._top / _INDEX).is_file()

    @property
    def is_autoencoder(self) -> bool:
        """Whether the model is no pipeline, but a single network. Its one part is `AUTOENCODER`."""
        return not (self.is_modular or (self._top / _INDEX).is_file())

    @cached_property
    def index(self) -> dict[str, list[Any]]:
        """Each part's library and class, and for a modular pipeline also where the part lies."""
        if self.is_autoencoder:
            config = json.loads(read_text(self._top / _CONFIG, limits.SUITE_BYTES))
            kind = str(config.get("_class_name"))
            if not re.search("Autoencoder|VAE|VQ", kind):
                raise GlyphgateError(f"{self.name} is no pipeline and no autoencoder of diffusers")
            return {AUTOENCODER: ["diffusers", kind]}
        file = self._top / (_MODULAR_INDEX if self.is_modular else _INDEX)
        entries = json.loads(read_text(file, limits.SUITE_BYTES))
        return {
            part: entry
            for part, entry in entries.items()
            if isinstance(entry, list) and len(entry) in (2, 3) and _is_present(entry)
        }

    @cached_property
    def folder(self) -> Path:
        """The pipeline's folder, with all the parts that are not replaced."""
        top = self._top
        if self.is_modular or Path(self.name).is_dir():
            return top
        if self.is_autoencoder:
            return weights.subfolder(*self._place, self._commit)
        from diffusers import DiffusionPipeline

        chosen = {"variant": self.loading.variant, "revision": self._commit}
        replaced = dict.fromkeys(self.loading.parts)
        return Path(
            DiffusionPipeline.download(self.name, use_safetensors=True, **chosen, **replaced)
        )

    def own_part(self, part: str, config_only: bool = False) -> Path:
        """Return the folder of one of the pipeline's own parts.

        The index of a modular pipeline may point into another folder or repository.
        """
        if self.is_autoencoder:
            return self.folder
        if (self._top / part).is_dir() and Path(self.name).is_dir():
            return self._top / part
        place = self.index[part][2] if self.is_modular else {"subfolder": part}
        source = _source_of(place) or self.name
        revision = self._commit if source == self.name else place.get("revision")
        return weights.subfolder(source, place.get("subfolder") or "", revision, config_only)

    @cached_property
    def replacements(self) -> dict[str, Path]:
        """The file or the folder of each part that the user has replaced."""
        for part in self.loading.parts:
            if part not in self.index:
                raise GlyphgateError(describe_unknown("part of this pipeline", part, self.index))
        return {part: _located(name) for part, name in self.loading.parts.items()}

    def fingerprint(self) -> object:
        """Identify the weights: files by their contents, and a model on the hub by its commit."""
        loras = [lora_file(name) for name in self.loading.lora + self.loading.lora_2]
        others = list(self.replacements.values())
        if self.is_modular:
            own = (self.own_part(part) for part in self.index if part not in self.replacements)
            others += [path for path in own if not path.is_relative_to(self.folder)]
        if Path(self.name).is_dir():
            model = content_digest(self.folder)
        else:
            model = f"{self.name}@{self._commit}"
        return [_VERSION, model, [content_digest(path) for path in (*loras, *others)]]


def _is_present(entry: list[Any]) -> bool:
    """Whether an entry of an index names a part. Optional parts are listed with nulls."""
    if isinstance(entry[-1], dict):
        return bool(entry[1] or _source_of(entry[-1]))
    return isinstance(entry[1], str)


def _source_of(place: dict[str, Any]) -> str | None:
    return place.get("pretrained_model_name_or_path") or place.get("repo")


def _located(name: str) -> Path:
    """Find a part that is a file, a folder, a repository, or `OWNER/REPOSITORY/FILE`."""
    path = Path(name)
    if path.suffix in _PICKLES and not path.is_dir():
        raise GlyphgateError(f"{name} is a pickle, which could run code; convert it to safetensors")
    if path.suffix in _SINGLE_FILES:
        return weights.file_named(name)
    if path.is_file():
        raise GlyphgateError(f"{name} must be named {' or '.join(_SINGLE_FILES)}")
    return weights.snapshot(name)
