"""Find a picture's prompt in a `.txt` file beside it, or in the picture's metadata.

ComfyUI, A1111 and stable-diffusion.cpp all store the prompt in the pictures that they write.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from PIL import ExifTags, Image

from glyphgate import limits
from glyphgate.benchmarks.quotes import quoted
from glyphgate.benchmarks.rows import Row
from glyphgate.benchmarks.tables import parse_json
from glyphgate.errors import GlyphgateError
from glyphgate.files import read_text
from glyphgate.outputs import images
from glyphgate.outputs.locate import IMAGE_SUFFIXES, media_in

_AFTER_THE_PROMPT = re.compile(r"^(Negative prompt:|Steps: \d)", re.MULTILINE)
_TEXT_INPUT = re.compile(r"(text|prompt|string|value)(_\w+)?|t5xxl|clip_[lg]|llama|user_prompt")
_CONDITIONING = re.compile(r"(conditioning|cond|guider|positive)\w*")
# The kinds of ComfyUI node that pass their text on unchanged.
_PASSES_TEXT_ON = re.compile("Encode|Primitive|String|Multiline|Literal|Text ?Box", re.IGNORECASE)

Graph = Mapping[str, Any]


def rows_in(folder: Path) -> list[Row]:
    """Make a row for each picture or clip in a folder. The file's stem is the row's id."""
    return [
        Row(str(file), {"id": file.stem, "prompt": prompt_of(file), "output": file.name})
        for file in media_in(folder)
    ]


def prompt_of(file: Path) -> str:
    """Return a file's positive prompt. A `.txt` beside the file takes precedence over metadata."""
    for beside in (file.with_suffix(".txt"), file.with_name(f"{file.name}.txt")):
        if beside.is_file():
            return _from_parameters(read_text(beside, limits.SUITE_BYTES))
    metadata = _metadata(file) if file.suffix.lower() in IMAGE_SUFFIXES else {}
    if "parameters" in metadata and not metadata["parameters"].startswith("{"):
        return _from_parameters(metadata["parameters"])
    if metadata.get("prompt", "").startswith("{"):
        return _from_graph(parse_json(metadata["prompt"], str(file)), file)
    raise GlyphgateError(
        f"{file} carries no prompt. Put it in {file.stem}.txt beside it, or run a list of prompts "
        f"with --outputs {file.parent} --match order"
    )


def _metadata(file: Path) -> dict[str, str]:
    with images.opened(file) as image:
        metadata = dict(image.info)
        if image.format != "PNG":
            metadata.update(_from_exif(image.getexif()))
        elif "parameters" not in metadata and "prompt" not in metadata:
            metadata = getattr(image, "text", {})  # this also finds text stored after the pixels
    return {str(key): value for key, value in metadata.items() if isinstance(value, str)}


def _from_exif(exif: Image.Exif) -> dict[str, Any]:
    """Return the prompts in EXIF data, under the keys that a PNG has for them."""
    if not exif:
        return {}
    metadata = {}
    comment = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.UserComment)
    if comment:
        if isinstance(comment, bytes):  # its first eight bytes name the encoding
            codec = "utf-16-be" if comment.startswith(b"UNICODE") else "utf-8"
            comment = comment[8:].decode(codec)
        metadata["parameters"] = comment
    for value in exif.values():
        if str(value).startswith("prompt:{"):  # this is how ComfyUI stores its graph in a WebP
            metadata["prompt"] = value.removeprefix("prompt:")
    return metadata


def _from_parameters(text: str) -> str:
    """Return the prompt in A1111's format, which puts the negative prompt and settings after it."""
    return _AFTER_THE_PROMPT.split(text, maxsplit=1)[0].strip()


def _from_graph(graph: Graph, file: Path) -> str:
    """Return the prompt in a ComfyUI graph, by following the positive links back to their text."""
    nodes = {
        name: node
        for name, node in graph.items()
        if isinstance(node, dict) and isinstance(node.get("inputs"), dict)
    }
    seen: set[tuple[str, str]] = set()
    texts: list[str] = []
    for link in _positive_links(nodes):
        texts.extend(_texts_behind(link, nodes, seen, file))
    texts = list(dict.fromkeys(texts))
    if not texts:
        raise GlyphgateError(f"{file}: its ComfyUI graph has no text on a sampler's positive side")
    different_targets = {_targets(text) for text in texts} - {()}
    if len(different_targets) > 1:
        raise GlyphgateError(
            f"{file}: its graph has several positive prompts; put the right one in {file.stem}.txt"
        )
    # Prefer a text that quotes something, and then the longest.
    return max(texts, key=lambda text: (bool(_targets(text)), len(text)))


def _positive_links(nodes: Graph) -> Iterator[list[Any]]:
    """Yield the links that samplers and guiders take as their positive conditioning."""
    for node in nodes.values():
        if re.search("Sampler|Guider", str(node.get("class_type"))):
            for name, link in node["inputs"].items():
                if name in ("positive", "conditioning", "cond1") and isinstance(link, list):
                    yield link


def _targets(prompt: str) -> tuple[str, ...]:
    """Return the texts that a prompt quotes, which may be none."""
    try:
        return tuple(quoted(prompt))
    except GlyphgateError:
        return ()


def _texts_behind(
    start: list[Any], nodes: Graph, seen: set[tuple[str, str]], file: Path
) -> Iterator[str]:
    """Yield the texts of the nodes that feed a link. Links in `seen` are not followed again.

    A link is a list of a node's name and the number of one of that node's outputs.
    """
    pending = [(start, False)]
    while pending:
        link, carries_text = pending.pop()
        name = str(link[0] if link else [])  # a damaged file may have an empty link
        slot = link[1:2]
        if (name, str(slot)) in seen:
            continue
        seen.add((name, str(slot)))

        node = nodes.get(name, {})
        kind = str(node.get("class_type"))
        inputs = node.get("inputs", {})
        text_inputs = [
            value
            for key, value in inputs.items()
            if _TEXT_INPUT.fullmatch(key) and "neg" not in key
        ]
        unchanged = len(text_inputs) == 1 and _PASSES_TEXT_ON.search(kind) and "Replace" not in kind
        if carries_text and not unchanged:
            raise GlyphgateError(
                f"{file}: its prompt is worked out by the node {kind}, and so is not in the file; "
                f"put it in {file.stem}.txt"
            )
        # A node that takes both sides gives the negative one as its output number 1.
        is_negative = "negative" in inputs and "positive" in inputs and link[1:] == [1]
        if "ZeroOut" in kind or is_negative:
            continue

        for value in text_inputs:
            if isinstance(value, str) and value.strip():
                yield value.strip()
            elif isinstance(value, list):
                pending.append((value, True))
        for key, value in inputs.items():
            if _CONDITIONING.fullmatch(key) and isinstance(value, list):
                pending.append((value, False))
