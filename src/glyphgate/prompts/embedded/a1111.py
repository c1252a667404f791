"""AUTOMATIC1111's format: the prompt, then the negative prompt and the settings, as plain text.

Forge and stable-diffusion.cpp write it too.
"""

import re

from glyphgate.prompts.embedded.tags import Tags
from glyphgate.prompts.syntax import positive_part

_AFTER_THE_PROMPT = re.compile(r"^(?:Negative prompt:|Steps: \d)", re.MULTILINE)
_SETTINGS = re.compile(r"\bSteps: \d|\bNegative prompt:")


def prompt_in(tags: Tags) -> str | None:
    if "parameters" in tags:
        return _prompt(tags["parameters"])
    # Cameras and editors write comments too, so a comment needs settings or a quote to count.
    for name in ("user comment", "comment"):
        text = tags.get(name, "")
        if _SETTINGS.search(text) or (name == "user comment" and re.search("[\"'“]", text)):
            return _prompt(text)
    return None


def _prompt(parameters: str) -> str:
    prompt, *rest = _AFTER_THE_PROMPT.split(parameters, maxsplit=1)
    return prompt if rest and prompt.strip() else positive_part(parameters)
