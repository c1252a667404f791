"""Work out the value at a link of a ComfyUI graph, for the nodes whose effect is known."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from glyphgate import limits
from glyphgate.prompts.errors import UnknownPromptError

TEXT_INPUT = re.compile(
    r"text(_[gl])?|prompt|t5xxl|clip_[lg]|llama|qwen\w*|(user|positive)_prompt|populated_text"
)
# Many packs have a node of their own that only holds a text, or shows it and passes it on.
_HOLDS_A_VALUE = re.compile(
    r"Primitive\w*|PreviewAny|Reroute|ShowText.*|(\w+ )?(String|Text|Prompt)"
    r"( ?(Constant|Literal|Box|Multiline|Text))*",
    re.IGNORECASE,
)
_VALUE_INPUTS = ("value", "source", "string", "text", "prompt", "String", "Text")
_CASES: dict[str, Callable[[str], str]] = {
    "UPPERCASE": str.upper,
    "lowercase": str.lower,
    "Capitalize": str.capitalize,
    "Title Case": str.title,
}
_TRIMS: dict[str, Callable[[str], str]] = {
    "Both": str.strip,
    "Left": str.lstrip,
    "Right": str.rstrip,
}
_LONGEST_CHAIN = 100


class Node(NamedTuple):
    kind: str
    inputs: Mapping[str, Any]


class Graph:
    """A graph's nodes, by name. Nothing in the file is run: a few nodes' effects are imitated."""

    def __init__(self, document: Mapping[str, Any]) -> None:
        self.nodes = {
            name: Node(str(node.get("class_type")), node["inputs"])
            for name, node in document.items()
            if isinstance(node, dict) and isinstance(node.get("inputs"), dict)
        }
        self._values: dict[str, Any] = {}
        self._depth = 0

    def node_at(self, link: list[Any]) -> Node:
        node = self.nodes.get(str(link[0])) if link else None
        if not node:
            raise UnknownPromptError("its ComfyUI graph has a link to a node that is not there")
        return node

    def past_switches(self, value: Any) -> Any:
        """Follow a link through any switches, to the input that each of them has chosen."""
        for _ in range(_LONGEST_CHAIN):
            if not isinstance(value, list):
                return value
            kind, inputs = self.node_at(value)
            if kind == "ComfySwitchNode":
                chosen = "on_true" if self._value(inputs.get("switch")) else "on_false"
                value = inputs.get(chosen)
            elif kind == "Any Switch (rgthree)":
                value = next((inputs[name] for name in sorted(inputs) if "any_" in name), None)
            else:
                return value
        raise UnknownPromptError("its ComfyUI graph goes in a circle")

    def text(self, value: Any) -> str:
        """Return the text of an input, whether it is typed there or comes by a link."""
        text = self._value(value)
        return text if isinstance(text, str) else ""

    def _value(self, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        key = str(value)
        if key not in self._values:
            self._depth += 1
            if self._depth > _LONGEST_CHAIN:
                raise UnknownPromptError("its ComfyUI graph goes in a circle")
            link = self.past_switches(value)
            self._values[key] = self._output(self.node_at(link)) if isinstance(link, list) else link
            self._depth -= 1
        return self._values[key]

    def _output(self, node: Node) -> Any:
        try:
            output = self._imitated(node)
        except (KeyError, TypeError) as error:
            raise UnknownPromptError(
                f"its prompt is worked out by the node {node.kind}, and so is not in the file"
            ) from error
        if isinstance(output, str):
            _check_length(len(output))
        return output

    def _imitated(self, node: Node) -> Any:
        """Return a node's output. Raises `KeyError` if the node, or its inputs, are not known."""

        def given(name: str) -> Any:
            return self._value(node.inputs[name])

        def text(name: str) -> str:
            return str(given(name))

        match node.kind:
            case "StringConcatenate":
                return text("string_a") + self.text(node.inputs.get("delimiter")) + text("string_b")
            case "StringSubstring":
                return text("string")[given("start") : given("end")]
            case "StringReplace":
                whole, old, new = text("string"), text("find"), text("replace")
                _check_length(whole.count(old) * len(new))
                return whole.replace(old, new)
            case "StringTrim":
                return _TRIMS[text("mode")](text("string"))
            case "CaseConverter":
                return _CASES[text("mode")](text("string"))
            case "ComfyNotNode":
                return not given("value")
        names = [name for name in _VALUE_INPUTS if name in node.inputs]
        if len(names) == 1 and _HOLDS_A_VALUE.fullmatch(node.kind):
            return given(names[0])
        raise KeyError(node.kind)


def _check_length(length: int) -> None:
    if length > limits.TEXT_CHARACTERS:
        raise UnknownPromptError(
            f"its prompt is over the limit of {limits.TEXT_CHARACTERS:,} characters"
        )
