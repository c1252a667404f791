"""The ONNX operators of PP-OCR's networks, in torch. Keyword arguments are ONNX's attributes.

Shapes and indices are tensors on the host, so that nothing here waits for a GPU.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.nn import functional

Ints = Sequence[int]

# The positions of the float inputs that are read as Python numbers, and so stay on the host.
ON_HOST = {"Resize": (1, 2), "Clip": (1, 2), "Pow": (1,)}
_TYPES = {1: torch.float32, 6: torch.int32, 7: torch.int64, 9: torch.bool}


def _int_list(value: Any) -> list[int]:
    return list(value.reshape(-1).tolist() if isinstance(value, torch.Tensor) else value)


def _padded(
    x: Any, kernel: Ints, strides: Ints, pads: Ints, auto_pad: bytes, fill: float = 0.0
) -> tuple[Any, Ints]:
    """Return the input and the padding to pass to torch.

    torch can only pad opposite sides equally, so unequal padding is applied to the input here.
    """
    if auto_pad.startswith(b"SAME"):
        sides = zip(x.shape[2:], kernel, strides, strict=True)
        total = [max(0, size - ((side - 1) % step + 1)) for side, size, step in sides]
        small = [n // 2 for n in total]
        large = [n - n // 2 for n in total]
        pads = small + large if auto_pad == b"SAME_UPPER" else large + small
    top, left, bottom, right = pads
    if (top, left) == (bottom, right):
        return x, (top, left)
    return functional.pad(x, (left, right, top, bottom), value=fill), (0, 0)


def _conv(
    x: Any,
    weight: Any,
    bias: Any = None,
    *,
    strides: Ints = (1, 1),
    pads: Ints = (0, 0, 0, 0),
    dilations: Ints = (1, 1),
    group: int = 1,
    auto_pad: bytes = b"",
    kernel_shape: Ints = (),
) -> Any:
    reach = [
        (size - 1) * dilation + 1
        for size, dilation in zip(weight.shape[2:], dilations, strict=True)
    ]
    x, padding = _padded(x, reach, strides, pads, auto_pad)
    return functional.conv2d(x, weight, bias, strides, padding, dilations, group)


def _conv_transpose(
    x: Any,
    weight: Any,
    bias: Any = None,
    *,
    strides: Ints = (1, 1),
    pads: Ints = (0, 0, 0, 0),
    dilations: Ints = (1, 1),
    group: int = 1,
    kernel_shape: Ints = (),
) -> Any:
    top, left, bottom, right = pads
    y = functional.conv_transpose2d(x, weight, bias, strides, 0, 0, group, dilations)
    return y[:, :, top : y.shape[2] - bottom, left : y.shape[3] - right]


def _max_pool(
    x: Any,
    *,
    kernel_shape: Ints,
    strides: Ints = (1, 1),
    pads: Ints = (0, 0, 0, 0),
    auto_pad: bytes = b"",
    ceil_mode: int = 0,
) -> Any:
    x, padding = _padded(x, kernel_shape, strides, pads, auto_pad, -torch.inf)
    return functional.max_pool2d(x, kernel_shape, strides, padding, ceil_mode=bool(ceil_mode))


def _average_pool(
    x: Any,
    *,
    kernel_shape: Ints,
    strides: Ints = (1, 1),
    pads: Ints = (0, 0, 0, 0),
    ceil_mode: int = 0,
    count_include_pad: int = 0,
) -> Any:
    if pads[:2] != pads[2:]:
        raise NotImplementedError("unequal padding")
    # A low line leaves the recogniser fewer rows to average than its window has.
    window = (min(kernel_shape[0], x.shape[2]), kernel_shape[1])
    return functional.avg_pool2d(
        x, window, strides, pads[:2], bool(ceil_mode), bool(count_include_pad)
    )


def _resize(
    x: Any,
    _region: Any,
    scales: Any,
    sizes: Any = None,
    *,
    mode: bytes = b"nearest",
    coordinate_transformation_mode: bytes = b"half_pixel",
    nearest_mode: bytes = b"round_prefer_floor",
) -> Any:
    method = mode, coordinate_transformation_mode, nearest_mode
    if method != (b"nearest", b"asymmetric", b"floor"):
        raise NotImplementedError(b", ".join(method).decode())
    if sizes is not None:
        return functional.interpolate(x, _int_list(sizes)[2:])
    return functional.interpolate(x, scale_factor=scales.tolist()[2:])


def _slice(x: Any, starts: Any, ends: Any, axes: Any = None, steps: Any = None) -> Any:
    starts = _int_list(starts)
    axes = range(len(starts)) if axes is None else _int_list(axes)
    steps = [1] * len(starts) if steps is None else _int_list(steps)
    index = [slice(None)] * x.ndim
    for axis, start, end, step in zip(axes, starts, _int_list(ends), steps, strict=True):
        index[axis] = slice(start, end, step)
    return x[tuple(index)]


def _reshape(x: Any, shape: Any, *, allowzero: int = 0) -> Any:
    """In ONNX, a side of 0 keeps the input's side, unless `allowzero` is set."""
    sides = enumerate(_int_list(shape))
    return x.reshape([side if side or allowzero else x.shape[n] for n, side in sides])


