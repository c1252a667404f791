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

_DEFAULT_ENGINE = "OCR rapidocr"
_FAMILIES = {"clip": "CLIP", "fid": "Inception (FID, KID)", "dino": "DINOv2"}


def main(args: argparse.Namespace) -> int:
    """Run every check. Returns 2 only if the default engine fails, as all else is optional."""
    settings = bare_settings(args)
    print(f"glyphgate {version('glyphgate')} on Python {platform.python_version()}")
    print(f"{count(cores(), 'core')}, {count(len(visible_gpus()), 'visible GPU')}")
    print("Weights that an installed extra lacks are downloaded now.\n", flush=True)
    checks: dict[str, Callable[[], str]] = {
        f"OCR {name}": partial(_check_engine, for_engine(settings, name))
        for name in ENGINES.names()
    }
    fast = for_engine(settings, "rapidocr").model_copy(update={"profile": "fast"})
    checks["OCR --profile fast"] = partial(_check_engine, fast)
    checks["GPU against CPU"] = partial(_check_gpu_against_cpu, for_engine(settings, "rapidocr"))
    checks |= {
        name: partial(_check_network, settings, family) for family, name in _FAMILIES.items()
    }
    checks["TextAtlasEval"] = partial(_check_extra, "datasets", "datasets")
    checks["diffusers generator"] = partial(_check_extra, "diffusers", "diffusers", "torch")
    checks["cache"] = partial(_check_cache, Cache(settings.cache))
    works = {}
    for name, check in checks.items():
        try:
            detail = check()
            works[name] = True
        except Exception as error:  # another package's code may raise anything
            detail = cause(error)
            works[name] = False
        print(f"{'ok' if works[name] else 'no'}  {name:22}{detail}", flush=True)
    return 0 if works[_DEFAULT_ENGINE] else 2


def bare_settings(args: argparse.Namespace) -> Settings:
    """Return the settings of a command that has no suite."""
    options = {name: value for name, value in typed_options(args).items() if name != "ocr"}
    return merged([{"samples": "demo-pages"}, layer(options, Path.cwd(), "")], args.command)


def for_engine(settings: Settings, name: str, only: bool = False) -> Settings:
    """Return the settings for trying one engine. `only` says that no other engine is tried.

    When several are tried, each gets only the settings that can apply to it. A model folder fits
    just one engine, so it goes to all but the default one.
    """
    changes: dict[str, object] = {"ocr": name}
    if not only:
        if name == "rapidocr":
            changes.update(ocr_models=None, ocr_language=None, ocr_options={})
        else:
            changes.update(profile="default", runtime="auto")
    return settings.model_copy(update=changes)


def _check_engine(settings: Settings) -> str:
    with closing(Models(settings, Cache(settings.cache))) as models:
        _ = models.ocr.signature
        device = models.ocr.device
        backend = models.ocr.backend
        if models.ocr.reader.remote:  # a server is checked only when it is used
            models.ocr.read(np.full((64, 64, 3), 255, np.uint8))
    detail = f"reads the test image, on {device}"
    if backend.runtime:
        detail += f" ({backend.runtime})"
    if device == "cpu" and choose_device(settings.device) != "cpu":
        detail += f"; not on the GPU: {backend.why_not_gpu}"
    return detail


def _check_gpu_against_cpu(settings: Settings) -> str:
    """Compare the default engine on the GPU, or on torch, with onnxruntime on the CPU."""
    reference = settings.model_copy(update={"device": "cpu", "runtime": "onnxruntime"})
    pages = [page for size in (12, 16, 24, 48) for page in rendered(notices(), size, 1.0)]
    trials = []
    speeds = []
    for candidate in (settings, reference):
        with closing(Models(candidate, NoCache())) as models:
            device = models.ocr.device
            backend = models.ocr.backend
            if candidate is settings and (device, backend.runtime) == ("cpu", "onnxruntime"):
                has_gpu = choose_device(settings.device) != "cpu"
                raise GlyphgateError(backend.why_not_gpu if has_gpu else "no GPU is visible")
            models.ocr.warm_up()
            Trial().add(models, pages[:2])  # the first pages load kernels
            trial = Trial().add(models, pages)
            runtime = ", ".join(filter(None, (backend.runtime, models.ocr.reader.execution)))
        trials.append(trial)
        speeds.append(f"{60 / (trial.mean('seconds') or 1):,.0f} on {device} ({runtime})")
    same = sum(text == trials[1].readings[name] for name, text in trials[0].readings.items())
    return f"{same} of {len(pages)} pages read alike; pages a minute: {', '.join(speeds)}"


def _check_network(settings: Settings, family: str) -> str:
    runner = Models(settings, Cache(settings.cache)).embedder(family).runner
    rows = runner.images([runner.network.prepare(np.zeros((64, 64, 3), np.uint8))])
    return f"gives {rows.shape[1]:,} features, on {runner.device}"


def _check_extra(extra: str, *modules: str) -> str:
    require(extra, *modules)
    return f"{modules[0]} {version(modules[0])} is installed"


def _check_cache(cache: Cache) -> str:
    probe = cache.folder / ".probe"
    try:
        write(probe, "")
    except GlyphgateError as error:
        raise GlyphgateError(f"{error}; choose another with --cache") from error
    probe.unlink(missing_ok=True)
    return size_of(cache)
