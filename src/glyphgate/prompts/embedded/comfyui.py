"""ComfyUI: the graph of nodes that made the file, as JSON.

A node has a `class_type` and `inputs`. An input is a value, or a link: a list of another node's
name and the number of one of that node's outputs.
"""

import re
from collections.abc import Iterator
from typing import Any

from glyphgate.prompts.embedded.comfyui_values import TEXT_INPUT, Graph, Node
from glyphgate.prompts.embedded.tags import Tags, json_object, required_object
from glyphgate.prompts.errors import NoTextError, UnknownPromptError
from glyphgate.prompts.target import find_target

_SAMPLER = re.compile("Sampler|Guider")
_POSITIVE_INPUTS = ("positive", "conditioning", "cond1", "text_embeds")
_CONDITIONING = re.compile(r"(conditioning|cond|guider|positive|text_embeds|base_ctx)\w*")
_PICTURE_INPUTS = ("images", "image", "video")


def prompt_in(tags: Tags) -> str | None:
    nodes = _nodes_in(tags)
    if nodes is None:
        return None
    graph = Graph(nodes)
    samplers = [node for node in graph.nodes.values() if _SAMPLER.search(node.kind)]
    links = [node.inputs.get(name) for node in samplers for name in _POSITIVE_INPUTS]
    found = _positive_texts(graph, links) if samplers else _prompts_of_services(graph)
    texts = list(dict.fromkeys(filter(None, map(str.strip, found))))
    if not texts:
        raise UnknownPromptError("its ComfyUI graph has no text on a sampler's positive side")
    targets = {text: _lines_of(text) for text in texts} if len(texts) > 1 else {}
    if len(set(targets.values()) - {()}) > 1:
        raise UnknownPromptError("its ComfyUI graph has several positive prompts")
    return max(texts, key=lambda text: (bool(targets.get(text)), len(text)))


def _nodes_in(tags: Tags) -> dict[str, Any] | None:
    """Find the graph. VideoHelperSuite wraps it in a clip's comment, often as a string."""
    text = tags.get("prompt", "")
    if "class_type" in text:
        return required_object(text, "ComfyUI")
    for name in ("comment", "user comment"):
        if "class_type" in tags.get(name, ""):
            graph = required_object(tags[name], "ComfyUI").get("prompt")
            return graph if isinstance(graph, dict) else json_object(str(graph))
    return None


def _lines_of(prompt: str) -> tuple[str, ...]:
    try:
        return tuple(find_target(prompt).lines)
    except NoTextError:
        return ()


def _positive_texts(graph: Graph, links: list[Any]) -> Iterator[str]:
    """Yield the texts that are encoded into the conditioning at these links."""
    pending = [link for link in links if isinstance(link, list)]
    seen = set()
    while pending:
        link = graph.past_switches(pending.pop())
        if not isinstance(link, list) or str(link) in seen:
            continue
        seen.add(str(link))
        node = graph.node_at(link)
        # A node that has both sides gives out any model, then the positive, then the negative.
        has_both_sides = any(name.startswith("negative") for name in node.inputs)
        negative_output = 2 if "model" in node.inputs else 1
        if "ZeroOut" in node.kind or (has_both_sides and link[1:] == [negative_output]):
            continue
        for name, value in node.inputs.items():
            if TEXT_INPUT.fullmatch(name):
                yield graph.text(value)
            elif _CONDITIONING.fullmatch(name) and isinstance(value, list):
                pending.append(value)


def _prompts_of_services(graph: Graph) -> Iterator[str]:
    """Yield the prompts of the nodes that call a hosted model, whose pictures are then saved."""
    for node in graph.nodes.values():
        if node.kind.startswith("Save"):
            for name in _PICTURE_INPUTS:
                link = graph.past_switches(node.inputs.get(name))
                if isinstance(link, list):
                    yield from _prompts_of(graph, graph.node_at(link))


def _prompts_of(graph: Graph, node: Node) -> Iterator[str]:
    for name, value in node.inputs.items():
        if name.rpartition(".")[2] in ("prompt", "prompt_text"):
            yield graph.text(value)
