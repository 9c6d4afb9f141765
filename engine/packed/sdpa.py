"""Attention over the KV cache without a compiler: one masked SDPA call for each tile."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from benczechmark.engine.model import copy_to_device
from benczechmark.engine.packed.batch import Batch, BatchInputs, Phase
from benczechmark.engine.packed.kv_cache import KVCache
from benczechmark.engine.packed.layers import AttentionLayer, Window
from benczechmark.engine.packed.tiles import TileSizes, create_tiles
from benczechmark.engine.trie import Ints

# Not cuDNN, which builds a plan for each shape, and here every tile has its own.
_BACKENDS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
_MAX_STORED_MASK_ELEMENTS = 2**27


@dataclass
class _DeviceTile:
    group_count: int
    rows: Tensor | slice
    slots: Tensor | slice
    bias: Tensor | None = None


class SdpaAttention:
    """The attention of all layers in one forward pass. They share its tiles and masks."""

    def __init__(self, cache: KVCache, batch: Batch, inputs: BatchInputs, sizes: TileSizes) -> None:
        self._cache = cache
        self._batch = batch
        self._inputs = inputs
        self._sizes = sizes
        self._tiles: dict[tuple[Window, bool, int], list[_DeviceTile]] = {}
        self._stored_mask_elements = 0

    def attend(self, layer_index: int, layer: AttentionLayer, query: Tensor) -> Tensor:
        keys, values = self._cache.states[layer_index]
        # The heads that share a key head become more queries of it, so each key is read once.
        query = query.unflatten(1, (len(keys), -1))
        output = values.new_zeros(*query.shape[:3], values.shape[2])
        with sdpa_kernel(_BACKENDS):
            for tile in self._get_tiles(layer_index, layer.window, query.shape[2]):
                shape = (tile.group_count, -1)
                tile_query = _select(query, 0, tile.rows).unflatten(0, shape)
                tile_output = _compute_attention(
                    layer,
                    tile_query.permute(0, 2, 3, 1, 4).flatten(2, 3),
                    _select(keys, 1, tile.slots).unflatten(1, shape).transpose(0, 1),
                    _select(values, 1, tile.slots).unflatten(1, shape).transpose(0, 1),
                    self._get_bias(tile, layer.window, query),
                )
                tile_output = tile_output.unflatten(2, (query.shape[2], -1)).permute(0, 3, 1, 2, 4)
                rows = tile.rows if isinstance(tile.rows, slice) else tile.rows.to(query.device)
                output[rows] = tile_output.flatten(0, 1).to(output.dtype)
        return output.flatten(1, 2)

    def _get_tiles(self, layer_index: int, window: Window, head_count: int) -> list[_DeviceTile]:
        batch = self._batch
        # Of the last layer's output, only the rows that go through the output layer are read.
        is_partial = layer_index == len(self._cache.states) - 1 and batch.phase is Phase.PREFILL
        if (key := (window, is_partial, head_count)) not in self._tiles:
            all_rows = batch.logit_rows if is_partial else np.arange(len(batch))
            self._tiles[key] = [
                _DeviceTile(len(rows), self._create_selector(rows), self._create_selector(slots))
                for rows, slots in create_tiles(self._cache, batch, all_rows, window, self._sizes)
            ]
        return self._tiles[key]

    def _create_selector(self, indices: Ints) -> Tensor | slice:
        """Return a slice where one will do, since it selects without copying."""
        indices = indices.ravel()
        if (np.diff(indices) == 1).all():
            return slice(int(indices[0]), int(indices[-1]) + 1)
        return copy_to_device(indices, self._inputs.nodes.device)

    def _get_bias(self, tile: _DeviceTile, window: Window, query: Tensor) -> Tensor:
        """Return the additive mask of `tile`, as [groups, 1, heads * queries, keys]."""
        if tile.bias is not None:
            return tile.bias.to(query.device)
        labels = self._cache.device_labels[:, tile.slots]
        nodes, subtree_ends, positions = labels.view(3, tile.group_count, 1, -1)
        queries = self._inputs.nodes[tile.rows].view(tile.group_count, -1, 1).int()
        is_visible = (nodes <= queries) & (queries < subtree_ends)
        if window.size:
            query_positions = self._inputs.positions[tile.rows].view_as(queries)
            is_visible &= positions >= window.get_first_positions(query_positions)
        bias = query.new_full(is_visible.shape, torch.finfo(query.dtype).min / 2)
        bias.masked_fill_(is_visible.to(query.device), 0)
        bias = bias[:, None].repeat(1, 1, query.shape[2], 1)
        if self._stored_mask_elements < _MAX_STORED_MASK_ELEMENTS:
            self._stored_mask_elements += bias.numel()
            tile.bias = bias
        return bias


def _compute_attention(
    layer: AttentionLayer, query: Tensor, keys: Tensor, values: Tensor, bias: Tensor
) -> Tensor:
    """Take and return [groups, key heads, tokens, head size]."""
    if layer.softcap is None and layer.sinks is None:
        return torch.nn.functional.scaled_dot_product_attention(
            query, keys, values, bias, scale=layer.scale
        )
    scores = query @ keys.mT * layer.scale
    if layer.softcap is not None:
        scores = (scores / layer.softcap).tanh() * layer.softcap
    scores = (scores + bias).float()
    weights = scores.softmax(-1)
    if layer.sinks is not None:
        sinks = layer.sinks.view(keys.shape[1], -1, 1)
        sinks = sinks.repeat_interleave(query.shape[2] // sinks.shape[1], dim=1)
        weights *= (scores.logsumexp(-1, keepdim=True) - sinks).sigmoid()
    return weights.to(values.dtype) @ values


def _select(states: Tensor, dim: int, selector: Tensor | slice) -> Tensor:
    if isinstance(selector, slice):
        return states.narrow(dim, selector.start, selector.stop - selector.start)
    return states.index_select(dim, selector.to(states.device))
