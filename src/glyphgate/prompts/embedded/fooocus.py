"""Fooocus: JSON with `prompt` among the settings, or else AUTOMATIC1111's format.

In that format, the text starts with the prompt once for each style, and the prompt as it was typed
is among the settings. NovelAI's comment has the same form as the JSON.
"""

import json
import re
from contextlib import suppress

from glyphgate.prompts.embedded.tags import Tags, json_object

_SETTINGS = {"seed", "steps", "sampler", "styles", "full_prompt", "metadata_scheme"}
_RAW_PROMPT = re.compile(r', Raw prompt: ("(?:[^"\\]|\\.)*"(?=,|$)|[^,\n]*)')


def prompt_in(tags: Tags) -> str | None:
    for name in ("parameters", "user comment", "comment"):
        text = tags.get(name, "")
        document = json_object(text) or {}
        # Without settings, the whole object may be the prompt that a model was given.
        if isinstance(document.get("prompt"), str) and _SETTINGS & document.keys():
            return str(document["prompt"])
        raw = _RAW_PROMPT.search(text.rpartition("\n")[2])
        if raw and raw[1]:
            return _unquoted(raw[1])
    return None


def _unquoted(value: str) -> str:
    """Return a setting's value. It is written as a JSON string if it has a comma or a colon."""
    if re.search(r"[,:]|\\n", value):
        with suppress(ValueError):
            return str(json.loads(value))
    return value
