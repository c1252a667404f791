"""Find a protocol by name. Each built-in one is the module of that name in `protocols`."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from importlib.util import find_spec
from pkgutil import iter_modules

from pydantic import JsonValue, ValidationError

from glyphgate.errors import GlyphgateError, describe_invalid, describe_unknown
from glyphgate.extensions import Registry
from glyphgate.metrics.metric import Catalog
from glyphgate.observe.observed import Needs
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
    """Return the class of a built-in protocol or of a plug-in's."""
    loaded = PROTOCOLS.load(name)
    if not (isinstance(loaded, type) and issubclass(loaded, Protocol)):
        raise GlyphgateError(f"the protocol {name} is not a subclass of glyphgate.Protocol")
    if getattr(loaded, "name", None) != name or not getattr(loaded, "metrics", None):
        raise GlyphgateError(f"the protocol {name} needs `name = {name!r}` and its `metrics`")
    return loaded


def make_protocol(name: str, options: Mapping[str, JsonValue]) -> Protocol:
    """Create the named protocol. Raises `GlyphgateError` if an option is unknown or invalid."""
    protocol_type = protocol_class(name)
    known = protocol_type.Options.model_fields
    for option in options:
        if option not in known:
            why = (
                describe_unknown("option", option, known) if known else f"it has no option {option}"
            )
            raise GlyphgateError(f"the {name} protocol: {why}")
    try:
        return protocol_type(protocol_type.Options.model_validate(options))
    except ValidationError as error:
        raise GlyphgateError(describe_invalid(error)) from error


def every_protocol() -> Iterator[Protocol]:
    """Yield each protocol that loads with its default options, so that errors can suggest one."""
    for name in PROTOCOLS.names():
        with suppress(GlyphgateError):
            yield make_protocol(name, {})


def _usual_needs(protocol: Protocol) -> Needs:
    return protocol.needs(Sample.model_validate({"id": "-", "text": "-"}))


def takes_clips(protocol: Protocol) -> bool:
    """Whether a protocol scores video."""
    return _usual_needs(protocol).frames is not None


def takes_sources(protocol: Protocol) -> bool:
    """Whether a protocol compares each output with its sample's source."""
    return _usual_needs(protocol).with_source


def with_formulas(protocol: str, stored: Catalog) -> Catalog:
    """Restore the functions of derived metrics, which a file cannot store.

    They are taken from the installed protocol, if its metric has the same version.
    """
    lacking = [name for name, metric in stored.items() if metric.inputs and not metric.derive]
    if not lacking:
        return stored
    try:
        installed = {metric.name: metric for metric in protocol_class(protocol).metrics}
    except GlyphgateError:
        return stored
    return stored | {
        name: installed[name]
        for name in lacking
        if name in installed and installed[name].version == stored[name].version
    }


def check_samples(protocol: Protocol, samples: Iterable[Sample]) -> None:
    """Refuse a sample that a protocol cannot score, or a part of which it would ignore."""
    needs_sources = takes_sources(protocol)
    for sample in samples:
        try:
            if needs_sources and not (sample.source or sample.source_digest):
                raise GlyphgateError(f"{protocol.name} needs a source, and it has none")
            if sample.is_timed and not protocol.needs(sample).timed:
                timed = (other.name for other in every_protocol() if other.needs(sample).timed)
                raise GlyphgateError(
                    f"a line has `during`, which is only for clips under --protocol "
                    f"{' or '.join(timed)}"
                )
            protocol.check(sample)
        except GlyphgateError as error:
            raise GlyphgateError(f"sample {sample.id}: {error}") from error
