"""Use an OpenAI-compatible images endpoint as the generator."""

import base64
import io
import re
from typing import Any

from PIL import Image
from requests import Response

from glyphgate.client import Client
from glyphgate.errors import GlyphgateError
from glyphgate.generate.media import Made
from glyphgate.generate.request import Request
from glyphgate.outputs.images import decode_image

_EDITS = "/images/edits"
_LOSSY = "The server sent a JPEG, which can blur small text; ask it for PNG"
_REVISED = "The server rewrote the prompt (revised_prompt), so its model may have had other text"


class Endpoint:
    """Asks the server once for each output. Threads may share it."""

    def __init__(self, url: str, timeout: float) -> None:
        self.client = Client(url.rstrip("/").removesuffix(_EDITS), "/images/generations", timeout)
        self._edits = Client(self.client.base, _EDITS, timeout)

    def __call__(self, request: Request) -> Made:
        width, height = request.size
        body = {"prompt": request.prompt, "size": f"{width}x{height}", "seed": request.seed}
        body |= request.options
        if body["seed"] is False:  # the option seed=false is for servers that take no seed
            del body["seed"]
        client = self._edits if request.source else self.client
        answer = self._post_edit(request, body) if request.source else client.post(body)
        try:
            image = answer.json()["data"][0]
            encoded = image.get("b64_json")
            if encoded:
                content = base64.b64decode(encoded.rpartition(",")[2])
            else:
                content = client.fetch(image["url"])
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise client.lacking("no image", answer) from error
        pixels = decode_image("what the server sent", content)
        remarks = []
        if content.startswith(b"\xff\xd8"):
            remarks.append(_LOSSY)
        if (
            str(image.get("revised_prompt") or body["prompt"]).split()
            != str(body["prompt"]).split()
        ):
            remarks.append(_REVISED)
        size = f"{pixels.shape[1]}x{pixels.shape[0]}"
        if re.fullmatch(r"\d+x\d+", str(body.get("size"))) and size != body["size"]:
            remarks.append(f"The server was asked for a size of {body['size']}, and sent {size}")
        return Made(pixels, remarks)

    def _post_edit(self, request: Request, body: dict[str, Any]) -> Response:
        picture, *more = request.source_frames()
        if more:
            raise GlyphgateError("its source is a clip, and an images endpoint edits only pictures")
        if request.size == picture.shape[1::-1] and "size" not in request.options:
            del body["size"]  # servers take only a few sizes, and follow the source by themselves
        content = io.BytesIO()
        Image.fromarray(picture).save(content, "PNG")
        return self._edits.post_form(
            body, {"image": ("source.png", content.getvalue(), "image/png")}
        )
