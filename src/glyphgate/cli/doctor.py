"""`glyphgate doctor`: try each engine, network and device, and say how to get what is missing."""

import argparse
import platform
from collections.abc import Callable
from contextlib import closing
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np

from glyphgate.cache import Cache, NoCache
from glyphgate.cli.cache import size_of
from glyphgate.cli.calibration import Trial, notices, rendered
from glyphgate.devices import choose_device, cores, visible_gpus
from glyphgate.errors import GlyphgateError, cause, count, require
from glyphgate.files import write
from glyphgate.observe.models import Models
from glyphgate.options.flags import typed_options
from glyphgate.read.registry import ENGINES
from glyphgate.suite.layers import layer, merged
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
    checks["GPU against CPU"] = partial(_agreement, for_engine(settings, "rapidocr"))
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
    options = {name: value for name, value in typed_options(args).items() if name != "ocr"}
    return merged([{"samples": "demo-pages"}, layer(options, Path.cwd(), "")], args.command)


def for_engine(settings: Settings, name: str, only: bool = False) -> Settings:
    """A model folder fits one engine, so among several it goes to all but the default one."""
    aside: dict[str, object] = {"profile": "default", "runtime": "auto"}
    if name == "rapidocr":
        aside = {"ocr_models": None, "ocr_language": None, "ocr_options": {}}
    return settings.model_copy(update={"ocr": name, **({} if only else aside)})


def _engine(settings: Settings) -> str:
    with closing(Models(settings, Cache(settings.cache))) as models:
        _ = models.ocr.signature
        device = models.ocr.device
        backend = models.ocr.backend
        if models.ocr.reader.remote:  # a server is checked only when it is used
            models.ocr.read(np.full((64, 64, 3), 255, np.uint8))
    idle = device == "cpu" and choose_device(settings.device) != "cpu"
    how = f"reads the test image, on {device}" + f" ({backend.runtime})" * bool(backend.runtime)
    return how + f"; not on the GPU: {backend.why_not_gpu}" * idle


def _agreement(settings: Settings) -> str:
    """The default engine on the GPU, or on torch if that was chosen, beside onnxruntime's CPU."""
    plain = settings.model_copy(update={"device": "cpu", "runtime": "onnxruntime"})
    pages = [known for size in (12, 16, 24, 48) for known in rendered(notices(), size, 1.0)]
    trials, speeds = [], []
    for each in (settings, plain):
        with closing(Models(each, NoCache())) as models:
            device, backend = models.ocr.device, models.ocr.backend
            if each is settings and (device, backend.runtime) == ("cpu", "onnxruntime"):
                there = choose_device(settings.device) != "cpu"
                raise GlyphgateError(backend.why_not_gpu if there else "no GPU is visible")
            models.ocr.warm_up()
            Trial().add(models, pages[:2])  # the first pages load kernels
            trials.append(trial := Trial().add(models, pages))
            how = ", ".join(filter(None, (backend.runtime, models.ocr.reader.execution)))
        speeds.append(f"{60 / (trial.mean('seconds') or 1):,.0f} on {device} ({how})")
    same = sum(text == trials[1].readings[name] for name, text in trials[0].readings.items())
    return f"{same} of {len(pages)} pages read alike; pages a minute: {', '.join(speeds)}"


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
