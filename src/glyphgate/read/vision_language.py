"""Vision-language readers: a model on transformers, or one behind `/chat/completions`.

They repair typos, so they are for the benchmarks that are defined by one, and not for gates.
"""

import base64
import io
import json
import re
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from PIL import Image
from pydantic import BaseModel, ConfigDict, PositiveInt
from requests import Response

from glyphgate.cache import Cache
from glyphgate.client import BadRequestError, Client, masked
from glyphgate.devices import torch_device, why_not_torch
from glyphgate.errors import GlyphgateError, RunError, describe_unknown, require
from glyphgate.networks import weights
from glyphgate.outputs.images import Pixels
from glyphgate.read.answers import NoReadingError
from glyphgate.read.options import EngineOptions
from glyphgate.read.prompted import Instruction, PromptedReader
from glyphgate.read.reader import Backend

_OPTIONAL_PARAMETERS = {"max_tokens", "temperature"}
_UNSUPPORTED = re.compile(r"unsupported|not support|not allowed|instead|only the default", re.I)
_REASONING_TOKENS = 8192


class _Settings(BaseModel):
    """The `ocr_options`. Unknown ones go to the image processor, or into the request's body."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)

    model: str | None = None
    revision: str | None = None
    dtype: Literal["float32", "bfloat16", "float16"] = "float32"
    instruction: str | None = None
    max_tokens: PositiveInt | None = None


class _VisionLanguage(PromptedReader):
    reader_version = "2"  # this also covers how `answers.py` takes the text out of an answer
    unsupported_options = ("profile", "runtime")

    def __init__(self, options: EngineOptions) -> None:
        super().__init__(options)
        self._settings = options.own(_Settings)
        self._extra_options = dict(self._settings.model_extra or {})

    def instructed(self, instruction: Instruction) -> Instruction:
        text = self._settings.instruction or instruction.text
        tokens = (
            self._settings.max_tokens
            or self._extra_options.get("max_completion_tokens")  # OpenAI's name for the limit
            or instruction.tokens
        )
        return replace(instruction, text=text, tokens=tokens)

    def _signature_with(self, **fields: object) -> dict[str, str]:
        """Build a signature from these fields and the user's options, leaving out empty ones."""
        extra = ", ".join(f"{key}={value}" for key, value in sorted(self._extra_options.items()))
        chosen = self._settings.model_dump(include={"instruction", "max_tokens"})
        signature = fields | chosen | {"options": extra}
        return {key: str(value) for key, value in signature.items() if value}


