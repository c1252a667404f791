"""A signature says how scores were made. Scores with different signatures are never compared."""

from collections.abc import Container, Iterator, Mapping

from pydantic import JsonValue

FAMILIES = ("text", "clip", "fid", "dino")
LANGUAGES = "languages"  # under `text`: the weights for each `lang` that has a reader of its own
WORD_LIST = "word_list"  # the lists that `gibberish` is judged by


# The protocol, its version and the samples, and a section for each family of metrics.
Signature = dict[str, JsonValue]


def section(signature: Mapping[str, JsonValue], name: str) -> dict[str, JsonValue]:
    """Return the nested table of that name, such as a family's. It is empty if there is none."""
    value = signature.get(name)
    return value if isinstance(value, dict) else {}


def differences(
    old: Mapping[str, JsonValue], new: Mapping[str, JsonValue], ignored: Container[str] = ()
) -> list[str]:
    """Describe each difference. `ignored` holds names, such as `samples.count`, that may differ."""
    before, after = dict(_flat(old)), dict(_flat(new))
    descriptions = []
    for name in before | after:
        if name in ignored or before.get(name) == after.get(name):
            continue
        # New samples may bring a new language, which does not change how the others are read.
        if name.startswith(f"text.{LANGUAGES}.") and not (name in before and name in after):
            continue
        if name == "samples.digest":
            descriptions.append("the samples differ in their ids, texts, prompts or positions")
        else:
            descriptions.append(
                f"{name} was {before.get(name, 'unset')} and is {after.get(name, 'unset')}"
            )
    return descriptions


def _flat(signature: Mapping[str, JsonValue], prefix: str = "") -> Iterator[tuple[str, JsonValue]]:
    for name, value in signature.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
