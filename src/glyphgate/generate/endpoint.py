"""An OpenAI-compatible images endpoint as the generator."""

import base64
import io
import os
from typing import Any
from urllib.parse import urlsplit

import requests
from PIL import Image, UnidentifiedImageError
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

from glyphgate.errors import GlyphgateError
from glyphgate.generate.request import Request

KEY = "OPENAI_API_KEY"
_RETRY = Retry(
    total=4,
    read=0,  # a request that timed out may still have been paid for
    status_forcelist=(408, 429, 500, 502, 503, 504),
    allowed_methods=None,
    backoff_factor=0.5,
    raise_on_status=False,
)


class Endpoint:
    """Asks the server once for each output."""

    def __init__(self, url: str, timeout: float) -> None:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise GlyphgateError("write an endpoint as openai:https://HOST/v1")
        if parts.username or parts.query:
            raise GlyphgateError(f"the endpoint's address takes no key or query; set {KEY}")
        self.host = parts.hostname
        self._url = url.rstrip("/").removesuffix("/images/generations") + "/images/generations"
        self._timeout = timeout
        self._session = requests.Session()
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(max_retries=_RETRY))

    def __call__(self, request: Request) -> Image.Image:
        key = os.environ.get(KEY, "").strip()
        try:
            return self._generate(request, key)
        except (requests.RequestException, GlyphgateError) as error:
            # Servers quote the key that they refuse, and errors are written to the run folder.
            message = str(error).replace(key, "***") if key else str(error)
            raise GlyphgateError(message[:400]) from None

    def _generate(self, request: Request, key: str) -> Image.Image:
        width, height = request.size
        body = {"prompt": request.prompt, "size": f"{width}x{height}", "seed": request.seed}
        body |= request.options
        if body["seed"] is False:
            del body["seed"]
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        answer = self._session.post(self._url, json=body, headers=headers, timeout=self._timeout)
        if answer.status_code in (401, 403):
            raise GlyphgateError(f"{self._url} answered {answer.status_code}; check {KEY}")
        if not answer.ok:
            raise GlyphgateError(f"{self._url} answered {answer.status_code}: {answer.text}")
        try:
            image: dict[str, Any] = answer.json()["data"][0]
            if image.get("b64_json"):
                content = base64.b64decode(image["b64_json"])
            else:  # fetched without the key: the address may be another party's
                content = self._session.get(image["url"], timeout=self._timeout).content
            return Image.open(io.BytesIO(content), formats=("PNG", "JPEG", "WEBP"))
        except (KeyError, IndexError, TypeError, ValueError, UnidentifiedImageError) as error:
            raise GlyphgateError(f"{self._url} answered with no image: {answer.text}") from error
