"""The changes that are made to the networks in memory, as they are loaded."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from glyphgate.errors import GlyphgateError

_SMALLEST = 1e-20  # the product of two such weights is denormal too
_FLOAT32 = 1  # in `TensorProto.DataType`

_Field = descriptor_pb2.FieldDescriptorProto
# The part of ONNX's schema that is used here: each message's fields, with their numbers and
# types. A type in a list is repeated.
_SCHEMA: dict[str, dict[str, tuple[int, Any]]] = {
    "Model": {"graph": (7, "Graph"), "metadata_props": (14, ["Entry"])},
    "Entry": {"key": (1, _Field.TYPE_STRING), "value": (2, _Field.TYPE_STRING)},
    "Graph": {
        "node": (1, ["Node"]),
        "initializer": (5, ["Tensor"]),
        "input": (11, ["Value"]),
        "value_info": (13, [_Field.TYPE_BYTES]),
    },
    "Node": {"op_type": (4, _Field.TYPE_STRING), "attribute": (5, ["Attribute"])},
    "Attribute": {"name": (1, _Field.TYPE_STRING), "ints": (8, [_Field.TYPE_INT64])},
    "Tensor": {"data_type": (2, _Field.TYPE_INT32), "raw_data": (9, _Field.TYPE_BYTES)},
    "Value": {"type": (2, "Type")},
    "Type": {"tensor_type": (1, "TensorType")},
    "TensorType": {"shape": (2, "Shape")},
    "Shape": {"dim": (1, ["Dimension"])},
    "Dimension": {"dim_value": (1, _Field.TYPE_INT64)},
}


def without_denormals(path: Path) -> bytes:
    """Return the content of an ONNX file, with its smallest weights set to zero.

    A tenth of the detector's weights are denormal floats, which Intel CPUs multiply many times more
    slowly than other numbers. They are far too small to change any output. onnxruntime's own switch
    for them would also change the arithmetic of the calling thread, which may be a trainer's.
    """
    model = _parsed(path)
    for tensor in model.graph.initializer:
        if tensor.data_type == _FLOAT32:
            weights = np.frombuffer(tensor.raw_data, "<f4")
            tiny = (weights != 0) & (abs(weights) < _SMALLEST)
            if tiny.any():
                tensor.raw_data = np.where(tiny, 0, weights).astype("<f4").tobytes()
    return bytes(model.SerializeToString())


def for_low_lines(path: Path) -> bytes:
    """Return the content of a recogniser's file, changed to take lines of 32 pixels as well as 48.

    Only one operator depends on the height. It averages the three rows to which 48 pixels have
    shrunk. With a row of padding that does not count, it averages two rows too, and gives the same
    result as before for three.
    """
    model = _parsed(path)
    for node in model.graph.node:
        ints = {attribute.name: attribute.ints for attribute in node.attribute}
        if node.op_type == "AveragePool" and ints["kernel_shape"] == [3, 2] and "pads" in ints:
            ints["pads"][2] = 1
            model.graph.input[0].type.tensor_type.shape.dim[2].ClearField("dim_value")
            del model.graph.value_info[:]  # these shapes were inferred for 48 pixels
    return bytes(model.SerializeToString())


def metadata(path: Path) -> dict[str, str]:
    """Read the names and values that an ONNX file stores beside its graph."""
    return {entry.key: entry.value for entry in _parsed(path).metadata_props}


def _parsed(path: Path) -> Any:
    try:
        return _model_class().FromString(path.read_bytes())
    except (DecodeError, OSError) as error:
        raise GlyphgateError(f"{path} is damaged, or is not an ONNX model") from error


@cache
def _model_class() -> Any:
    """Build a protobuf class from `_SCHEMA`. protobuf keeps all other fields unchanged.

    The `onnx` package has the whole schema, but takes a second to import.
    """
    schema = descriptor_pb2.FileDescriptorProto(name="onnx_edits.proto")
    for message, fields in _SCHEMA.items():
        described = schema.message_type.add(name=message)
        for name, (number, kind) in fields.items():
            field = described.field.add(name=name, number=number)
            if isinstance(kind, list):
                field.label = _Field.LABEL_REPEATED
            (single,) = kind if isinstance(kind, list) else [kind]
            if isinstance(single, str):
                field.type_name = single
            else:
                field.type = single
    pool = descriptor_pool.DescriptorPool()
    pool.Add(schema)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Model"))
