"""Set an ONNX model's vanishingly small weights to zero.

A tenth of the detector's weights are denormal floats, which Intel CPUs multiply many times more
slowly than other numbers. They are far too small to change any output. onnxruntime's own switch for
them would also change the arithmetic of the calling thread, which may be a trainer's.
"""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from glyphgate.errors import GlyphgateError

_SMALLEST = 1e-20  # the product of two such weights is denormal too
_FLOAT32 = 1  # in `TensorProto.DataType`


def without_denormals(path: Path) -> bytes:
    """Return the content of an ONNX file, with its smallest weights set to zero."""
    try:
        model = _model_class().FromString(path.read_bytes())
    except (DecodeError, OSError) as error:
        raise GlyphgateError(f"{path} is damaged, or is not an ONNX model") from error
    for tensor in model.graph.initializer:
        if tensor.data_type == _FLOAT32:
            weights = np.frombuffer(tensor.raw_data, "<f4")
            tiny = (weights != 0) & (abs(weights) < _SMALLEST)
            if tiny.any():
                tensor.raw_data = np.where(tiny, 0, weights).astype("<f4").tobytes()
    return bytes(model.SerializeToString())


@cache
def _model_class() -> Any:
    """Build a protobuf class with only the four fields of ONNX's schema that lead to the weights.

    protobuf keeps all other fields unchanged. The `onnx` package has the whole schema, but takes a
    second to import.
    """
    field = descriptor_pb2.FieldDescriptorProto
    schema = descriptor_pb2.FileDescriptorProto(name="onnx_weights.proto")
    tensor = schema.message_type.add(name="Tensor").field
    tensor.add(name="data_type", number=2, type=field.TYPE_INT32)
    tensor.add(name="raw_data", number=9, type=field.TYPE_BYTES)
    graph = schema.message_type.add(name="Graph").field
    graph.add(name="initializer", number=5, type_name="Tensor", label=field.LABEL_REPEATED)
    schema.message_type.add(name="Model").field.add(name="graph", number=7, type_name="Graph")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(schema)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Model"))
