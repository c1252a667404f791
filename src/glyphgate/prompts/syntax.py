"""Remove what a prompt says to the program that runs the model, such as weights and settings."""

import re

from glyphgate.prompts.errors import AmbiguousError
from glyphgate.prompts.quotes import Quote

_NEGATIVE = r"negative[ _-]?prompts?|(?:负面|负向|反向)提示词?|ネガティブプロンプト"
# These labels are also ordinary words, so they count only where a line or a field starts.
_SHORT_NEGATIVE = r"negatives?|neg(?:[ _]prompt)?|undesired content|avoid|exclude"
_LABEL_END = r"[* ]{0,3}[:=：]"
_NOT_THE_PROMPT = re.compile(
    rf"\(?(?:{_NEGATIVE}){_LABEL_END}"
    rf"|(?:^|(?<=[|;,.(\t]))[ *#-]{{0,5}}(?:{_SHORT_NEGATIVE}){_LABEL_END}"
    r"|(?<!\S)(?:--|—)(?:no|n|neg|negative(?:[_-]prompt)?)[ =]"
    r"|(?:^|(?<=, ))Steps: \d+(?:, [A-Z]|$)",
    re.IGNORECASE | re.MULTILINE,
)
_POSITIVE = re.compile(
    rf"^[ *#-]{{0,5}}(?:positive(?:[ _]prompt)?|prompt){_LABEL_END}\**",
    re.IGNORECASE | re.MULTILINE,
)
_TAG = re.compile(r"<(?:lora|lyco|hypernet|embed|embedding|segment):[^<>]{0,300}>", re.IGNORECASE)
_FENCE = re.compile(r"^```\w*$", re.MULTILINE)

_NUMBER = r"(?:[0-2]?\.\d{1,3}|[0-2])"
# A weight as A1111 and ComfyUI, InvokeAI and NovelAI write it. "(9:2)" is a score or a time.
_WEIGHTED = re.compile(
    rf"\(([^()]+?)(?:(?<!\d):{_NUMBER}|:[0-2]?\.\d{{1,3}})\)"
    rf"|\(([^()]+)\)(?:[0-2]\.\d{{1,3}}|\++(?!\d))"
    rf"|(?<![\w.]){_NUMBER}::([^:]+)::"
    r"|\(\(([^()]+)\)\)"
)
_MAYBE_WEIGHTED = re.compile(r"\([^()]{1,200}: [0-2]?\.\d{1,3}\)")
# A part of a template that was still to be filled in, or a choice that the program would make.
_PLACEHOLDER = re.compile(
    r"\{[^{}\n;=]{0,80}\w\}|__\w[\w/-]{0,80}__|^\[[^\[\]]*\]$|\[[^\[\]]{1,80}\|[^\[\]]{1,80}\]"
    r"|[\[<](?:your|insert|text|name)\b[^\[\]<>]{0,80}[\]>]",
    re.IGNORECASE,
)
_ESCAPE = re.compile(r"\\(?:r\\n|[nt\"'()\[\]]|u(?![dD][89a-fA-F])[0-9a-fA-F]{4})")
_PATH_OR_FORMULA = re.compile(r"[A-Za-z]:\\|\\(?:nu|neq|nabla|times|theta|tau|text|to)\b")
_SPACES = {"n": "\n", "r\\n": "\n", "t": " "}
_MOST_NESTED = 8


def positive_part(text: str) -> str:
    """Return a prompt without the negative prompt and the settings that are written with it."""
    cut = _first_outside_quotes(text)
    label = _POSITIVE.search(text)
    if cut and label and label.start() >= cut.end() and not text[: cut.start()].strip():
        text = text[label.end() :]  # the negative prompt came first
        cut = _first_outside_quotes(text)
    return text[: cut.start()].strip().rstrip("|;,").rstrip() if cut else text.strip()


def _first_outside_quotes(text: str) -> re.Match[str] | None:
    """Find where the prompt ends. A sign may itself say "Avoid: sugar" or "git --no pager"."""
    for match in _NOT_THE_PROMPT.finditer(text):
        line_start = text.rfind("\n", 0, match.start()) + 1
        before = text[max(line_start, match.start() - 300) : match.start()]
        is_quoted = re.search(r"(?:(?<![^\s(:])[\"']|[“「])(?:\w'\w|[^\"'”」])*$", before)
        is_closed = re.match(r"[^\n\"”」']*(?<!\s)[\"”」']", text[match.end() : match.end() + 300])
        if not (is_quoted and is_closed):
            return match
    return None


def plain_prompt(prompt: str) -> str:
    """Return the part of a prompt that describes the picture, with ordinary quotation marks."""
    prompt = _FENCE.sub("", _TAG.sub("", positive_part(prompt))).strip()
    label = _POSITIVE.match(prompt)
    if label:
        prompt = prompt[label.end() :].strip()
    for mark in "\"'":
        # If every mark is escaped, the prompt was copied out of a program's source.
        if not re.search(rf"(?<![\\\w]){mark}", prompt):
            prompt = re.sub(rf"\\{{1,7}}{mark}", mark, prompt)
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
    return text.strip()


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[0][1:]
    return chr(int(code[1:], 16)) if code.startswith("u") else _SPACES.get(code, code)
