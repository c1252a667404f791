"""From a generator's SPEC to a function, and to what identifies the model behind it."""

import inspect
import shutil
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

from glyphgate.errors import GlyphgateError, unknown
from glyphgate.files import content_digest, digest
from glyphgate.generate import command, pipelines, synthetic
from glyphgate.generate.imports import SourceFiles, imported_by
from glyphgate.generate.request import Generator
from glyphgate.suite.settings import Settings

KINDS = ("synthetic", "python", "diffusers", "command", "openai")


@dataclass(frozen=True)
class Source:
    """A generator that is not loaded yet."""

    label: str
    load: Callable[[], Generator]
    # The digests of its code and weights, as far as they are known. Costly, so asked for once.
    fingerprint: Callable[[], object]
    # An opaque source could hide a new checkpoint behind the same fingerprint.
    opaque: bool = True
    files: SourceFiles | None = None  # for one that runs in this process
    remote: bool = False  # whether it only waits for a server, so that threads may share it
    blind: bool = False  # whether it is known not to be told where the text belongs
    sees_text: bool = True  # whether it may be given the text beside the prompt


def from_spec(spec: str, settings: Settings) -> Source:
    """For the `generator` setting."""
    kind, _, rest = spec.partition(":")
    if kind not in KINDS:
        raise GlyphgateError(unknown("kind of generator", kind, KINDS))
    if kind == "synthetic":
        synthetic.Style.of(settings.generator_options)
        return Source(synthetic.LABEL, lambda: synthetic.render, lambda: synthetic.VERSION, False)
    if not rest:
        raise GlyphgateError(
            f"the generator {kind} needs more after a colon; see docs/generators.md"
        )
    if kind == "python":
        return _python(rest)
    if kind == "diffusers":
        loading = pipelines.Loading.of(settings.generator_options)
        return Source(
            spec,
            lambda: pipelines.Pipeline(rest, loading, settings.device),
            lambda: loading.fingerprint(rest),
            opaque=False,
            blind=True,
            sees_text=False,
        )
    if kind == "command":
        words = command.parse(rest)
        files = [shutil.which(words[0]) or "", *(word.rpartition("=")[2] for word in words[1:])]
        # Its arguments may hold a secret, so only the program is named in reports.
        return Source(
            f"command:{Path(words[0]).name}",
            lambda: command.Command(words, settings.timeout),
            lambda: [words, file_digests(files) + _imported(files)],
            blind=not any("{lines}" in word for word in words),
            sees_text=any("{lines}" in word or "{text}" in word for word in words),
        )
    from glyphgate.generate.endpoint import Endpoint

    endpoint = Endpoint(rest, settings.timeout)
    label = f"openai:{endpoint.client.host}"
    return Source(label, lambda: endpoint, lambda: rest, remote=True, blind=True, sees_text=False)


def loads_a_model(spec: str) -> bool:
    """Whether a generator may take up a GPU of this machine."""
    return spec.partition(":")[0] not in ("synthetic", "openai")


def spreads_over_gpus(settings: Settings) -> bool:
    """Whether a `device_map` divides the generator among all GPUs. Naming one device does not."""
    device_map = settings.generator_options.get("device_map")
    return bool(device_map) and str(device_map).partition(":")[0] not in ("cpu", "cuda", "mps")


def from_callable(generator: Generator) -> Source:
    """For the `glyphgate_generator` fixture."""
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
    """Hash those of the names that are files."""
    paths = (Path(name) for name in names if isinstance(name, str) and 0 < len(name) < 255)
    return [content_digest(path) for path in paths if path.is_file()]


def _imported(names: Iterable[str]) -> list[str]:
    scripts = (Path(name) for name in names if name.endswith(".py"))
    return [found for script in scripts if script.is_file() for found in imported_by(script)]


def _python(target: str) -> Source:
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
    origin = Path(spec.origin)

    def load() -> Generator:
        if module.endswith(".py") and spec.loader:
            sys.path.append(str(origin.parent))  # as for a script, its neighbours can be imported
            loaded = sys.modules[spec.name] = module_from_spec(spec)
            spec.loader.exec_module(loaded)
        else:
            loaded = import_module(module)
        found: Any = getattr(loaded, name)
        generator: Generator = found() if isinstance(found, type) else found
        return generator

    label, files = f"python:{origin.name}:{name}", SourceFiles(origin.parent)
    return Source(label, load, lambda: [name, content_digest(origin)], files=files)
