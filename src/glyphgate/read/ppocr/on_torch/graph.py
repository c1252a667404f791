"""Run an ONNX file on torch, node by node."""

from collections import Counter
from functools import partial
from itertools import pairwise
from math import sqrt
from pathlib import Path
from typing import Any, NamedTuple

import onnx
import torch
from numpy.typing import NDArray

from glyphgate.errors import GlyphgateError, cause, some
from glyphgate.read.ppocr.denormals import without_denormals
from glyphgate.read.ppocr.on_torch.operators import ON_HOST, OPERATORS
from glyphgate.read.ppocr.on_torch.padding import Padding

Constants = dict[str, NDArray[Any]]


class _Node(NamedTuple):
    kind: str
    inputs: list[str]
    output: str
    attributes: dict[str, Any]


class Graph:
    """A network with one input and one output, whose weights lie on `device`."""

    def __init__(self, path: Path, device: str) -> None:
        graph = onnx.load_from_string(without_denormals(path)).graph
        if lacking := sorted({node.op_type for node in graph.node} - {"Constant", *OPERATORS}):
            raise GlyphgateError(
                f"{path.name} uses {some(lacking)}, which the torch runtime lacks; "
                "use --runtime onnxruntime"
            )
        constants = {one.name: onnx.numpy_helper.to_array(one) for one in graph.initializer}
        self._name = path.name
        self._input = next(one.name for one in graph.input if one.name not in constants)
        self._nodes = _fused(_nodes(graph, constants), constants)
        self._output = graph.output[0].name
        self._last_use = {name: node.output for node in self._nodes for name in node.inputs}
        self._last_use.pop(self._output, None)
        self._weights = [
            {
                place: _tensor(constants[name], place in ON_HOST.get(node.kind, ()), device)
                for place, name in enumerate(node.inputs)
                if name in constants
            }
            for node in self._nodes
        ]

    def __call__(self, batch: Any, padding: Padding | None = None) -> Any:
        values = {self._input: batch}
        for (kind, inputs, output, attributes), own in zip(self._nodes, self._weights, strict=True):
            given = [own[n] if n in own else values.get(name) for n, name in enumerate(inputs)]
            operator = partial(padding.apply, kind) if padding else OPERATORS[kind]
            try:
                values[output] = operator(*given, **attributes)
            except (NotImplementedError, TypeError, KeyError) as error:
                raise GlyphgateError(
                    f"{self._name} uses {kind} in a way that the torch runtime lacks "
                    f"({cause(error)}); use --runtime onnxruntime"
                ) from error
            for name in inputs:
                if self._last_use.get(name) == output:
                    values.pop(name, None)
        return values[self._output]


def _tensor(array: NDArray[Any], on_host: bool, device: str) -> Any:
    return torch.tensor(array, device="cpu" if on_host or array.dtype.kind != "f" else device)


def _nodes(graph: Any, constants: Constants) -> list[_Node]:
    """Without those that only name a constant, or give a value a second name."""
    nodes, aliases = [], dict[str, str]()
    for node in graph.node:
        attributes = {one.name: onnx.helper.get_attribute_value(one) for one in node.attribute}
        inputs, output = [aliases.get(name, name) for name in node.input], node.output[0]
        if node.op_type == "Constant":
            constants[output] = onnx.numpy_helper.to_array(attributes["value"])
        elif node.op_type == "Identity" and output != graph.output[0].name:
            aliases[output] = inputs[0]
        else:
            nodes.append(_Node(node.op_type, inputs, output, attributes))
    return nodes


def _fused(nodes: list[_Node], constants: Constants) -> list[_Node]:
    """Exporters spell out a bias in two nodes and GELU in five, each a pass over the memory."""
    uses = Counter(name for node in nodes for name in node.inputs)
    fused: list[_Node] = []

    def chain(*kinds: str) -> list[_Node] | None:
        last = fused[-len(kinds) :]
        linked = (a.output in b.inputs and uses[a.output] == 1 for a, b in pairwise(last))
        return last if tuple(node.kind for node in last) == kinds and all(linked) else None

    def holds(node: _Node, value: float) -> bool:
        found = (constants[name] for name in node.inputs if name in constants)
        return any(array.size == 1 and abs(array.item() - value) < 1e-6 for array in found)

    for node in nodes:
        fused.append(node)
        if (pair := chain("Conv", "Add")) and len(pair[0].inputs) == 2:
            weight, bias = constants.get(pair[0].inputs[1]), constants.get(node.inputs[1])
            if weight is not None and bias is not None and bias.shape == (1, len(weight), 1, 1):
                constants[name := f"{node.output} bias"] = bias.ravel()
                fused[-2:] = [pair[0]._replace(inputs=[*pair[0].inputs, name], output=node.output)]
        elif steps := chain("Div", "Erf", "Add", "Mul", "Mul"):
            x, (scale, _, shift, product, half) = steps[0].inputs[0], steps
            if (
                holds(scale, sqrt(2))
                and holds(shift, 1)
                and x in product.inputs
                and holds(half, 0.5)
            ):
                fused[-5:] = [_Node("Gelu", [x], node.output, {})]
    return fused
