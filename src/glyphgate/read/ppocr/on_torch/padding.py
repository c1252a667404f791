"""Run a network on a padded picture, and get the result that it would give without the padding.

A GPU is quick only on shapes that recur, and pictures come in all sizes. Plain padding would change
the result, since a network's kernels, means and attention would see it. So the padding is masked
before each of those operators.
"""

from typing import Any

import torch

from glyphgate.read.ppocr.on_torch.operators import OPERATORS

# The operators that slide a window, and the value with which each pads its input.
_SLIDING = {"Conv": 0.0, "ConvTranspose": 0.0, "MaxPool": -torch.inf}


class Padding:
    """The padding below and to the right of each picture of a batch.

    `sizes` has a row for each picture, with its height and width. `padded` is the size to which all
    are padded. Every side must be a multiple of the network's greatest stride, so that no cell of a
    feature map is partly padding.
    """

    def __init__(self, sizes: Any, padded: tuple[int, int]) -> None:
        self._heights, self._widths = sizes[:, :, None, None, None].unbind(1)
        self._padded = padded
        self._device = sizes.device
        self._picture_share = (self._heights * self._widths).float() / (padded[0] * padded[1])
        self._masks: dict[tuple[int, int], Any] = {}
        self._fillers = {
            value: torch.full((), value, dtype=torch.float32, device=sizes.device)
            for value in (0.0, -torch.inf)
        }

    def apply(self, kind: str, x: Any, *others: Any, **attributes: Any) -> Any:
        """Run an operator so that the padding has no effect on its result within the pictures."""
        operator = OPERATORS[kind]
        if x.ndim != 4:
            return operator(x, *others, **attributes)
        is_spatial_mean = kind == "ReduceMean" and attributes.get("axes") == [2, 3]
        if kind == "GlobalAveragePool" or is_spatial_mean:
            mean = operator(self._filled(x, x.shape[2:], 0.0), **attributes)
            return (mean / self._picture_share).to(mean.dtype)
        if kind == "Softmax":  # this is attention, whose last axis runs along the line
            x = self._filled(x, (1, x.shape[3]), -torch.inf)
        elif kind in _SLIDING:
            kernel = attributes.get("kernel_shape") or others[0].shape[2:]
            # Windows that only tile the input never span both picture and padding.
            if tuple(kernel) != tuple(attributes.get("strides", (1, 1))):
                x = self._filled(x, x.shape[2:], _SLIDING[kind])
        return operator(x, *others, **attributes)

    def _filled(self, x: Any, size: tuple[int, int], value: float) -> Any:
        """Return `x` with `value` in the padding. `size` is the grid of cells that `x` has."""
        if size not in self._masks:
            tops, lefts = (
                torch.arange(0, side, side // cells, device=self._device)
                for side, cells in zip(self._padded, size, strict=True)
            )
            self._masks[size] = (tops[:, None] < self._heights) & (lefts < self._widths)
        return torch.where(self._masks[size], x, self._fillers[value])
