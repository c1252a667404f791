"""Settings come in layers: the suite file, then a marker's keywords, then the command line."""

import re
import tomllib
from collections.abc import Container, Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from glyphgate import limits
from glyphgate.benchmarks.sources import is_benchmark_name
from glyphgate.errors import GlyphgateError, describe_invalid, describe_unknown
from glyphgate.files import read_text
from glyphgate.formats import upgrade
from glyphgate.options.declarations import OPTIONS
from glyphgate.options.option import Paths
from glyphgate.paths import user_path
from glyphgate.suite.settings import Settings
from glyphgate.verdict.gating import Gating

Layer = dict[str, Any]  # settings as they were typed, before they are validated

# The `generator_options` that may name a file of weights.
_WEIGHTS_OPTION = re.compile(r"(lora|transformer|unet|vae|text_encoder)(_\d)?")


def from_source(source: str, only: Container[str] | None = None) -> tuple[Layer, list[str]]:
    """Return the settings that SUITE stands for: a suite file's, or else only its samples.

    With `only`, the file's other keys are dropped unchecked. The second result names the keys of
    the file that no longer exist, and are ignored.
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
    """Refuse a gate that is typed below a `[table]`. TOML puts it in the table, so it is lost."""
    for table, entries in raw.items():
        if not isinstance(entries, dict):
            continue
        for written, value in entries.items():
            if _is_gate_setting(written.replace("-", "_"), value):
                raise GlyphgateError(
                    f"{where}: {written} stands below [{table}], where it has no effect; "
                    "move it above the first [table]"
                )


def _is_gate_setting(key: str, value: Any) -> bool:
    # A generator may have options of the same names. Its `margin` is not a table of metrics and so
    # fails validation, but its `seed` or `level` could not be told from ours.
    if key in ("seed", "level"):
        return False
    try:
        Gating.model_validate({key: value})
    except ValidationError:
        return False
    return True


def layer(raw: Mapping[str, Any], folder: Path, where: str) -> Layer:
    """Build a layer from raw settings: check the keys, and anchor relative paths at `folder`.

    `where` names the source of the settings in errors.
    """
    values: Layer = {}
    for written, value in raw.items():
        key = written.replace("-", "_")
        if key not in OPTIONS:
            raise GlyphgateError(f"{where}: {describe_unknown('key', written, OPTIONS)}")
        if key in values:
            raise GlyphgateError(f"{where}: {key} is set twice")
        option = OPTIONS[key]
        if option.form == "table":
            value = dict(_table_entries(value, f"{where}: {written}"))
        if option.paths and option.form == "list":
            value = [_anchored_value(option.paths, str(item), folder) for item in _as_list(value)]
        elif option.paths and option.form == "table":
            value = value | _anchored_weights(value, folder)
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
            return _anchored_checkpoint(value, folder)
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
    """Anchor the path in a source of samples at `folder`. A benchmark's name stays as it is."""
    name, _, part = str(source).partition(":")
    if not is_benchmark_name(str(source)):
        return str(_within(folder, str(source)))
    return f"{name}:{_within(folder, part)}" if Path(part).suffix else str(source)


def _path_or_name(name: str, folder: Path) -> str:
    """Return the local path of a model or a data set if there is one, and else its name."""
    path = _within(folder, name)
    return str(path) if name and path.exists() else name


def _anchored_weights(generator_options: Layer, folder: Path) -> Layer:
    def anchor(value: Any) -> Any:
        if isinstance(value, list):
            return [anchor(item) for item in value]
        return _path_or_name(value, folder) if isinstance(value, str) else value

    names = filter(_WEIGHTS_OPTION.fullmatch, generator_options)
    return {name: anchor(generator_options[name]) for name in names}


def _anchored_checkpoint(name: str, folder: Path) -> str:
    """Like `_path_or_name`, but `DIR/NAME` counts as a path as long as `DIR` exists."""
    path = _within(folder, name)
    if Path(name).parent.parts and path.parent.is_dir():
        return str(path)
    return _path_or_name(name, folder)


def _anchored_generator(spec: str, folder: Path) -> str:
    kind, _, rest = spec.partition(":")
    if kind == "diffusers":
        return f"{kind}:{_path_or_name(rest, folder)}"
    file, _, function = rest.rpartition(":")
    if kind == "python" and file.endswith(".py"):
        return f"{kind}:{anchored(file, folder)}:{function}"
    return spec


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def stacked(layers: list[Layer]) -> Layer:
    """Combine layers, of which the later ones win. Tables such as `min` merge key by key."""
    values: Layer = {}
    for later in layers:
        for key, value in later.items():
            earlier = values.get(key)
            values[key] = earlier | value if isinstance(earlier, dict) else value
    return values


def merged(layers: list[Layer], where: str) -> Settings:
    """Stack the layers, and validate the result."""
    try:
        return Settings.model_validate(stacked(layers))
    except ValidationError as error:
        raise GlyphgateError(f"{where or 'the settings'}: {describe_invalid(error)}") from error


def _table_entries(value: Any, where: str, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the names and values of a table, or of NAME=VALUE strings.

    Nested tables are flattened to dotted names, as in `posters.cer`. The values of settings such as
    `generator_options` are passed on to other code, so they keep their nesting and get TOML types.
    """
    is_options = where.endswith("options")
    if isinstance(value, Mapping):
        for key, inner in value.items():
            if isinstance(inner, Mapping) and not is_options:
                yield from _table_entries(inner, where, f"{prefix}{key}.")
            else:
                yield f"{prefix}{key}", inner
        return
    for pair in _as_list(value):
        name, equals, text = str(pair).partition("=")
        if not equals:
            raise GlyphgateError(f"{where} takes NAME=VALUE, not {pair!r}")
        text = text.strip()
        yield name.strip(), _toml_value(text) if is_options else text


def _toml_value(text: str) -> Any:
    """Parse text as a value in a suite file would be parsed. If that fails, it stays text."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (tomllib.TOMLDecodeError, RecursionError):
        return text
