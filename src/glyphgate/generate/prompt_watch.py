"""Notice when a pipeline cuts, lower-cases or rewrites a prompt before the model sees it."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from rapidfuzz import fuzz

CUT = "The model's tokenizer cut the prompt short, so it may not have seen the text"
LOWERED = "The pipeline lower-cases the prompt, so the model cannot know the text's case"
REWRITTEN = "The pipeline rewrites the prompt before the model sees it"


class _Call(NamedTuple):
    tokenizer: Any
    text: str
    limit: int | None


class PromptWatch:
    """Records what a pipeline passes to its tokenizers.

    Each pipeline has its own limits and clean-up, so they are observed instead of being listed.
    """

    def __init__(self, tokenizers: Iterable[Any]) -> None:
        self._calls: list[_Call] = []
        for tokenizer in tokenizers:
            self._watch(tokenizer)

    def _watch(self, tokenizer: Any) -> None:
        """Give the tokenizer a subclass of its own class that records each call."""
        original = type(tokenizer)
        calls = self._calls

        def recording_call(instance: Any, text: Any = None, *args: Any, **options: Any) -> Any:
            limit = options.get("max_length") or instance.model_max_length
            if options.get("truncation"):  # calls without it only serve the pipeline's warnings
                texts = text if isinstance(text, list) else [text]
                calls.extend(
                    _Call(instance, item, limit) for item in texts if isinstance(item, str)
                )
            return original.__call__(instance, text, *args, **options)

        tokenizer.__class__ = type(original.__name__, (original,), {"__call__": recording_call})

    def remarks(self, prompt: str) -> list[str]:
        """Say what happened to `prompt` in the calls recorded so far, and forget those calls.

        A prompt counts as cut or lower-cased only if no tokenizer kept it intact.
        """
        calls = list(self._calls)
        self._calls.clear()
        start = " ".join(prompt.lower().split())[:300]
        with_prompt = [call for call in calls if _holds_prompt(call, start)]
        if not with_prompt:
            return [REWRITTEN] if calls and start else []
        remarks = []
        if all(len(_tokens(call, call.text)) > (call.limit or 0) for call in with_prompt):
            remarks.append(CUT)
        has_capitals = prompt != prompt.lower()
        if has_capitals and all(_loses_case(call, prompt, start) for call in with_prompt):
            remarks.append(LOWERED)
        return remarks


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
