"""Files that carry their prompts, in the ways that the generators store them."""

import html
import json
from pathlib import Path

from PIL import ExifTags, Image
from PIL.PngImagePlugin import PngInfo
from support import picture, video

NEGATIVE = 'blurry, "watermark"'


def asking(text):
    return f'A café sign that says "{text}"'


def parameters(prompt):
    return f'{prompt}\nNegative prompt: {NEGATIVE}\nSteps: 20, Lora hashes: "a: b"'


def node(kind, **inputs):
    return {"class_type": kind, "inputs": inputs}


def graph(text, **others):
    """A ComfyUI graph. `text` is the prompt, or a link to one of the `others`."""
    return {
        "no": node("CLIPTextEncode", text=NEGATIVE),
        "yes": node("CLIPTextEncode", text=text),
        "sampler": node("KSampler", negative=["no", 0], positive=["yes", 0]),
        **others,
    }


def png(path, text="garden", **chunks):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    info = PngInfo()
    for name, content in chunks.items():
        if isinstance(content, bytes):
            info.add(b"tEXt", name.encode() + b"\0" + content)
        else:
            info.add_text(name, content if isinstance(content, str) else json.dumps(content), True)
    picture(text).save(path, pnginfo=info)


def with_comment(path, text, comment):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.UserComment] = comment
    picture(text).save(path, exif=exif)


def every_program(folder, asked="garden", drawn="garden"):
    """Write a picture for each program and format."""
    folder, prompt = Path(folder), asking(asked)
    full, nodes = parameters(prompt), json.dumps(graph(prompt))
    settings = {"prompt": prompt, "negativeprompt": NEGATIVE, "seed": 1}
    styled = parameters(f"film still {prompt} . grain, {prompt}, flat")
    chunks = {
        "a1111": {"parameters": full},
        "braces": {"parameters": "{best}, " + full},
        "comfyui": {"prompt": nodes, "workflow": " " * 3_000_000},
        "fooocus": {"parameters": settings | {"full_prompt": [prompt, prompt]}},
        "fooocus-styles": {"parameters": styled},
        "fooocus-raw": {"parameters": f"{styled}, Raw prompt: {prompt}, Version: 2"},
        "invokeai": {"invokeai_metadata": {"negative_prompt": NEGATIVE, "positive_prompt": prompt}},
        "one-line": {"parameters": full.replace("\n", ", ")},
        "sdcpp": {"parameters": full.encode()},
        "swarmui": {"parameters": {"sui_image_params": settings}},
        "sidecar": {"parameters": 'A sign "overridden"'},
        "json-sidecar": {},
    }
    for name, texts in chunks.items():
        png(folder / f"{name}.png", drawn, **texts)
    (folder / "sidecar.txt").write_text(f"{prompt}\nNegative: {NEGATIVE}", "utf-8")
    (folder / "json-sidecar.json").write_text(json.dumps(settings))
    for codec in ("utf-16-be", "utf-16-le", "utf-16", "utf-8"):
        with_comment(folder / f"{codec}.jpg", drawn, b"UNICODE\0" + full.encode(codec))
    picture(drawn).save(folder / "comment.jpg", comment=b"parameters\0" + full.encode() + b"\0")
    xmp = f"<x:xmpmeta><sdcpp:parameters>{html.escape(full)}</sdcpp:parameters></x:xmpmeta>"
    picture(drawn).save(folder / "xmp.webp", xmp=xmp.encode())
    exif = Image.Exif()
    exif[ExifTags.Base.Model] = f"Prompt:{nodes}"
    picture(drawn).save(folder / "comfyui-exif.webp", exif=exif)


def comfyui_clips(folder, asked="garden", drawn="garden"):
    nodes = json.dumps(graph(asking(asked)))
    frames = [picture(drawn)] * 2
    video(Path(folder, "saved.mp4"), frames, tags={"prompt": nodes}, movflags="use_metadata_tags")
    video(Path(folder, "saved-webm.webm"), frames, "libvpx", tags={"prompt": nodes})
    video(Path(folder, "helper.mp4"), frames, tags={"comment": json.dumps({"prompt": nodes})})