class Transformers(_VisionLanguage):
    """`transformers:NAME_OR_FOLDER`: an image-text-to-text model, decoded greedily."""

    large = True

    @cached_property
    def _name(self) -> str:
        name = self.options.source or self._settings.model
        if not name:
            raise GlyphgateError("name its model, as in --ocr transformers:NAME_OR_FOLDER")
        return name

    @cached_property
    def _folder(self) -> Path:
        name = self._name
        require("vlm", "torch", "torchvision", "transformers")
        return weights.snapshot(name, self._settings.revision)

    def signature(self) -> dict[str, str]:
        folder = self._folder
        if Path(self._name).is_dir():
            model = "a local folder"  # and not its path, because the folder may be moved
            revision = weights.fingerprint(folder, Cache(None))[:24]
        else:
            model = self._name
            revision = folder.name
        return self._signature_with(model=model, revision=revision, precision=self._settings.dtype)

    def runs_on(self) -> Backend:
        place = self.options.place
        return Backend(torch_device(place).partition(":")[0], "torch", why_not_torch(place))

    def load(self) -> str:
        import torch
        import transformers

        from glyphgate.networks.pretrained import load_complete

        self._processor: Any = transformers.AutoProcessor.from_pretrained(
            self._folder, **self._extra_options
        )
        known = {"min_pixels", "max_pixels", *self._processor.image_processor.to_dict()}
        unrecognised = sorted(self._extra_options.keys() - known)
        if unrecognised:
            choices = [*known, *_Settings.model_fields]
            raise GlyphgateError(describe_unknown("option", unrecognised[0], choices))
        self._device = torch_device(self.options.place)
        model_class = transformers.AutoModelForImageTextToText
        dtype = getattr(torch, self._settings.dtype)
        self._model = load_complete(model_class, self._folder, dtype=dtype).to(self._device)
        return self._device.partition(":")[0]

    def answer(self, image: Pixels, instruction: Instruction) -> tuple[str, bool]:
        from glyphgate.networks.torch_state import inference

        content = [{"type": "image"}, {"type": "text", "text": instruction.text}]
        prompt = self._processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True, tokenize=False
        )
        # Gemma's chat template writes the first token, which its tokenizer would add once more.
        first_token = self._processor.tokenizer.bos_token
        inputs = self._processor(
            text=[prompt],
            images=[Image.fromarray(image)],
            add_special_tokens=not (first_token and prompt.startswith(first_token)),
            return_tensors="pt",
        )
        with inference(self._device, self.options.torch_threads):
            inputs = inputs.to(self._device, self._model.dtype)
            limits = {"do_sample": False, "num_beams": 1, "max_new_tokens": instruction.tokens}
            tokens = self._model.generate(**inputs, **limits)[0, inputs["input_ids"].shape[1] :]
        end_tokens = self._model.generation_config.eos_token_id
        ended = int(tokens[-1]) in (end_tokens if isinstance(end_tokens, list) else [end_tokens])
        text = self._processor.decode(
            tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
        if prompt.rstrip().endswith("<think>"):  # the prompt has opened the model's reasoning
            text = f"<think>{text}"
        return text, len(tokens) >= instruction.tokens and not ended


class Chat(_VisionLanguage):
    """`openai:URL`: a model that vLLM, SGLang or a hosted service serves."""

    remote = True

    def __init__(self, options: EngineOptions) -> None:
        super().__init__(options)
        self._refused_parameters: set[str] = set()

    @cached_property
    def _client(self) -> Client:
        return Client(self.options.source, "/chat/completions", self.options.timeout)

    @cached_property
    def _model(self) -> str:
        """The model that the user named, or else the only one that the server lists."""
        client = self._client
        if self._settings.model:
            return self._settings.model
        try:
            (only,) = json.loads(client.fetch(f"{client.base}/models"))["data"]
            return str(only["id"])
        except RunError:  # the server has refused the API key
            raise
        except (GlyphgateError, ValueError, LookupError, TypeError) as error:
            raise GlyphgateError("name its model, as in --ocr-options model=NAME") from error

    def signature(self) -> dict[str, str]:
        return self._signature_with(model=self._model, revision=self._settings.revision)

    def runs_on(self) -> Backend:
        return Backend("a server", self._client.server)

    def load(self) -> str:
        return self.runs_on().device

    def answer(self, image: Pixels, instruction: Instruction) -> tuple[str, bool]:
        picture = io.BytesIO()
        Image.fromarray(image).save(picture, "PNG", compress_level=1)
        link = f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"
        content = [
            {"type": "image_url", "image_url": {"url": link}},
            {"type": "text", "text": instruction.text},
        ]
        answer = self._post([{"role": "user", "content": content}], instruction.tokens)
        try:
            choice = answer.json()["choices"][0]
            message = choice["message"]
            ending = choice.get("finish_reason")
            if message.get("refusal") or ending == "content_filter":
                why = message.get("refusal") or ending
                raise NoReadingError(masked(f"the reader refused the picture: {why}"))
            if ending in (None, "stop", "eos", "length"):
                cut = ending == "length"
                if cut and _hidden_reasoning(answer.json()):
                    raise NoReadingError(
                        "the reader's reasoning left too few tokens for its answer; raise their "
                        "limit with --ocr-options max_tokens=N"
                    )
                return _content_of(message, cut), cut
        except (ValueError, LookupError, TypeError, AttributeError):
            pass  # the answer is malformed, which is reported below
        raise GlyphgateError(str(self._client.lacking("no reading", answer)))

    def _post(self, messages: list[Any], tokens: int) -> Response:
        """Send a request. If the server refuses one of our own parameters, do without it."""
        while True:
            body = self._body(messages, tokens)
            try:
                return self._client.post(body)
            except BadRequestError as error:
                ours = (_OPTIONAL_PARAMETERS & body.keys()) - self._extra_options.keys()
                refused = {name for name in ours if _is_refused(name, str(error))}
                if not refused:
                    raise
                self._refused_parameters |= refused

    def _body(self, messages: list[Any], tokens: int) -> dict[str, Any]:
        body = {"model": self._model, "messages": messages, **self._extra_options}
        if "temperature" not in self._refused_parameters:
            body.setdefault("temperature", 0)
        if "max_completion_tokens" in body:
            return body | {"max_completion_tokens": tokens}
        if "max_tokens" not in self._refused_parameters:
            return body | {"max_tokens": tokens}
        # OpenAI's reasoning models count their hidden reasoning against this limit too.
        room = 0 if self._settings.max_tokens else _REASONING_TOKENS
        return body | {"max_completion_tokens": tokens + room}


def _is_refused(parameter: str, message: str) -> bool:
    """Whether an error says that a model takes no such parameter, and not that it is too large."""
    return bool(re.search(rf"\b{parameter}\b", message) and _UNSUPPORTED.search(message))


def _hidden_reasoning(answer: dict[str, Any]) -> bool:
    details = (answer.get("usage") or {}).get("completion_tokens_details") or {}
    return bool(details.get("reasoning_tokens"))


def _content_of(message: dict[str, Any], cut: bool) -> str:
    """Return a message's text. Reasoning in a separate field becomes an empty `<think>` block."""
    content = message.get("content")
    reasoned = any(message.get(field) for field in ("reasoning", "reasoning_content"))
    if isinstance(content, list):
        reasoned = reasoned or any(part["type"] != "text" for part in content)
        content = "".join(part["text"] for part in content if part["type"] == "text")
    if content is None and (reasoned or cut):
        content = ""
    if not isinstance(content, str):
        raise TypeError("the content is not text")
    return f"<think></think>{content}" if reasoned else content
