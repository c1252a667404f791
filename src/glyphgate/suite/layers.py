"""Settings come in layers: the suite file, then a marker's keywords, then the command line."""

import tomllib
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from glyphgate import limits
from glyphgate.benchmarks.sources import is_name
from glyphgate.errors import GlyphgateError, invalid, unknown
from glyphgate.files import read_text
from glyphgate.formats import upgrade
from glyphgate.options.declarations import OPTIONS
from glyphgate.options.option import Paths
from glyphgate.paths import user_path
from glyphgate.suite.settings import Settings
from glyphgate.verdict.gating import Gating

Layer = dict[str, Any]  # settings as they were typed, before they are validated


def from_source(source: str, only: Container[str] | None = None) -> tuple[Layer, list[str]]:
    """Return the settings that SUITE stands for: a suite file's, or else only its samples.

    The second result names the keys of the file that no longer exist, and are passed over.
    """
    if not source.lower().endswith(".toml"):
        return {"samples": [source] if source else []}, []
    path = Path(source)
    try:
        keys, retired = upgrade.suite_file(tomllib.loads(read_text(path, limits.SUITE_BYTES)))
        if only is None:
            _check_tables(keys, source)
        else:
            keys = {key: value for key, value in keys.items() if key in only}
        return layer(keys, path.parent, source), retired
    except tomllib.TOMLDecodeError as error:
        raise GlyphgateError(f"{path}: not valid TOML: {error}") from error
    except RecursionError:
        raise GlyphgateError(f"{path}: nested deeper than the limit of {limits.NESTING}") from None


def _check_tables(raw: Mapping[str, Any], where: str) -> None:
    """In TOML, whatever is typed below a `[table]` belongs to it, and a gate would be lost."""
    for table, entries in raw.items():
        for written, value in entries.items() if isinstance(entries, dict) else ():
            key = written.replace("-", "_")
            # A generator may have a seed or a margin of its own, but that is no table of metrics.
            with suppress(ValidationError):
                if key not in ("seed", "level") and Gating.model_validate({key: value}):
                    raise GlyphgateError(
                        f"{where}: {written} stands below [{table}], where it has no effect; "
                        "move it above the first [table]"
                    )


def layer(raw: Mapping[str, Any], folder: Path, where: str) -> Layer:
    """Check keys, and anchor relative paths at `folder`."""
    values: Layer = {}
    for written, value in raw.items():
        key = written.replace("-", "_")
        if key not in OPTIONS:
            raise GlyphgateError(f"{where}: {unknown('key', written, OPTIONS)}")
        if key in values:
            raise GlyphgateError(f"{where}: {key} is set twice")
        option = OPTIONS[key]
        if option.form == "table":
            value = dict(_pairs(value, f"{where}: {written}"))
        if option.paths and option.form == "list":
            value = [_anchored_value(option.paths, str(one), folder) for one in _listed(value)]
        elif option.paths and option.form == "table":
            value = value | _anchored_loras(value, folder)
        elif option.paths and isinstance(value, str | Path):
            value = _anchored_value(option.paths, str(value), folder)
        values[key] = value
    return values


def _anchored_value(kind: Paths, value: str, folder: Path) -> str:
    match kind:
        case "path":
            return str(_within(folder, value))
        case "samples":
            return anchored(value, folder)
        case "checkpoint":
            return _checkpoint(value, folder)
        case "generator":
            return _anchored_generator(value, folder)
        case "reader":
            name, _, model = value.partition(":")
            is_model = name == "transformers" and model
            return f"{name}:{_path_or_name(model, folder)}" if is_model else value
        case _:
            return _path_or_name(value, folder)


def _within(folder: Path, name: str | Path) -> Path:
    return folder / user_path(name)


def anchored(source: object, folder: Path) -> str:
    """A source of samples with its path, if it has one, anchored at `folder`."""
    name, _, part = str(source).partition(":")
    if not is_name(str(source)):
        return str(_within(folder, str(source)))
    return f"{name}:{_within(folder, part)}" if Path(part).suffix else str(source)


def _path_or_name(name: str, folder: Path) -> str:
    """A model or a data set is a local path if there is one, and else a name."""
    path = _within(folder, name)
    return str(path) if name and path.exists() else name


def _anchored_loras(generator_options: Layer, folder: Path) -> Layer:
    def anchor(lora: Any) -> Any:
        if isinstance(lora, list):
            return [anchor(one) for one in lora]
        return _path_or_name(lora, folder) if isinstance(lora, str) else lora

    names = generator_options.keys() & {"lora", "lora_2"}
    return {name: anchor(generator_options[name]) for name in names}


def _checkpoint(name: str, folder: Path) -> str:
    """A name in a folder that exists is a path, even if nothing is there."""
    path = _within(folder, name)
    return (
        str(path)
        if Path(name).parent.parts and path.parent.is_dir()
        else _path_or_name(name, folder)
    )


def _anchored_generator(spec: str, folder: Path) -> str:
    kind, _, rest = spec.partition(":")
    if kind == "diffusers":
        return f"{kind}:{_path_or_name(rest, folder)}"
    file, _, function = rest.rpartition(":")
    if kind == "python" and file.endswith(".py"):
        return f"{kind}:{anchored(file, folder)}:{function}"
    return spec


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def stacked(layers: list[Layer]) -> Layer:
    """Later layers win. Tables such as `min` merge key by key."""
    values: Layer = {}
    for later in layers:
        for key, value in later.items():
            earlier = values.get(key)
            values[key] = earlier | value if isinstance(earlier, dict) else value
    return values


def merged(layers: list[Layer], where: str) -> Settings:
    """The stacked layers, validated."""
    try:
        return Settings.model_validate(stacked(layers))
    except ValidationError as error:
        raise GlyphgateError(f"{where or 'the settings'}: {invalid(error)}") from error


def _pairs(value: Any, where: str, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Flatten a table, or split NAME=VALUE strings."""
    if isinstance(value, Mapping):
        for key, inner in value.items():
            if isinstance(inner, Mapping) and not where.endswith("options"):
                yield from _pairs(inner, where, f"{prefix}{key}.")
            else:
                yield f"{prefix}{key}", inner
        return
    for pair in _listed(value):
        name, equals, text = str(pair).partition("=")
        if not equals:
            raise GlyphgateError(f"{where} takes NAME=VALUE, not {pair!r}")
        yield name.strip(), _typed(text.strip()) if where.endswith("options") else text.strip()


def _typed(text: str) -> Any:
    """A generator's option has the type that it would have in a suite file; else it is text."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (tomllib.TOMLDecodeError, RecursionError):
        return text
