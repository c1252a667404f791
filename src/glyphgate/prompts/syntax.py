"""Remove what a prompt says to the program that runs the model, such as weights and settings."""

import html
import re
from collections.abc import Iterator
from itertools import islice

from glyphgate.metrics.characters import plain_spaces
from glyphgate.prompts.errors import AmbiguousError
from glyphgate.prompts.quotes import Quote

_LABEL_END = r"[* ]{0,3}[:=：]"
# After one of these, nothing more belongs to the prompt.
_END = re.compile(
    r"\(?(?:negative[ _-]?(?:prompts?|keywords)|(?:负面|负向|反向)提示词?|ネガティブプロンプト)"
    rf"(?:{_LABEL_END}| ?[-\n\"])"
    r"|(?<!\S)--(?:no|n|neg|negative(?:[_-]prompt)?)[ =]|(?<=\S )### "
    r"|(?:^|(?<=, ))Steps: \d+(?:, (?:Sampler|CFG|Seed|Size|Schedule)|\Z)",
    re.IGNORECASE | re.MULTILINE,
)
# These labels are also ordinary words. Each takes only the rest of its line or of its brackets.
_SHORT_LABEL = re.compile(
    r"(?:^|(?<=[|;,.(\[\t])|(?<=\S[\"'”]) )[ *#-]{0,5}(?:negatives?|neg(?:[ _]prompt)?|avoid"
    rf"|things to avoid|undesired content|exclude|do not include){_LABEL_END}\s*[^\n)\]]*",
    re.IGNORECASE | re.MULTILINE,
)
_FLAGS = re.compile(r" --[a-z]{1,8}\b")  # such as Midjourney's, which come last
_NEGATIVE_WEIGHT = re.compile(r"[\"'”]\s*:{1,2} ?-\d")
_POSITIVE = re.compile(
    rf"^[ *#-]{{0,5}}(?:positive(?:[ _]prompt)?|prompt){_LABEL_END}\**",
    re.IGNORECASE | re.MULTILINE,
)
# After a description, "positive" and "negative" may label two parts of the picture.
_POLE = re.compile(
    rf"\S[\s(]+positive(?: (?!prompt)\w+)?{_LABEL_END} *[\"'“][^\"'”]{{1,24}}[\"'”](?:[.,;]|\s)",
    re.IGNORECASE,
)
_TAG = re.compile(r"<(?:lora|lyco|hypernet|embed|embedding|segment):[^<>]{0,300}>", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:quot|amp|apos|#3[49]);")
_FENCE = re.compile(r"^```\w*$", re.MULTILINE)

_NUMBER = r"(?:[0-3]?\.\d{1,3}|[0-3]\.?)"
# A weight as A1111 and ComfyUI, InvokeAI and NovelAI write it. "(9:2)" is a score or a time.
_WEIGHTED = re.compile(
    rf"\(([^()]+?)(?:(?<!\d):{_NUMBER}|:[0-2]?\.\d{{1,3}})\)"
    rf"|\(([^()]+)\)(?:[0-2]\.\d{{1,3}}|\++(?!\d))"
    rf"|(?<![\w.]){_NUMBER}::([^:]+)::"
    r"|\({2,8}([^()]+)\){2,8}|\*\*([^*]+)\*\*"
)
_MAYBE_WEIGHTED = re.compile(r"\([^()]{1,200}: [0-2]?\.\d{1,3}\)")
# A part of a template that was still to be filled in, or a choice that the program would make.
_PLACEHOLDER = re.compile(
    r"\{[^{}\n;=]{0,80}\w\}|__\w[\w/-]{0,80}__|^\[[^\[\]]*\]$|\[[^\[\]]{1,80}\|[^\[\]]{1,80}\]"
    r"|[\[<](?:your|insert|text|name)\b[^\[\]<>]{0,80}[\]>]",
    re.IGNORECASE,
)
_ESCAPE = re.compile(r"\\(?:r\\n|\\n|[nt%&#$\"'()\[\]]|u(?![dD][89a-fA-F])[0-9a-fA-F]{4})")
_PATH_OR_FORMULA = re.compile(r"[A-Za-z]:\\|\\(?:nu|neq|nabla|times|theta|tau|text|to)\b")
_SPACES = {"n": "\n", "r\\n": "\n", "\\n": "\n", "t": " "}
_MOST_NESTED = 8
_MOST_LABELS = 100


def positive_part(text: str) -> str:
    """Return a prompt without the negative prompt and the settings that are written with it."""
    end = next(_outside_quotes(_END, text), None)
    if end and not text[: end.start()].strip(" #*\n"):  # the negative prompt comes first
        label = _POSITIVE.search(text, end.end())
        text = text[label.end() :] if label else ""
        end = next(_outside_quotes(_END, text), None)
    kept = text[: end.start()] if end else text
    labels = [] if _POLE.search(kept) else list(_outside_quotes(_SHORT_LABEL, kept))
    for match in reversed(labels):
        kept = kept[: match.start()] + kept[match.end() :]
    return text.strip() if kept == text else kept.rstrip("|;,[(#* \n").strip()


def _outside_quotes(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """Find a pattern, but not within a sign that says "Avoid: sugar" or "git --no pager"."""
    for match in islice(pattern.finditer(text), _MOST_LABELS):
        start = match.start()
        before = text[max(0, start - 300) : start].rpartition("\n")[2]
        is_quoted = re.search(r"(?:(?<![^\s(:])[\"']|[“「])(?:\w'\w|[^\"'”」])*$", before)
        is_closed = re.match(r"[^\n\"”」']*(?<!\s)[\"”」']", text[start : start + 300])
        if not (is_quoted and is_closed):
            yield match


def plain_prompt(prompt: str) -> str:
    """Return the part of a prompt that describes the picture, with ordinary quotation marks."""
    prompt = _FENCE.sub("", _TAG.sub("", positive_part(plain_spaces(prompt)))).strip()
    prompt = _ENTITY.sub(lambda entity: html.unescape(entity[0]), prompt)
    prompt = re.sub(r"\\u201[89cd]", _unescaped, prompt)
    flags = next(_outside_quotes(_FLAGS, prompt), None)
    prompt = prompt[: flags.start()] if flags else prompt
    if _NEGATIVE_WEIGHT.search(prompt):
        raise AmbiguousError("a quote has a negative weight, and so may be text that is not wanted")
    if _POLE.search(prompt) and next(_outside_quotes(_SHORT_LABEL, prompt), None):
        raise AmbiguousError(
            '"positive" and "negative" could label two prompts, or two texts to draw'
        )
    label = _POSITIVE.match(prompt)
    if label:
        prompt = prompt[label.end() :].strip()
    for mark in "\"'":
        # If every mark is escaped, the prompt was copied out of a program's source.
        if not re.search(rf"(?<![\\\w]){mark}", prompt):
            prompt = re.sub(rf"\\{{1,7}}{mark}", mark, prompt)
    prompt = re.sub(r"(?<![^\s(:])(?:``|'')(?=\w)([^`'\"]+)(?:``|'')", r'"\1"', prompt)
    return re.sub(r'(?<![^\s(:])("{2,3})(?=\w)([^"]+)\1', r'"\2"', prompt)


def plain_text(quote: Quote) -> str:
    """Return a quote's words, without weights and escapes. Raises if the words are not known."""
    text = quote.text
    for _ in range(_MOST_NESTED):
        text = _WEIGHTED.sub(lambda match: match[match.lastindex or 0], text)
    if _MAYBE_WEIGHTED.search(text):
        raise AmbiguousError(f"in {text!r:.80}, the number could be a weight or text to draw")
    if _PLACEHOLDER.search(text):
        raise AmbiguousError(f"{text!r:.80} could be text to draw, or a placeholder for it")
    if not _PATH_OR_FORMULA.search(text):
        text = _ESCAPE.sub(_unescaped, text)
    return re.sub(r"<br ?/?>", "\n", text).strip()


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[0][1:]
    return chr(int(code[1:], 16)) if code.startswith("u") else _SPACES.get(code, code)
