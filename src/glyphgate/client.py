"""The client for OpenAI-compatible servers, whether they draw pictures or read them."""

import base64
import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Self
from urllib.parse import urljoin, urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3 import BaseHTTPResponse
from urllib3.exceptions import LocationParseError, MaxRetryError
from urllib3.util import Retry, parse_url

from glyphgate.errors import GlyphgateError, RefusedError, RunError

_OPENAI_KEY = "OPENAI_API_KEY"
_OTHER_KEY = "GLYPHGATE_API_KEY"
_OPENAI_HOST = re.compile(r"([a-z]{2}\.)?api\.openai\.com")  # includes the regional hosts
_LONGEST_WAIT = 600  # seconds
_MODERATION_CODES = (
    "moderation_blocked",
    "content_policy_violation",
    "content_filter",
    "contentFilter",
)


_PASSING_FAULTS = (408, 429, 500, 502, 503, 504)
_RETRIES = 4
# The seconds to wait after each 429 that names no time. Limits are per minute, and these make two.
_RATE_LIMIT_WAITS = (2, 4, 8, 16, 30, 60)


class BadRequestError(GlyphgateError):
    """A server does not accept something in a request's body."""


class _Retry(Retry):
    def is_retry(self, method: str, status_code: int, has_retry_after: bool = False) -> bool:
        return status_code >= 400  # `increment` decides, because only it sees the headers

    def increment(self, *args: Any, **options: Any) -> Self:
        """Count one more try, or raise `MaxRetryError` if there is to be none."""
        response = options.get("response")
        is_limited = response is not None and response.status == 429
        earlier = [past for past in self.history if (past.status == 429) == is_limited]
        is_worth_it = len(earlier) < (len(_RATE_LIMIT_WAITS) if is_limited else _RETRIES)
        if response is not None:
            advice = response.headers.get("x-should-retry", "").lower()
            may_pass = advice == "true" or (
                advice != "false" and response.status in _PASSING_FAULTS
            )
            is_worth_it = is_worth_it and may_pass
        if not is_worth_it:
            raise MaxRetryError(options["_pool"], args[1], options.get("error"))
        return super().increment(*args, **options)

    def sleep_for_retry(self, response: BaseHTTPResponse) -> bool:
        """Return whether the server has named a wait. urllib3 takes one of 0 for none."""
        return super().sleep_for_retry(response) or response.headers.get("retry-after") == "0"

    def get_backoff_time(self) -> float:
        if self.history and self.history[-1].status == 429:
            return _RATE_LIMIT_WAITS[sum(past.status == 429 for past in self.history) - 1]
        return min(super().get_backoff_time(), _RETRIES)

    def get_retry_after(self, response: BaseHTTPResponse) -> float | None:
        """Also accept milliseconds and fractions. urllib3 parses only whole seconds and dates."""
        for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
            with suppress(KeyError, ValueError):
                return max(0.0, min(float(_LONGEST_WAIT), float(response.headers[header]) * unit))
        with suppress(Exception):  # try it as a date; if that fails, the usual back-off applies
            return min(_LONGEST_WAIT, super().get_retry_after(response) or 0)
        return None


_RETRY = _Retry(
    total=_RETRIES + len(_RATE_LIMIT_WAITS),
    read=0,  # a request that timed out may still have been paid for
    allowed_methods=None,
    backoff_factor=0.5,
    raise_on_status=False,
)


