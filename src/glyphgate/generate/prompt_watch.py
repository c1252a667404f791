"""What a pipeline's tokenizers were really given of a prompt."""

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
    """Each pipeline has its own limits and clean-up, so they are observed and not listed."""

    def __init__(self, tokenizers: Iterable[Any]) -> None:
        self._calls: list[_Call] = []
        for tokenizer in tokenizers:
            self._watch(tokenizer)

    def _watch(self, tokenizer: Any) -> None:
        kind, calls = type(tokenizer), self._calls

        def call(own: Any, text: Any = None, *more: Any, **given: Any) -> Any:
            limit = given.get("max_length") or own.model_max_length
            if given.get("truncation"):  # calls without it only serve the pipeline's warnings
                texts = text if isinstance(text, list) else [text]
                calls.extend(_Call(own, one, limit) for one in texts if isinstance(one, str))
            return kind.__call__(own, text, *more, **given)

        tokenizer.__class__ = type(kind.__name__, (kind,), {"__call__": call})

    def remarks(self, prompt: str) -> list[str]:
        """On the calls since the last time. One tokenizer that keeps all of a prompt is enough."""
        calls, self._calls[:] = list(self._calls), []
        start = " ".join(prompt.lower().split())[:300]
        own = [
            call
            for call in calls
            if len(call.text) >= len(start) / 2
            and fuzz.partial_ratio(start, call.text.lower()) >= 80
        ]
        if not own:
            return [REWRITTEN] * bool(calls and start)
        cut = all(len(_tokens(call, call.text)) > (call.limit or 0) for call in own)
        lowered = prompt != prompt.lower() and all(
            (start[:40] in call.text and start[:40] not in prompt)
            or _tokens(call, call.text) == _tokens(call, call.text.lower())
            for call in own
        )
        return [CUT] * cut + [LOWERED] * lowered


def _tokens(call: _Call, text: str) -> list[int]:
    return list(call.tokenizer(text, verbose=False)["input_ids"])