def _unsqueeze(x: Any, axes: Any) -> Any:
    new_axes = _int_list(axes)
    rank = x.ndim + len(new_axes)
    for axis in sorted(new_axis % rank for new_axis in new_axes):
        x = x.unsqueeze(axis)
    return x


def _batch_norm(
    x: Any, scale: Any, bias: Any, mean: Any, variance: Any, *, epsilon: float = 1e-5, **_: Any
) -> Any:
    return functional.batch_norm(x, mean, variance, scale, bias, eps=epsilon)


def _clip(x: Any, low: Any = None, high: Any = None) -> Any:
    return x.clamp(*(bound if bound is None else bound.item() for bound in (low, high)))


def _softmax(x: Any, *, axis: int = -1) -> Any:
    if axis % x.ndim != x.ndim - 1:  # what another axis means depends on the operator set
        raise NotImplementedError(f"axis {axis}")
    return x.softmax(-1, dtype=torch.float32)


OPERATORS: dict[str, Callable[..., Any]] = {
    "Add": torch.add,
    "AveragePool": _average_pool,
    "BatchNormalization": _batch_norm,
    "Cast": lambda x, *, to: x.to(_TYPES[to]),
    "Clip": _clip,
    "Concat": lambda *parts, axis: torch.cat(parts, axis),
    "Conv": _conv,
    "ConvTranspose": _conv_transpose,
    "Div": lambda a, b: a.div(b, rounding_mode=None if a.is_floating_point() else "trunc"),
    "Erf": torch.erf,
    "Gelu": lambda x, *, approximate=b"none": functional.gelu(x, approximate=approximate.decode()),
    "GlobalAveragePool": lambda x: x.mean((2, 3), True),
    "HardSigmoid": lambda x, *, alpha=0.2, beta=0.5: (alpha * x + beta).clamp_(0, 1),
    "HardSwish": functional.hardswish,
    "Identity": lambda x: x,
    "MatMul": torch.matmul,
    "MaxPool": _max_pool,
    "Mul": torch.mul,
    "Pow": lambda x, power: x.float().pow(power.item()),
    "ReduceMean": lambda x, axes, *, keepdims=1: x.mean(_int_list(axes), bool(keepdims)),
    "Relu": torch.relu,
    "Reshape": _reshape,
    "Resize": _resize,
    "Shape": lambda x: torch.tensor(x.shape, device="cpu"),
    "Sigmoid": torch.sigmoid,
    "Slice": _slice,
    "Softmax": _softmax,
    "Sqrt": torch.sqrt,
    "Squeeze": lambda x, axes=None: x.squeeze() if axes is None else x.squeeze(_int_list(axes)),
    "Sub": torch.sub,
    "Transpose": lambda x, *, perm: x.permute(perm),
    "Unsqueeze": _unsqueeze,
}
