"""Use an OpenAI-compatible images endpoint as the generator."""

import base64

from glyphgate.client import Client
from glyphgate.generate.media import Made
from glyphgate.generate.request import Request
from glyphgate.outputs.images import decode_image

_LOSSY = "The server sent a JPEG, which can blur small text; ask it for PNG"


class Endpoint:
    """Asks the server once for each output. Threads may share it."""

    def __init__(self, url: str, timeout: float) -> None:
        self.client = Client(url, "/images/generations", timeout)

    def __call__(self, request: Request) -> Made:
        width, height = request.size
        body = {"prompt": request.prompt, "size": f"{width}x{height}", "seed": request.seed}
        body |= request.options
        if body["seed"] is False:  # the option seed=false is for servers that take no seed
            del body["seed"]
        answer = self.client.post(body)
        try:
            image = answer.json()["data"][0]
            encoded = image.get("b64_json")
            if encoded:
                content = base64.b64decode(encoded.rpartition(",")[2])
            else:
                content = self.client.fetch(image["url"])
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise self.client.lacking("no image", answer) from error
        pixels = decode_image("what the server sent", content)
        is_jpeg = content.startswith(b"\xff\xd8")
        return Made(pixels, [_LOSSY] if is_jpeg else [])
