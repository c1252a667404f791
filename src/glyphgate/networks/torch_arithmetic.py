"""Choose the precision and the kernels of each call, so that torch's own settings do not matter.

Those settings belong to the whole process. A trainer may be computing in another thread, so they
must not change even for a moment. A `TorchFunctionMode` applies to its own thread alone.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode

_CONVOLUTIONS = (torch.conv1d, torch.conv2d, torch.conv3d)
_TRANSPOSED = (torch.conv_transpose1d, torch.conv_transpose2d, torch.conv_transpose3d)
_PRODUCTS = (
    functional.linear,
    functional.multi_head_attention_forward,
    functional.scaled_dot_product_attention,
    torch.einsum,
    *(
        getattr(owner, name)
        for owner in (torch, torch.Tensor)
        for name in ("matmul", "mm", "bmm", "addmm", "baddbmm")
    ),
    torch.Tensor.__matmul__,
)
_KINDS = {
    **dict.fromkeys((*_CONVOLUTIONS, *_TRANSPOSED), "conv"),
    **dict.fromkeys(_PRODUCTS, "matmul"),
    **dict.fromkeys((torch.lstm, torch.gru), "rnn"),
}


def lowered_kinds(device_type: str) -> set[str]:
    """Return the kinds of operation in which this process has lowered float32's precision."""
    backends = torch.backends
    exact = {"none", "ieee"}
    if device_type == "cuda":
        settings = backends.cuda.matmul, backends.cudnn.conv, backends.cudnn.rnn
    elif device_type == "cpu":
        settings = backends.mkldnn.matmul, backends.mkldnn.conv, backends.mkldnn.rnn
        if not torch.cpu._is_amx_fp16_supported():  # no other CPU has TF32
            exact.add("tf32")
    else:
        return set()
    kinds = ("matmul", "conv", "rnn")
    lowered = {
        kind
        for kind, setting in zip(kinds, settings, strict=True)
        if setting.fp32_precision not in exact
    }
    # Convolutions and RNNs may be implemented with matrix products.
    return set(kinds) if "matmul" in lowered else lowered


class Arithmetic(TorchFunctionMode):  # type: ignore[misc]
    """A context in which networks compute at `precision`, with deterministic kernels.

    cuDNN's settings can be passed as arguments to each convolution. Other operations have no such
    arguments, so they are computed in float64 if the process has lowered float32's precision.
    """

    def __init__(self, device_type: str, precision: str) -> None:
        super().__init__()
        self._device_type = device_type
        self._precision = precision

    def __torch_function__(
        self,
        function: Callable[..., Any],
        types: object,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        kind = _KINDS.get(function)
        if not kind:
            return function(*args, **kwargs)
        tf32 = self._precision == "tf32"
        if self._device_type == "cuda":
            if function in _CONVOLUTIONS:
                return _convolution(tf32, *args, **kwargs)
            if function in _TRANSPOSED:
                return _transposed_convolution(tf32, *args, **kwargs)
            if function is functional.linear and tf32:
                return _linear_in_tf32(*args, **kwargs)
        if self._precision != "fp16" and kind in lowered_kinds(self._device_type):
            return _in_float64(function, args, kwargs)
        return function(*args, **kwargs)


def _convolution(
    tf32: bool,
    input: Any,
    weight: Any,
    bias: Any = None,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
) -> Any:
    if padding == "same":
        sides = zip(weight.shape[2:], _for_each_axis(dilation, weight), strict=True)
        totals = [(size - 1) * spacing for size, spacing in sides]
        margins = []
        for total in reversed(totals):  # `pad` starts with the last axis
            margins += [total // 2, total - total // 2]
        input = functional.pad(input, margins)
    if isinstance(padding, str):
        padding = 0
    return _on_cudnn(tf32, input, weight, bias, (stride, padding, dilation), None, groups)


def _transposed_convolution(
    tf32: bool,
    input: Any,
    weight: Any,
    bias: Any = None,
    stride: Any = 1,
    padding: Any = 0,
    output_padding: Any = 0,
    groups: int = 1,
    dilation: Any = 1,
) -> Any:
    geometry = stride, padding, dilation
    return _on_cudnn(tf32, input, weight, bias, geometry, output_padding, groups)


def _linear_in_tf32(input: Any, weight: Any, bias: Any = None) -> Any:
    """Compute a linear layer as a 1 x 1 convolution, since only those take TF32 as an argument."""
    column = input.reshape(1, -1, 1, input.shape[-1]).permute(0, 3, 1, 2)
    result = _convolution(True, column, weight[:, :, None, None], bias)
    return result.permute(0, 2, 3, 1).reshape(*input.shape[:-1], -1)


def _on_cudnn(
    tf32: bool,
    input: Any,
    weight: Any,
    bias: Any,
    geometry: tuple[Any, Any, Any],
    output_padding: Any,
    groups: int,
) -> Any:
    """Run a convolution with explicit cuDNN settings.

    `geometry` is the stride, padding and dilation. Unless `output_padding` is None, the convolution
    is transposed.
    """
    stride, padding, dilation = (_for_each_axis(value, weight) for value in geometry)
    return torch.ops.aten._convolution.default(
        input,
        weight,
        bias,
        stride,
        padding,
        dilation,
        transposed=output_padding is not None,
        output_padding=_for_each_axis(output_padding or 0, weight),
        groups=groups,
        benchmark=False,  # otherwise the choice of kernel would depend on timings
        deterministic=True,
        cudnn_enabled=True,
        allow_tf32=tf32,
    )


def _for_each_axis(value: int | Sequence[int], weight: Any) -> list[int]:
    return [value] * (weight.ndim - 2) if isinstance(value, int) else list(value)


def _in_float64(
    function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
) -> Any:
    widened = _cast(args, torch.float32, torch.float64)
    keywords = {name: _cast(arg, torch.float32, torch.float64) for name, arg in kwargs.items()}
    result = function(*widened, **keywords)
    if any(getattr(arg, "dtype", None) == torch.float64 for arg in args):
        return result
    return _cast(result, torch.float64, torch.float32)


def _cast(value: Any, old: Any, new: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(_cast(item, old, new) for item in value)
    return value.to(new) if isinstance(value, torch.Tensor) and value.dtype == old else value
