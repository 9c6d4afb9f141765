"""Finds a model's attention layers and their settings, by running one token through it."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from benczechmark.engine.model import Model
from benczechmark.engine.packed.attention import (
    AttentionCall,
    MaskRule,
    forward_row,
    replace_attention,
)
from benczechmark.engine.probe import UnsupportedModelError

_KNOWN_TENSOR_OPTIONS = {"s_aux", "position_ids", "cache_position"}


@dataclass(frozen=True)
class Window:
    """The positions that a query attends to: the last `size`, its chunk of `size`, or all."""

    size: int | None = None
    is_chunked: bool = False

    def get_first_positions(self, positions: Any) -> Any:
        """Return the lowest key position for each query position, in an array or a tensor."""
        if self.size is None:
            return positions * 0
        if self.is_chunked:
            return positions - positions % self.size
        return positions - self.size + 1


@dataclass(frozen=True, eq=False)
class AttentionLayer:
    module: Any
    window: Window
    scale: float
    softcap: float | None
    sinks: Tensor | None
    """For each head, a logit that takes part in the softmax and has no value."""
    token_states: tuple[Tensor, Tensor]
    """The key and the value of one token, which give the KV cache its shape, dtype and device."""

    def correct_queries(self, query: Tensor, positions: Tensor) -> Tensor:
        """Llama 4 scales each query by its index in the row, which here is not its position."""
        module = self.module
        if not getattr(module, "attn_temperature_tuning", False) or module.use_rope:
            return query

        def get_scales(indices: Tensor) -> Tensor:
            return ((indices + 1) // module.floor_scale).float().log1p() * module.attn_scale + 1

        indices = torch.arange(len(query), device=query.device)
        ratios = get_scales(positions.to(query.device)) / get_scales(indices)
        return (query * ratios[:, None, None]).to(query.dtype)


def find_attention_layers(model: Model) -> list[AttentionLayer]:
    """Return a layer for each attention call of a forward pass, in order."""
    layers: list[AttentionLayer] = []

    def record_layer(
        query: Tensor, key: Tensor, value: Tensor, call: AttentionCall | None
    ) -> Tensor:
        assert call
        options = call.options
        tensor_names = {name for name, option in options.items() if isinstance(option, Tensor)}
        if unknown_names := tensor_names - _KNOWN_TENSOR_OPTIONS:
            raise UnsupportedModelError(f"its attention takes {min(unknown_names)}")
        layer = AttentionLayer(
            call.module,
            _get_window(call.mask, model.device),
            scale=options.get("scaling") or query.shape[-1] ** -0.5,
            softcap=options.get("softcap"),
            sinks=options.get("s_aux"),
            token_states=(key[0], value[0]),
        )
        layers.append(layer)
        return value.new_zeros(*query.shape[:2], value.shape[2])

    zero = model.to_device([0])
    try:
        with replace_attention(model, record_layer):
            forward_row(model, zero, zero, zero)
    except (TypeError, AttributeError):
        if layers:
            raise
    if not layers:
        raise UnsupportedModelError("its attention cannot be replaced")
    return layers


def find_decoder_layers(model: Model, layers: list[AttentionLayer]) -> list[Any]:
    """Return the elements of the model's module lists that contain an attention layer."""
    attention_modules = {layer.module for layer in layers}
    lists = (module for module in model.base.modules() if isinstance(module, torch.nn.ModuleList))
    return [
        element
        for module_list in lists
        for element in module_list
        if not attention_modules.isdisjoint(element.children())
    ]


def find_last_feed_forward(model: Model, layers: list[AttentionLayer]) -> Any:
    """Return the `mlp` beside the last attention layer, unless that layer runs more than once."""
    last = layers[-1].module
    if sum(layer.module is last for layer in layers) > 1:
        return None
    parent = next(module for module in model.base.modules() if last in module.children())
    return getattr(parent, "mlp", None)


def _get_window(mask: Any, device: torch.device) -> Window:
    """Return the window that equals the model's own mask rule around each of its boundaries."""
    if not isinstance(mask, MaskRule):
        raise UnsupportedModelError("its attention makes a mask of its own")
    size = mask.local_size
    boundaries = torch.arange(4, device=device) * (size or 1024)
    keys = (boundaries[:, None] + torch.arange(-2, 3, device=device)).flatten().clamp(min=0)
    queries = keys[:, None]
    expected = mask.function(0, 0, queries, keys)
    for window in (Window(size), Window(size, is_chunked=True)):
        is_visible = (window.get_first_positions(queries) <= keys) & (keys <= queries)
        if torch.equal(is_visible, expected):
            return window
    raise UnsupportedModelError("its mask is not causal, sliding or chunked")
