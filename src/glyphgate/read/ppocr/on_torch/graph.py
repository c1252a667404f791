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

from glyphgate.errors import GlyphgateError, cause, list_some
from glyphgate.read.ppocr.on_torch.operators import ON_HOST, OPERATORS
from glyphgate.read.ppocr.on_torch.padding import Padding
from glyphgate.read.ppocr.onnx_edits import without_denormals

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
        unsupported = sorted({node.op_type for node in graph.node} - {"Constant", *OPERATORS})
        if unsupported:
            raise GlyphgateError(
                f"{path.name} uses {list_some(unsupported)}, which the torch runtime lacks; "
                "use --runtime onnxruntime"
            )
        constants = {
            tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer
        }
        self._name = path.name
        self._input = next(value.name for value in graph.input if value.name not in constants)
        self._nodes = _fused(_read_nodes(graph, constants), constants)
        self._output = graph.output[0].name
        # For each value, the output of the last node that needs it. It is freed after that node.
        self._last_use = {name: node.output for node in self._nodes for name in node.inputs}
        self._last_use.pop(self._output, None)
        self._weights = [_constant_inputs(node, constants, device) for node in self._nodes]

    def __call__(self, batch: Any, padding: Padding | None = None) -> Any:
        values = {self._input: batch}
        for node, weights in zip(self._nodes, self._weights, strict=True):
            kind, inputs, output, attributes = node
            arguments = [weights.get(n, values.get(name)) for n, name in enumerate(inputs)]
            operator = partial(padding.apply, kind) if padding else OPERATORS[kind]
            try:
                values[output] = operator(*arguments, **attributes)
            except (NotImplementedError, TypeError, KeyError) as error:
                raise GlyphgateError(
                    f"{self._name} uses {kind} in a way that the torch runtime lacks "
                    f"({cause(error)}); use --runtime onnxruntime"
                ) from error
            for name in inputs:
                if self._last_use.get(name) == output:
                    values.pop(name, None)
        return values[self._output]


def _constant_inputs(node: _Node, constants: Constants, device: str) -> dict[int, Any]:
    """Return a node's constant inputs as tensors, by their position among its inputs."""
    tensors = {}
    for position, name in enumerate(node.inputs):
        if name in constants:
            array = constants[name]
            on_host = position in ON_HOST.get(node.kind, ()) or array.dtype.kind != "f"
            tensors[position] = torch.tensor(array, device="cpu" if on_host else device)
    return tensors


def _read_nodes(graph: Any, constants: Constants) -> list[_Node]:
    """Return the nodes that compute something.

    The values of Constant nodes are added to `constants`, and Identity nodes are bypassed.
    """
    nodes = []
    aliases: dict[str, str] = {}
    for node in graph.node:
        attributes = {
            attribute.name: onnx.helper.get_attribute_value(attribute)
            for attribute in node.attribute
        }
        inputs = [aliases.get(name, name) for name in node.input]
        output = node.output[0]
        if node.op_type == "Constant":
            constants[output] = onnx.numpy_helper.to_array(attributes["value"])
        elif node.op_type == "Identity" and output != graph.output[0].name:
            aliases[output] = inputs[0]
        else:
            nodes.append(_Node(node.op_type, inputs, output, attributes))
    return nodes


def _fused(nodes: list[_Node], constants: Constants) -> list[_Node]:
    """Merge the chains of nodes that spell out a single operation.

    Exporters write a convolution with a bias as two nodes, and GELU as five. Each node costs a
    pass over the memory.
    """
    uses = Counter(name for node in nodes for name in node.inputs)
    fused: list[_Node] = []
    for node in nodes:
        fused.append(node)
        if _is_chain(fused[-2:], ("Conv", "Add"), uses):
            convolution = _with_bias(fused[-2], node, constants)
            if convolution:
                fused[-2:] = [convolution]
        elif _is_chain(fused[-5:], ("Div", "Erf", "Add", "Mul", "Mul"), uses):
            gelu = _as_gelu(fused[-5:], constants)
            if gelu:
                fused[-5:] = [gelu]
    return fused


def _is_chain(nodes: list[_Node], kinds: tuple[str, ...], uses: Counter[str]) -> bool:
    """Whether the nodes are of these kinds, and each one's output is used by the next alone."""
    if tuple(node.kind for node in nodes) != kinds:
        return False
    return all(a.output in b.inputs and uses[a.output] == 1 for a, b in pairwise(nodes))


def _with_bias(convolution: _Node, addition: _Node, constants: Constants) -> _Node | None:
    """Fold an addition into a convolution as its bias. Returns None if it is not a bias."""
    if len(convolution.inputs) != 2:
        return None
    weight = constants.get(convolution.inputs[1])
    bias = constants.get(addition.inputs[1])
    if weight is None or bias is None or bias.shape != (1, len(weight), 1, 1):
        return None
    name = f"{addition.output} bias"
    constants[name] = bias.ravel()
    return convolution._replace(inputs=[*convolution.inputs, name], output=addition.output)


def _as_gelu(chain: list[_Node], constants: Constants) -> _Node | None:
    """Return one Gelu node if the chain computes `(erf(x / sqrt(2)) + 1) * x * 0.5`."""
    scale, _, shift, product, half = chain
    x = scale.inputs[0]
    if (
        _has_constant(scale, sqrt(2), constants)
        and _has_constant(shift, 1, constants)
        and x in product.inputs
        and _has_constant(half, 0.5, constants)
    ):
        return _Node("Gelu", [x], half.output, {})
    return None


def _has_constant(node: _Node, value: float, constants: Constants) -> bool:
    arrays = [constants[name] for name in node.inputs if name in constants]
    return any(array.size == 1 and abs(array.item() - value) < 1e-6 for array in arrays)
