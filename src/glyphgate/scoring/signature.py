"""A signature says how scores were made. Scores with unlike signatures are never compared."""

from collections.abc import Container, Iterator, Mapping

from pydantic import JsonValue

FAMILIES = ("text", "clip", "fid", "dino")
LANGUAGES = "languages"  # under `text`: the weights for each `lang` that has a reader of its own


# The protocol, its version and the samples, and a section for each family of metrics.
Signature = dict[str, JsonValue]


def section(signature: Mapping[str, JsonValue], name: str) -> dict[str, JsonValue]:
    """A family's part of a signature; empty if it was not measured."""
    return found if isinstance(found := signature.get(name), dict) else {}


def differences(
    old: Mapping[str, JsonValue], new: Mapping[str, JsonValue], aside: Container[str] = ()
) -> list[str]:
    """In words. `aside` holds names, such as `samples.count`, that may differ."""
    before, after = dict(_flat(old)), dict(_flat(new))
    # A list that grows may bring a new language, which leaves the others as they were.
    lone = {name for name in before.keys() ^ after.keys() if name.startswith(f"text.{LANGUAGES}.")}
    return [
        "the samples differ in their ids, texts, prompts or positions"
        if name == "samples.digest"
        else f"{name} was {before.get(name, 'unset')} and is {after.get(name, 'unset')}"
        for name in before | after
        if before.get(name) != after.get(name) and name not in aside and name not in lone
    ]


def _flat(signature: Mapping[str, JsonValue], prefix: str = "") -> Iterator[tuple[str, JsonValue]]:
    for name, value in signature.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
