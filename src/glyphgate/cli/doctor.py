"""`glyphgate doctor`: try each engine, network and device, and say how to get what is missing."""

import argparse
import platform
from collections.abc import Callable
from contextlib import closing
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np

from glyphgate.cli.cache import size_of
from glyphgate.devices import cores, visible_gpus
from glyphgate.errors import GlyphgateError, cause, count, require
from glyphgate.files import write
from glyphgate.observe.cache import Cache
from glyphgate.observe.engines.registry import ENGINES
from glyphgate.observe.models import Models
from glyphgate.suite.layers import layer, merged
from glyphgate.suite.options import given
from glyphgate.suite.settings import Settings

_DEFAULT = "OCR rapidocr"
_FAMILIES = {"clip": "CLIP", "fid": "Inception (FID, KID)", "dino": "DINOv2"}


def main(args: argparse.Namespace) -> int:
    """Exits with 2 only if the default engine does not work: all else is optional."""
    settings = bare_settings(args)
    print(f"glyphgate {version('glyphgate')} on Python {platform.python_version()}")
    print(f"{count(cores(), 'core')}, {count(len(visible_gpus()), 'visible GPU')}")
    print("Weights that an installed extra lacks are downloaded now.\n", flush=True)
    checks: dict[str, Callable[[], str]] = {
        f"OCR {name}": partial(_engine, for_engine(settings, name)) for name in ENGINES.names()
    }
    fast = for_engine(settings, "rapidocr").model_copy(update={"profile": "fast"})
    checks["OCR --profile fast"] = partial(_engine, fast)
    checks |= {name: partial(_network, settings, family) for family, name in _FAMILIES.items()}
    checks["TextAtlasEval"] = partial(_extra, "datasets", "datasets")
    checks["diffusers generator"] = partial(_extra, "diffusers", "diffusers", "torch")
    checks["cache"] = partial(_cache, Cache(settings.cache))
    works = {}
    for name, check in checks.items():
        try:
            works[name], detail = True, check()
        except Exception as error:  # another package's code may raise anything
            works[name], detail = False, cause(error)
        print(f"{'ok' if works[name] else 'no'}  {name:22}{detail}", flush=True)
    return 0 if works[_DEFAULT] else 2


def bare_settings(args: argparse.Namespace) -> Settings:
    """The options of a command that has no suite."""
    options = {name: value for name, value in given(args).items() if name != "ocr"}
    return merged([{"samples": "demo-pages"}, layer(options, Path.cwd(), "")], args.command)


def for_engine(settings: Settings, name: str, only: bool = False) -> Settings:
    """A model folder fits one engine, so among several it goes to all but the default one."""
    aside: dict[str, object] = {"profile": "default"}
    if name == "rapidocr":
        aside = {"ocr_models": None, "ocr_language": None}
    return settings.model_copy(update={"ocr": name, **({} if only else aside)})


def _engine(settings: Settings) -> str:
    with closing(Models(settings, Cache(settings.cache))) as models:
        _ = models.ocr.signature
        device = models.ocr.device
    idle = device == "cpu" and settings.device == "auto" and visible_gpus()
    return f"reads the test image, on {device}" + (
        "; run with --device cuda to learn why not on the GPU" if idle else ""
    )


def _network(settings: Settings, family: str) -> str:
    runner = Models(settings, Cache(settings.cache)).embedder(family).runner
    rows = runner.images([runner.network.prepare(np.zeros((64, 64, 3), np.uint8))])
    return f"gives {rows.shape[1]:,} features, on {runner.device}"


def _extra(extra: str, *modules: str) -> str:
    require(extra, *modules)
    return f"{modules[0]} {version(modules[0])} is installed"


def _cache(cache: Cache) -> str:
    try:
        write(probe := cache.folder / ".probe", "")
    except GlyphgateError as error:
        raise GlyphgateError(f"{error}; choose another with --cache") from error
    probe.unlink(missing_ok=True)
    return size_of(cache)
