"""The prompts that pictures carry: from ComfyUI, A1111 or stable-diffusion.cpp, or in a `.txt`."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from PIL import ExifTags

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
_UNCHANGED = re.compile("Encode|Primitive|String|Multiline|Literal|Text ?Box", re.IGNORECASE)

Graph = Mapping[str, Any]


def rows_in(folder: Path) -> list[Row]:
    """One for each picture or clip, whose stem is its id."""
    return [
        Row(str(file), {"id": file.stem, "prompt": prompt_of(file), "output": file.name})
        for file in media_in(folder)
    ]


def prompt_of(file: Path) -> str:
    """A `.txt` beside the file wins. The negative prompt is never taken."""
    for beside in (file.with_suffix(".txt"), file.with_name(f"{file.name}.txt")):
        if beside.is_file():
            return _from_parameters(read_text(beside, limits.SUITE_BYTES))
    found = _metadata(file) if file.suffix.lower() in IMAGE_SUFFIXES else {}
    if "parameters" in found and not found["parameters"].startswith("{"):
        return _from_parameters(found["parameters"])
    if found.get("prompt", "").startswith("{"):
        return _from_graph(parse_json(found["prompt"], str(file)), file)
    raise GlyphgateError(
        f"{file} carries no prompt. Put it in {file.stem}.txt beside it, or run a list of prompts "
        f"with --outputs {file.parent} --match order"
    )


def _metadata(file: Path) -> dict[str, str]:
    with images.opened(file) as image:
        found = dict(image.info)
        if image.format == "PNG" and not {"parameters", "prompt"} & set(found):
            found = getattr(image, "text", {})  # it may follow the pixels
        exif = image.getexif() if image.format != "PNG" else None
        if exif and (comment := exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.UserComment)):
            wide = isinstance(comment, bytes) and comment.startswith(b"UNICODE")
            codec = "utf-16-be" if wide else "utf-8"
            found["parameters"] = (
                comment[8:].decode(codec) if isinstance(comment, bytes) else comment
            )
        for value in exif.values() if exif else ():  # where ComfyUI puts it in a WebP
            if str(value).startswith("prompt:{"):
                found["prompt"] = value.removeprefix("prompt:")
    return {str(key): value for key, value in found.items() if isinstance(value, str)}


def _from_parameters(text: str) -> str:
    return _AFTER_THE_PROMPT.split(text, maxsplit=1)[0].strip()


def _from_graph(graph: Graph, file: Path) -> str:
    """Follow the links back from whatever a sampler or a guider takes as its positive side."""
    nodes = {
        name: node
        for name, node in graph.items()
        if isinstance(node, dict) and isinstance(node.get("inputs"), dict)
    }
    starts = [
        link
        for node in nodes.values()
        if re.search("Sampler|Guider", str(node.get("class_type")))
        for name, link in node.get("inputs", {}).items()
        if name in ("positive", "conditioning", "cond1") and isinstance(link, list)
    ]
    seen: set[tuple[str, object]] = set()
    texts = list(dict.fromkeys(t for link in starts for t in _texts(nodes, link, seen, file)))
    if not texts:
        raise GlyphgateError(f"{file}: its ComfyUI graph has no text on a sampler's positive side")
    if len(set(map(_targets, texts)) - {()}) > 1:
        raise GlyphgateError(
            f"{file}: its graph has several positive prompts; put the right one in {file.stem}.txt"
        )
    return max(texts, key=lambda text: (bool(_targets(text)), len(text)))


def _targets(prompt: str) -> tuple[str, ...]:
    with suppress(GlyphgateError):
        return tuple(quoted(prompt))
    return ()


def _texts(
    nodes: Graph, first: list[Any], seen: set[tuple[str, object]], file: Path
) -> Iterator[str]:
    links = [(first, False)]
    while links:
        link, is_text = links.pop()
        name, slot = str(link[:1] and link[0]), str(link[1:2])
        if (name, slot) in seen:
            continue
        seen.add((name, slot))
        node = nodes.get(name, {})
        inputs, kind = node.get("inputs", {}), str(node.get("class_type"))
        own = {k: v for k, v in inputs.items() if _TEXT_INPUT.fullmatch(k) and "neg" not in k}
        if is_text and (len(own) != 1 or not _UNCHANGED.search(kind) or "Replace" in kind):
            raise GlyphgateError(
                f"{file}: its prompt is worked out by the node {kind}, and so is not in the file; "
                f"put it in {file.stem}.txt"
            )
        if "ZeroOut" in kind or ("negative" in inputs and "positive" in inputs and link[1:] == [1]):
            continue
        yield from (
            value.strip() for value in own.values() if isinstance(value, str) and value.strip()
        )
        links += [(value, True) for value in own.values() if isinstance(value, list)]
        links += [
            (v, False)
            for k, v in inputs.items()
            if _CONDITIONING.fullmatch(k) and isinstance(v, list)
        ]
