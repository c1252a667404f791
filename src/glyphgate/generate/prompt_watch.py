"""Notice when a pipeline cuts, lower-cases or rewrites a prompt before the model sees it."""

from functools import wraps
from typing import Any, NamedTuple

from rapidfuzz import fuzz

CUT = "The pipeline cut the prompt short, so the model may not have seen the text"
LOWERED = "The pipeline lower-cases the prompt, so the model cannot know the text's case"
REWRITTEN = "The pipeline rewrites the prompt before the model sees it"


class _Call(NamedTuple):
    tokenizer: Any
    text: str
    limit: int | None  # the number of tokens at which the call truncates, if it does


class PromptWatch:
    """Records what a pipeline passes to its tokenizers, and how long its embeddings are.

    Each pipeline has its own limits and clean-up, so they are observed instead of being listed.
    `max_sequence_length` is the pipeline's parameter of that name, if it has one.
    """

    def __init__(self, pipeline: Any, max_sequence_length: int | None) -> None:
        self._calls: list[_Call] = []
        self._embedded_lengths: list[int] = []
        self._max_sequence_length = max_sequence_length
        for name, part in pipeline.components.items():
            if name.startswith(("tokenizer", "processor")):
                tokenizer = getattr(part, "tokenizer", part)  # a processor passes text on to it
                if hasattr(tokenizer, "model_max_length"):
                    self._watch_tokenizer(tokenizer)
        if hasattr(pipeline, "encode_prompt"):
            self._watch_embeddings(pipeline)

    def _watch_tokenizer(self, tokenizer: Any) -> None:
        """Give the tokenizer a subclass of its own class that records each call."""
        original = type(tokenizer)
        calls = self._calls

        def recording_call(instance: Any, text: Any = None, *args: Any, **options: Any) -> Any:
            limit = None
            if options.get("truncation") not in (None, False, "do_not_truncate"):
                limit = options.get("max_length") or instance.model_max_length
            texts = text if isinstance(text, list) else [text]
            calls.extend(_Call(instance, item, limit) for item in texts if isinstance(item, str))
            return original.__call__(instance, text, *args, **options)

        tokenizer.__class__ = type(original.__name__, (original,), {"__call__": recording_call})

    def _watch_embeddings(self, pipeline: Any) -> None:
        encode = pipeline.encode_prompt

        @wraps(encode)
        def recording_encode(*args: Any, **options: Any) -> Any:
            result = encode(*args, **options)
            embeddings = result[0] if isinstance(result, tuple) else result
            if getattr(embeddings, "ndim", 0) == 3:
                self._embedded_lengths.append(embeddings.shape[1])
            return result

        pipeline.encode_prompt = recording_encode

    def remarks(self, prompt: str) -> list[str]:
        """Say what happened to `prompt` in the calls recorded so far, and forget those calls.

        A prompt counts as cut or lower-cased only if no tokenizer kept it intact.
        """
        try:
            return self._remarks(prompt.strip(), list(self._calls)) if prompt.strip() else []
        finally:
            self._calls.clear()
            self._embedded_lengths.clear()

    def _remarks(self, prompt: str, calls: list[_Call]) -> list[str]:
        start = " ".join(prompt.lower().split())[:300]
        with_prompt = [call for call in calls if _holds_prompt(call, start)]
        if not with_prompt:
            return [REWRITTEN] if calls else []
        by_tokenizer: dict[int, list[_Call]] = {}
        for call in with_prompt:
            by_tokenizer.setdefault(id(call.tokenizer), []).append(call)
        remarks = []
        if all(self._cuts(own_calls, prompt) for own_calls in by_tokenizer.values()):
            remarks.append(CUT)
        has_capitals = prompt != prompt.lower()
        if has_capitals and all(_loses_case(call, prompt, start) for call in with_prompt):
            remarks.append(LOWERED)
        return remarks

    def _cuts(self, calls: list[_Call], prompt: str) -> bool:
        """Whether the end of the prompt is lost in one tokenizer's calls, or right after them."""
        # Some pipelines tokenise the whole text to measure it, and then shorten it themselves.
        longest = max(calls, key=lambda call: len(call.text))
        if self._max_sequence_length in self._embedded_lengths:  # the embeddings may be cut off
            alone = longest.tokenizer(prompt, add_special_tokens=False, verbose=False)["input_ids"]
            if len(alone) > max(self._embedded_lengths):
                return True
        limits = [call.limit for call in calls if call.limit]
        if not limits:
            return False
        # Losing only the end of a chat template, after the prompt, takes none of the text away.
        before, found, _ = longest.text.rpartition(prompt)
        return len(_tokens(longest, before + found or longest.text)) > max(limits)


def _holds_prompt(call: _Call, start: str) -> bool:
    """Return whether a call's text resembles `start`, the prompt's beginning in lower case."""
    long_enough = len(call.text) >= len(start) / 2
    return long_enough and fuzz.partial_ratio(start, call.text.lower()) >= 80


def _loses_case(call: _Call, prompt: str, start: str) -> bool:
    """Return whether the pipeline lower-cased the prompt, or the tokenizer ignores case."""
    if start[:40] in call.text and start[:40] not in prompt:
        return True
    return _tokens(call, call.text) == _tokens(call, call.text.lower())


def _tokens(call: _Call, text: str) -> list[int]:
    return list(call.tokenizer(text, verbose=False)["input_ids"])