class Client:
    """Posts to `route` under a server's address. It can be shared between threads."""

    def __init__(self, url: str, route: str, timeout: float) -> None:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise GlyphgateError("write an endpoint as openai:https://HOST/v1")
        self._variable = _key_variable(url)
        if parts.username is not None or parts.query:
            raise GlyphgateError(
                f"the endpoint's address takes no key or query; set {self._variable}"
            )
        self.host = parts.hostname
        self.server = parts.netloc
        self.base = url.rstrip("/").removesuffix(route)
        self.url = self.base + route
        self._timeout = timeout
        self._session = requests.Session()
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(max_retries=_RETRY, pool_maxsize=256))

    def post(self, body: Mapping[str, Any]) -> requests.Response:
        return self._ask("POST", self.url, json=body)

    def post_form(self, fields: Mapping[str, Any], files: Mapping[str, Any]) -> requests.Response:
        """Post files. A field that is not a string is written as JSON."""
        texts = {
            name: value if isinstance(value, str) else json.dumps(value)
            for name, value in fields.items()
        }
        return self._ask("POST", self.url, data=texts, files=files)

    def fetch(self, link: str) -> bytes:
        """Return the content of a link in an answer: an absolute or relative URL, or a data URI."""
        if link.startswith("data:"):
            return base64.b64decode(link.partition(",")[2])
        return self._ask("GET", urljoin(self.url, link)).content

    def lacking(self, what: str, answer: requests.Response) -> GlyphgateError:
        """Make the error for an answer that has a successful status but the wrong content."""
        return _error(f"{self.url} answered with {what}", answer)

    def _ask(self, method: str, url: str, **body: Any) -> requests.Response:
        same_server = urlsplit(url)[:2] == urlsplit(self.url)[:2]  # no other may be sent the key
        key = _key(self._variable) if same_server else ""
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        shown = url.partition("?")[0]  # a link's query may hold a secret signature
        try:
            answer = self._session.request(
                method, url, headers=headers, timeout=self._timeout, **body
            )
        except (requests.RequestException, UnicodeError) as error:
            reason = str(error).replace(urlsplit(url).query or "\0", "...")
            raise GlyphgateError(masked(f"{shown} gave no answer: {reason}")) from None
        if same_server and answer.status_code == 401:  # every later request would fail too
            raise RunError(str(_error(f"{shown} answered 401 ({self._advice_on_key()})", answer)))
        if not answer.ok:
            raise _error(f"{shown} answered {answer.status_code}", answer)
        return answer

    def _advice_on_key(self) -> str:
        if _key(self._variable):
            return f"check {self._variable}"
        advice = f"no key was sent; set {self._variable}"
        if _key(_OPENAI_KEY):
            advice += f", since {_OPENAI_KEY} goes only to OpenAI"
            advice += " or to the host and port in OPENAI_BASE_URL"
        return advice


def _key_variable(url: str) -> str:
    """Name the environment variable with this server's key. No server gets another's key."""
    server = _server(url)
    scheme, host, port = server
    if (scheme, port) == ("https", 443) and _OPENAI_HOST.fullmatch(host):
        return _OPENAI_KEY
    if _key(_OPENAI_KEY) and server == _server(os.environ.get("OPENAI_BASE_URL", "").strip()):
        return _OPENAI_KEY
    return _OTHER_KEY


def _server(url: str) -> tuple[str | None, str, int]:
    """Return a URL's scheme, host and port.

    This uses the parser that makes the connection. Two parsers could disagree about the host.
    """
    try:
        parts = parse_url(url)
    except LocationParseError as error:
        raise GlyphgateError("the endpoint's address, or OPENAI_BASE_URL, is not valid") from error
    return parts.scheme, parts.host or "", parts.port or (443 if parts.scheme == "https" else 80)


def _key(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def masked(message: str) -> str:
    """Hide the API keys in a message, and shorten it to one line.

    Servers quote the key that they refuse, and errors are written to the run folder.
    """
    for variable in (_OPENAI_KEY, _OTHER_KEY):
        key = _key(variable)
        if key:
            escaped = repr(key)[1:-1]
            message = message.replace(key, "***").replace(escaped, "***")
    return " ".join(message.split())[:500]


def _error(what: str, answer: requests.Response) -> GlyphgateError:
    reason = text = answer.content[:100_000].decode(errors="replace")
    with suppress(ValueError, LookupError, TypeError):
        reason = str(answer.json()["error"]["message"])
    refused = answer.status_code < 500 and any(code in text for code in _MODERATION_CODES)
    message = masked(f"{what}: {reason}")
    if refused:
        return RefusedError(message)
    return BadRequestError(message) if answer.status_code == 400 else GlyphgateError(message)
