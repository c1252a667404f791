"""Take apart a prompt that is written as JSON, in which keys and descriptions are quoted too."""

import json
import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from glyphgate import limits
from glyphgate.prompts.errors import AmbiguousError
from glyphgate.prompts.vocabulary import CARRIERS, LETTERING, SAYS, WORDS, any_of

_START = re.compile(r"""(?:\[\s*)?\{\s*(?:"[^"\n]{1,80}"|'[^'\n]{1,80}')\s*:""")
_UNWANTED = re.compile(
    any_of(
        r"negative\w* avoid exclu\w+ forbidden no not without old original remove alt", "负面 反向"
    )
)
_TEXT = re.compile(
    any_of(
        "texts? words? wording lettering (?:sub_?)?head(?:line|ing)s? subtitles? slogans?"
        " taglines? inscriptions? reads says cta call_to_action body_copy footer",
        "文[字本案] 标语",
    )
    + r"(?: (?:\d+|content|string|value|lines?|overlay|elements?|to \w+|on \w+|in \w+))?$"
)
# These keys hold text only within something that bears text. At the top they may name the prompt.
_TEXT_INSIDE = re.compile(
    any_of("content value string lines? titles? labels? captions? message quote", "内容 标题")
    + r"(?: \d+)?$"
)
_BEARS_TEXT = re.compile(rf"{WORDS}|{CARRIERS}")
_LOOKS = re.compile(any_of("fonts? typeface style colou?rs? size position placement effects?"))
_DESCRIBES_TEXT = re.compile(rf"{LETTERING}|{WORDS}|{SAYS}|\b(?:legible|readable|minimal)\b")
_DESCRIBES_A_PICTURE = re.compile(r"an? (?:\w+ )?(?:photo|picture|image|painting)", re.IGNORECASE)
_MAY_BE_SHOWN = ("body", "brand", "button", "sign")
_NOTHING = re.compile(r"none( \w+)?|n/?a|null|false|no( \w+)? text\b.*|", re.IGNORECASE)


class Field(NamedTuple):
    """A string of a JSON prompt: a text to draw, or a description that may quote one."""

    kind: Literal["text", "description", "either"]
    key: str
    value: str


def fields_of(prompt: str) -> list[Field] | None:
    """Return the fields of a JSON prompt, with any words around it. Returns None for prose."""
    start = _START.search(prompt)
    if not start or prompt[: start.start()].count('"') % 2:  # a sign may show some JSON
        return None
    try:
        document, end = json.JSONDecoder(strict=False).raw_decode(prompt, start.start())
    except (ValueError, RecursionError) as error:
        raise AmbiguousError(
            f"the prompt looks like JSON, but is not valid ({error}), so its quotes could be "
            "keys, descriptions or text to draw"
        ) from error
    before = Field("description", "", prompt[: start.start()])
    after = Field("description", "", prompt[end:])
    return [before, *_fields(document, []), after]


def _fields(node: Any, keys: list[str]) -> Iterator[Field]:
    if len(keys) > limits.NESTING:
        raise AmbiguousError(f"the prompt is nested deeper than the limit of {limits.NESTING}")
    if isinstance(node, dict):
        # An element such as {"type": "text", "content": "OPEN"} names its own kind.
        kind = ["text"] if node.get("type") == "text" else []
        named = {re.sub(r"(?<=[a-z])(?=[A-Z\d])|[_-]", " ", k).lower(): v for k, v in node.items()}
        is_an_element = bool(keys) and not named.keys().isdisjoint(("text", "content", "value"))
        for key, value in named.items():
            if _UNWANTED.search(key):
                continue
            # Beside the text of an element, its other fields say how that looks.
            holds_text = _TEXT.search(key) or _TEXT_INSIDE.search(key)
            if is_an_element and isinstance(value, str) and not holds_text:
                yield Field("description", key, f"{key}: {value}")
            else:
                yield from _fields(value, [*keys, *kind, key])
    elif isinstance(node, list):
        for value in node:
            yield from _fields(value, ["", *keys])
    elif isinstance(node, str) and not _NOTHING.fullmatch(node.strip()):
        yield from _field(keys, node.strip())
    elif type(node) in (int, float) and _TEXT.search(keys[-1]):
        yield Field("text", keys[-1], str(node))


def _field(keys: list[str], value: str) -> Iterator[Field]:
    *outer, key = keys
    is_inside = bool(_BEARS_TEXT.search(" ".join([*outer, key.rpartition(" ")[0]])))
    if _TEXT.search(key) or (is_inside and _TEXT_INSIDE.search(key)):
        describes = "text prompts" in outer or _is_a_description(value)
        yield Field("either" if describes else "text", key, value)
    elif _LOOKS.search(key):
        yield Field("description", key, f"{key}: {value}")
    elif _BEARS_TEXT.fullmatch(key) and value.isupper():
        yield Field("text", key, value)
    elif (key in _MAY_BE_SHOWN and value[0].isupper()) or (
        re.fullmatch(WORDS, key) and key != "typography"
    ):
        yield Field("either", key, value)
    elif outer and _TEXT.search(outer[-1]) and not re.search("desc|type|note|lang|align", key):
        yield Field("text" if value.isupper() else "either", key, value)
    else:
        yield Field("description", key, value)


def _is_a_description(value: str) -> bool:
    """Whether a value describes a picture, or how a text looks, as "bold white letters" does."""
    telling_words = len(_DESCRIBES_TEXT.findall(value.lower()))
    return telling_words > (0 if value[0].islower() else 1) or bool(
        _DESCRIBES_A_PICTURE.match(value)
    )
