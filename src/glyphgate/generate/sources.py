"""Turn the `generator` setting into a way to load the generator and to identify its model."""

import inspect
import shutil
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

from glyphgate.errors import GlyphgateError, describe_unknown
from glyphgate.files import content_digest, digest
from glyphgate.generate import command, pipelines, synthetic
from glyphgate.generate.imports import SourceFiles, imported_by
from glyphgate.generate.pipeline_files import PipelineFiles
from glyphgate.generate.pipeline_options import Loading
from glyphgate.generate.request import Generator
from glyphgate.scoring.registry import takes_sources
from glyphgate.suite.settings import Settings

KINDS = ("synthetic", "python", "diffusers", "command", "openai")


@dataclass(frozen=True)
class Source:
    """A generator that is not loaded yet."""

    label: str
    load: Callable[[], Generator]
    # Returns the digests of the code and weights that are known. It is slow, so it is called once.
    fingerprint: Callable[[], object]
    # True if the weights could change while the fingerprint stays the same.
    opaque: bool = True
    files: SourceFiles | None = None  # set only for a Python function that runs in this process
    remote: bool = False  # True if it only waits for a server, so that threads may share it
    ignores_positions: bool = False  # True if it is certainly not told where the text belongs
    sees_text: bool = True  # True if it may be given the target text as well as the prompt


def from_spec(spec: str, settings: Settings) -> Source:
    """Make the source for a `generator` setting, such as `diffusers:OWNER/MODEL`."""
    kind, _, rest = spec.partition(":")
    if kind not in KINDS:
        raise GlyphgateError(describe_unknown("kind of generator", kind, KINDS))
    if kind == "synthetic":
        synthetic.Style.of(settings.generator_options)  # refuses bad options before the run starts
        return Source(
            synthetic.LABEL, lambda: synthetic.render, lambda: synthetic.VERSION, opaque=False
        )
    if not rest:
        raise GlyphgateError(
            f"the generator {kind} needs more after a colon; see docs/generators.md"
        )
    if kind == "python":
        return _python_source(rest)
    if kind == "diffusers":
        return _diffusers_source(rest, settings)
    if kind == "command":
        return _command_source(rest, settings)
    return _endpoint_source(rest, settings)


def loads_a_model(spec: str) -> bool:
    """Return whether a generator may take up a local GPU."""
    return spec.partition(":")[0] not in ("synthetic", "openai")


def spreads_over_gpus(settings: Settings) -> bool:
    """Return whether `device_map` divides the generator among all GPUs, instead of naming one."""
    device_map = settings.generator_options.get("device_map")
    return bool(device_map) and str(device_map).partition(":")[0] not in ("cpu", "cuda", "mps")


def from_callable(generator: Generator) -> Source:
    """Make the source for the generator that the `glyphgate_generator` fixture returns."""
    code = generator if inspect.isroutine(generator) else type(generator)
    module = getattr(inspect.getmodule(code), "__file__", None) or ""
    name = getattr(code, "__qualname__", "")
    return Source(
        f"fixture:{name}",
        lambda: generator,
        lambda: [name, file_digests([module])],
        files=SourceFiles(Path(module).parent),
    )


def file_digests(names: Iterable[object]) -> list[str]:
    """Return the digest of each file that is named. Values that name no file are skipped."""
    paths = (Path(name) for name in names if isinstance(name, str) and 0 < len(name) < 255)
    return [content_digest(path) for path in paths if path.is_file()]


def _import_digests(names: Iterable[str]) -> list[str]:
    """Return the digests of the modules that the Python scripts among `names` import."""
    digests = []
    for name in names:
        if name.endswith(".py") and Path(name).is_file():
            digests += imported_by(Path(name))
    return digests


def _diffusers_source(model: str, settings: Settings) -> Source:
    loading = Loading.of(settings.generator_options)
    for_sources = takes_sources(settings.make_protocol())
    return Source(
        f"diffusers:{model}",
        lambda: pipelines.load_generator(model, loading, settings.device, for_sources),
        PipelineFiles(model, loading).fingerprint,
        opaque=False,
        ignores_positions=True,
        sees_text=False,
    )


def _command_source(template: str, settings: Settings) -> Source:
    words = command.parse(template)
    program, *arguments = words
    # Any argument may name a file, either alone or as in --weights=FILE.
    files = [shutil.which(program) or "", *(word.rpartition("=")[2] for word in arguments)]
    # The arguments may hold a secret, so only the program is named in reports.
    return Source(
        f"command:{Path(program).name}",
        lambda: command.Command(words, settings.timeout),
        lambda: [words, file_digests(files) + _import_digests(files)],
        ignores_positions=not any("{lines}" in word for word in words),
        sees_text=any("{lines}" in word or "{text}" in word for word in words),
    )


def _endpoint_source(url: str, settings: Settings) -> Source:
    from glyphgate.generate.endpoint import Endpoint

    endpoint = Endpoint(url, settings.timeout)
    label = f"openai:{endpoint.client.host}"
    return Source(
        label, lambda: endpoint, lambda: url, remote=True, ignores_positions=True, sees_text=False
    )


def _python_source(target: str) -> Source:
    module, _, name = target.rpartition(":")
    if not module or not name:
        raise GlyphgateError(
            "write a Python generator as python:FILE.py:NAME or python:MODULE:NAME"
        )
    if module.endswith(".py"):
        spec = spec_from_file_location(f"glyphgate_generator_{digest(module)[:8]}", module)
    else:
        sys.path.append(str(Path.cwd()))
        spec = find_spec(module)
    if not spec or not spec.origin or not Path(spec.origin).is_file():
        raise GlyphgateError(f"the generator's module {module} does not exist")
    file = Path(spec.origin)

    def load() -> Generator:
        if module.endswith(".py") and spec.loader:
            sys.path.append(str(file.parent))  # so that it can import its neighbours, like a script
            loaded = module_from_spec(spec)
            sys.modules[spec.name] = loaded
            spec.loader.exec_module(loaded)
        else:
            loaded = import_module(module)
        attribute: Any = getattr(loaded, name)
        generator: Generator = attribute() if isinstance(attribute, type) else attribute
        return generator

    return Source(
        f"python:{file.name}:{name}",
        load,
        lambda: [name, content_digest(file)],
        files=SourceFiles(file.parent),
    )
