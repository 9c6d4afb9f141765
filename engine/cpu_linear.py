"""Runs a model's linear layers through oneDNN, which on a CPU is faster than the default BLAS."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

_MIN_WEIGHT_ELEMENTS = 2**15  # Below that, oneDNN's overhead per call outweighs its gain.
_MAX_PACKED_BYTES = 2 * 2**30
_PACKED_ROW_COUNT = 32  # The input size that the packed layout is chosen for.


class CpuLinears:
    """The plain linear layers among `modules`. Quantised, sharded and offloaded ones are not."""

    def __init__(self, modules: Iterable[nn.Module]) -> None:
        self._layers: list[Any] = [module for module in modules if _is_plain_linear(module)]
        self._packed_weights: dict[nn.Linear, Tensor] = {}

    @contextmanager
    def apply(self) -> Iterator[None]:
        """Replace the layers' `forward` within the context."""
        for layer in self._layers:
            vars(layer)["forward"] = partial(self._forward, layer)
        try:
            yield
        finally:
            for layer in self._layers:
                del vars(layer)["forward"]

    def pack_weights(self) -> None:
        """Copy the weights into oneDNN's own layout, which is faster for inputs of few rows."""
        if sum(layer.weight.nbytes for layer in self._layers) <= _MAX_PACKED_BYTES:
            reorder = torch.ops.mkldnn._reorder_linear_weight
            self._packed_weights = {
                layer: reorder(layer.weight.detach(), _PACKED_ROW_COUNT) for layer in self._layers
            }

    def free_packed_weights(self) -> None:
        """Free the copies, which further training would also make stale."""
        self._packed_weights = {}

    def _forward(self, layer: nn.Linear, rows: Tensor) -> Tensor:
        if not rows.numel() or rows.dtype != layer.weight.dtype:  # The latter under autocast.
            return nn.Linear.forward(layer, rows)
        weight = self._packed_weights.get(layer, layer.weight)
        return torch.ops.mkldnn._linear_pointwise(rows, weight, layer.bias, "none", [], "")


def _is_plain_linear(module: nn.Module) -> bool:
    if type(module) is not nn.Linear or "forward" in vars(module):
        return False
    weight = module.weight
    return (
        type(weight) is nn.Parameter
        and weight.device.type == "cpu"
        and weight.numel() >= _MIN_WEIGHT_ELEMENTS
        and _is_supported(weight.dtype)
    )


def _is_supported(dtype: torch.dtype) -> bool:
    return torch.backends.mkldnn.is_available() and (
        dtype == torch.float32
        or (dtype == torch.bfloat16 and torch.ops.mkldnn._is_mkldnn_bf16_supported())
    )
