"""Collect the texts that a picture or a clip carries, wherever its format keeps them."""

import html
import json
import re
import struct
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from PIL import ExifTags, Image

from glyphgate.outputs import images
from glyphgate.outputs.locate import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from glyphgate.prompts.errors import UnknownPromptError

Tags = dict[str, str]  # by the name that a PNG has for each, in lower case

_XMP_PARAMETERS = re.compile(r"<(\w+:parameters|exif:UserComment)>(.*?)</\1>", re.DOTALL)
_LABELLED = re.compile(r"(prompt|workflow):(?=\s*\{)", re.IGNORECASE)


def tags_of(file: Path) -> Tags:
    """Return a file's texts. Raises if the file itself is damaged, but not if only a tag is."""
    suffix = file.suffix.lower()
    if suffix in VIDEO_SUFFIXES:
        from glyphgate.outputs import video

        return {name.lower(): text for name, text in video.tags(file).items()}
    if suffix not in IMAGE_SUFFIXES:
        return {}
    with images.opened(file) as image:
        tags = dict(_png_texts(image) if image.format == "PNG" else _comments(image))
        tags = dict(_xmp_texts(image)) | dict(_exif_texts(image)) | tags
    return {name.lower(): text for name, text in tags.items()}


def json_object(text: str) -> dict[str, Any] | None:
    """Parse a tag that holds a JSON object. Returns None for any other text."""
    with suppress(ValueError, RecursionError):
        document = json.loads(text, strict=False)
        return document if isinstance(document, dict) else None
    return None


def required_object(text: str, program: str) -> dict[str, Any]:
    """Parse a tag in which `program` always writes a JSON object."""
    document = json_object(text)
    if document is None:
        raise UnknownPromptError(f"its {program} metadata is not valid JSON")
    return document


def _png_texts(image: Any) -> Iterator[tuple[str, str]]:
    # `text` also has what is stored after the pixels, but getting it decodes the picture.
    has_prompt = {"parameters", "prompt", "invokeai_metadata"} & image.info.keys()
    for name, text in (image.info if has_prompt else image.text).items():
        if type(text) is str:  # Pillow decoded it as Latin-1, but many programs write UTF-8
            with suppress(UnicodeError):
                text = text.encode("latin-1").decode()
        if isinstance(text, str):
            yield name, str(text)
    for kind, content, *_ in image.private_chunks:
        if kind == b"comf":  # ComfyUI's animated PNGs
            yield _named(content)


def _comments(image: Image.Image) -> Iterator[tuple[str, str]]:
    """Yield a JPEG's or a GIF's comments."""
    comments = [content for kind, content in getattr(image, "applist", ()) if kind == "COM"]
    for content in comments or filter(None, [image.info.get("comment")]):
        yield _named(content)


def _named(content: bytes) -> tuple[str, str]:
    """Split "NAME, a zero byte, TEXT". Text without a name is a comment."""
    parts = content.decode(errors="replace").split("\0")
    return (parts[0], parts[1]) if parts[1:2] not in ([], [""]) else ("comment", parts[0])


def _xmp_texts(image: Image.Image) -> Iterator[tuple[str, str]]:
    packet = image.info.get("xmp")
    if isinstance(packet, bytes):
        match = _XMP_PARAMETERS.search(packet.decode(errors="replace"))
        if match:
            yield "parameters", html.unescape(re.sub(r"</?rdf:[^<>]*>", "", match[2])).strip()


def _exif_texts(image: Image.Image) -> Iterator[tuple[str, str]]:
    if image.format == "PNG" and "exif" not in image.info:
        return  # looking for it would decode the picture
    try:
        with warnings.catch_warnings(action="ignore"):
            exif = image.getexif()
            fields = {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}
    except (SyntaxError, struct.error, ValueError, OSError):
        return
    for tag, value in fields.items():
        if tag == ExifTags.Base.UserComment and isinstance(value, bytes | str):
            text = _user_comment(value if isinstance(value, bytes) else _raw(value))
        elif isinstance(value, str):
            text = _raw(value).decode(errors="replace")
        else:
            continue
        label = _LABELLED.match(text)  # ComfyUI writes "prompt:{...}" into any tag of a WebP
        if label:
            yield label[1], text[label.end() :]
        elif tag == ExifTags.Base.UserComment and text:
            yield "user comment", text


def _raw(text: str) -> bytes:
    """Undo Pillow's decoding of an EXIF string as Latin-1."""
    return text.encode("latin-1", errors="replace")


def _user_comment(content: bytes) -> str:
    """Decode an EXIF comment. "UNICODE" is used for UTF-16 in either byte order, and for UTF-8."""
    header, body = content[:8], content[8:]
    codec = "utf-8"
    if header == b"UNICODE\0":
        if body[:2] in (b"\xff\xfe", b"\xfe\xff"):
            codec = "utf-16"
        elif b"\0" in body.rstrip(b"\0"):  # the settings are in ASCII, so half of their bytes are 0
            codec = "utf-16-be" if body[::2].count(0) >= body[1::2].count(0) else "utf-16-le"
    elif header not in (b"ASCII\0\0\0", bytes(8)):
        body = content
    return body.decode(codec, errors="replace").strip("\0 ")
