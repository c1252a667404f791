"""Find a protocol by name. Ours are the modules of `glyphgate.protocols`, each named after one."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib.util import find_spec
from pkgutil import iter_modules

from pydantic import JsonValue, ValidationError

from glyphgate.errors import GlyphgateError, invalid, unknown
from glyphgate.extensions import Registry
from glyphgate.metrics.metric import Catalog
from glyphgate.sample import Sample
from glyphgate.scoring.protocol import Protocol

_PACKAGE = "glyphgate.protocols"
_MODULES = iter_modules(getattr(find_spec(_PACKAGE), "submodule_search_locations", []))

PROTOCOLS = Registry(
    "protocol",
    _PACKAGE,
    {module.name.replace("_", "-"): f"{_PACKAGE}.{module.name}:PROTOCOL" for module in _MODULES},
)


def protocol_class(name: str) -> type[Protocol]:
    """Ours or a plug-in's."""
    found = PROTOCOLS.load(name)
    if not (isinstance(found, type) and issubclass(found, Protocol)):
        raise GlyphgateError(f"the protocol {name} is no subclass of glyphgate.Protocol")
    if getattr(found, "name", None) != name or not getattr(found, "metrics", None):
        raise GlyphgateError(f"the protocol {name} needs `name = {name!r}` and its `metrics`")
    return found


def make_protocol(name: str, options: Mapping[str, JsonValue]) -> Protocol:
    """The protocol, with its options checked."""
    kind = protocol_class(name)
    known = kind.Options.model_fields
    if foreign := [option for option in options if option not in known]:
        why = unknown("option", foreign[0], known) if known else f"it has no option {foreign[0]}"
        raise GlyphgateError(f"the {name} protocol: {why}")
    try:
        return kind(kind.Options.model_validate(options))
    except ValidationError as error:
        raise GlyphgateError(invalid(error)) from error


def every_protocol() -> Iterator[Protocol]:
    """Those that load with their default options, for the advice in messages."""
    for name in PROTOCOLS.names():
        with suppress(GlyphgateError):
            yield make_protocol(name, {})


def takes_clips(protocol: Protocol) -> bool:
    """Whether a protocol scores video."""
    return protocol.needs(Sample.model_validate({"id": "-", "text": "-"})).frames is not None


def with_formulas(protocol: str, stored: Catalog) -> Catalog:
    """A file cannot hold a derived metric's function, so an installed protocol supplies it."""
    lacking = [name for name, metric in stored.items() if metric.inputs and not metric.derive]
    if not lacking:
        return stored
    try:
        installed = {metric.name: metric for metric in protocol_class(protocol).metrics}
    except GlyphgateError:
        return stored
    same = [n for n in lacking if n in installed and installed[n].version == stored[n].version]
    return stored | {name: installed[name] for name in same}
