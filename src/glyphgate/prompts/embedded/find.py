"""Find a picture's or a clip's prompt, in a file beside it or in its own metadata."""

from collections.abc import Iterator
from pathlib import Path

from glyphgate import limits
from glyphgate.errors import GlyphgateError
from glyphgate.files import read_text
from glyphgate.prompts.embedded import a1111, comfyui, fooocus, invokeai, swarmui
from glyphgate.prompts.embedded.tags import Tags, json_object, tags_of
from glyphgate.prompts.errors import NoPromptError, UnknownPromptError
from glyphgate.prompts.syntax import positive_part

# Several programs use the tag `parameters`, so the one that takes any text comes late.
_PROGRAMS = (swarmui, invokeai, fooocus, a1111, comfyui)


def prompt_of(file: Path) -> str:
    """Return a file's positive prompt. Raises a `NoTargetError` if it is not known.

    A `.txt` beside the file overrides its metadata. A `.json` beside it serves if it has none.
    """
    for text in _beside(file, ".txt"):
        return _in_tags({"parameters": text}) or ""
    prompt = _in_tags(tags_of(file))
    if prompt is not None:
        return prompt
    for text in _beside(file, ".json", ".swarm.json"):
        stored = (json_object(text) or {}).get("prompt")
        prompt = _checked(stored) if isinstance(stored, str) else _in_tags({"comment": text})
        if prompt is not None:
            return prompt
    raise NoPromptError("it carries no prompt")


def _beside(file: Path, *suffixes: str) -> Iterator[str]:
    for suffix in suffixes:
        for name in (file.name + suffix, file.stem + suffix):
            if len(name.encode(errors="replace")) < 256 and file.with_name(name).is_file():
                text = _read(file.with_name(name))
                if text.strip():
                    yield text


def _read(path: Path) -> str:
    try:
        return read_text(path, limits.SUITE_BYTES)
    except GlyphgateError as error:
        raise UnknownPromptError(str(error)) from error


def _in_tags(tags: Tags) -> str | None:
    for program in _PROGRAMS:
        prompt: str | None = program.prompt_in(tags)
        if prompt is not None:
            return _checked(prompt)
    plain = tags.get("prompt")  # scripts often store the prompt under this name, and nothing else
    return _checked(positive_part(plain)) if plain else None


def _checked(prompt: str) -> str:
    if "\ufffd" in prompt or prompt != prompt.encode(errors="replace").decode():
        raise UnknownPromptError("its prompt is not in a known encoding")
    if len(prompt) > limits.TEXT_CHARACTERS:
        raise UnknownPromptError(
            f"its prompt is over the limit of {limits.TEXT_CHARACTERS:,} characters"
        )
    return prompt.strip()
