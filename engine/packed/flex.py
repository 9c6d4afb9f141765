"""Attention over the KV cache as one compiled FlexAttention call for each layer and batch.

The block tables are built on the device from the cache's labels, so the host never waits, and a
CUDA graph can replay the whole step.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.attention.flex_attention import BlockMask, flex_attention

from benczechmark.engine.packed.batch import PADDING_NODE, BatchInputs, Phase
from benczechmark.engine.packed.compiler import compile_separately
from benczechmark.engine.packed.kv_cache import NO_NODE, PAGE_SIZE, SINK_SLOT, KVCache
from benczechmark.engine.packed.layers import AttentionLayer, Window

QUERY_BLOCK_SIZE = 128
_MIN_DECODE_PROGRAMS = 1024  # A sequence's keys are split among programs until there are so many.


@dataclass(frozen=True)
class KernelShape:
    """A kernel is compiled for `query_count` queries. Those beyond a batch attend to nothing."""

    phase: Phase
    query_count: int


class FlexKernels:
    """One compiled kernel for each shape and kind of layer."""

    def __init__(self) -> None:
        self._kernels: dict[Any, Callable[..., Tensor]] = {}

    def get_kernel(
        self, layer: AttentionLayer, query: Tensor, keys: Tensor, values: Tensor
    ) -> Callable[..., Tensor]:
        shapes = (query.shape, keys.shape, values.shape)
        key = (shapes, layer.scale, layer.softcap, layer.sinks is None)
        if key not in self._kernels:
            self._kernels[key] = compile_separately(_run_flex_attention)
        return self._kernels[key]


class FlexAttention:
    """The attention of all layers in one forward pass. They share its block masks.

    A prefill batch is one row of queries. In a decode batch each sequence is a row, whose queries
    are the heads that share a key head; it reads only the pages of that sequence.
    """

    def __init__(
        self, cache: KVCache, inputs: BatchInputs, shape: KernelShape, kernels: FlexKernels
    ) -> None:
        self._cache = cache
        self._shape = shape
        self._kernels = kernels
        padding = (0, shape.query_count - len(inputs.nodes))
        self._nodes = torch.nn.functional.pad(inputs.nodes.int(), padding, value=PADDING_NODE)
        self._positions = torch.nn.functional.pad(inputs.positions.int(), padding)
        self._block_masks: dict[tuple[Window, bool, int], BlockMask] = {}

    def attend(self, layer_index: int, layer: AttentionLayer, query: Tensor) -> Tensor:
        keys, values = (states[None] for states in self._cache.states[layer_index])
        token_count, head_count, head_size = query.shape
        if token_count < self._shape.query_count or not query.is_contiguous():
            padded = query.new_empty(self._shape.query_count, head_count, head_size)
            padded[:token_count] = query
            query = padded
        is_prefill = self._shape.phase is Phase.PREFILL
        query = (
            query.transpose(0, 1)[None] if is_prefill else query.unflatten(1, (keys.shape[1], -1))
        )
        key = (layer.window, layer.sinks is not None, query.shape[2])
        if key not in self._block_masks:
            self._block_masks[key] = self._create_block_mask(*key)
        output = self._kernels.get_kernel(layer, query, keys, values)(
            query,
            keys,
            values,
            self._block_masks[key],
            layer.scale,
            layer.softcap,
            None if layer.sinks is None else layer.sinks.detach().view(query.shape[1], -1),
            get_kernel_options(self._shape, keys),
        )
        return (output[0].transpose(0, 1) if is_prefill else output.flatten(1, 2))[:token_count]

    def _create_block_mask(self, window: Window, has_sinks: bool, query_length: int) -> BlockMask:
        query_nodes = self._nodes
        first_positions = window.get_first_positions(self._positions)
        key_nodes, subtree_ends, key_positions = self._cache.device_labels
        is_prefill = self._shape.phase is Phase.PREFILL

        def is_visible(row: Tensor, head: Tensor, query: Tensor, slot: Tensor) -> Tensor:
            index = query if is_prefill else row
            node = query_nodes[index]
            is_ancestor = (key_nodes[slot] <= node) & (node < subtree_ends[slot])
            is_in_window = key_positions[slot] >= first_positions[index]
            return (is_ancestor & is_in_window) | (slot == SINK_SLOT)

        block_size = QUERY_BLOCK_SIZE if is_prefill else 1
        is_needed, is_full = find_blocks(
            self._cache.device_labels,
            query_nodes.view(-1, block_size),
            first_positions.view(-1, block_size),
            has_sinks,
        )
        shape = (1 if is_prefill else len(is_needed), -1, self._cache.page_count)
        full_counts = full_pages = None
        # The decode kernel splits a row's blocks evenly only without a table of full blocks.
        if is_prefill:
            full_counts, full_pages = _list_blocks(is_full.view(shape))
            is_needed &= ~is_full
        return BlockMask.from_kv_blocks(
            *_list_blocks(is_needed.view(shape)),
            full_counts,
            full_pages,
            BLOCK_SIZE=(QUERY_BLOCK_SIZE, PAGE_SIZE),
            mask_mod=is_visible,
            seq_lengths=(query_length, len(key_nodes)),
            compute_q_blocks=False,
        )


def find_blocks(
    labels: Tensor, query_nodes: Tensor, first_positions: Tensor, has_sinks: bool
) -> tuple[Tensor, Tensor]:
    """Return which pages each block of queries may attend to, and which it attends to entirely.

    Args:
        labels: The labels of the KV cache.
        query_nodes: [blocks, block size]. Padding ends a block.
        first_positions: Likewise, the lowest key position in each query's window.
        has_sinks: Whether the queries attend to `SINK_SLOT`.
    """
    page_minima, page_maxima = labels.view(3, -1, PAGE_SIZE).aminmax(dim=2)
    min_key_node, min_subtree_end, min_position = page_minima
    max_key_node, max_subtree_end, max_position = page_maxima
    is_padding = query_nodes == PADDING_NODE
    min_node = query_nodes.masked_fill(is_padding, NO_NODE).amin(1, keepdim=True)
    max_node = query_nodes.amax(1, keepdim=True)
    min_first_position = first_positions.masked_fill(is_padding, NO_NODE).amin(1, keepdim=True)
    max_first_position = first_positions.amax(1, keepdim=True)
    is_needed = (min_key_node <= max_node) & (min_node < max_subtree_end)
    is_needed &= max_position >= min_first_position
    is_full = is_needed & (max_key_node <= min_node) & (max_node < min_subtree_end)
    is_full &= min_position >= max_first_position
    is_needed[:, 0] = ~is_padding[:, 0] & has_sinks
    return is_needed, is_full


def get_kernel_options(shape: KernelShape, keys: Tensor) -> dict[str, int]:
    """Return the options of the kernel, whose tile of keys must divide `PAGE_SIZE`."""
    if keys.is_cpu:
        # This rules out the CPU's kernel for one query, which is wrong if rows list other blocks.
        return {"PARTITION_SIZE": 1}
    is_narrow = keys.shape[3] * keys.element_size() <= 256
    options = {"BLOCK_N": PAGE_SIZE if is_narrow else PAGE_SIZE // 2}
    if shape.phase is Phase.PREFILL and keys.shape[3] <= 64:
        options["BLOCK_M"] = 64  # With the default of 128, this mask spills registers.
    if shape.phase is Phase.DECODE:
        options["SPLIT_KV"] = max(_MIN_DECODE_PROGRAMS // (shape.query_count * keys.shape[1]), 1)
    return options


def _list_blocks(is_listed: Tensor) -> tuple[Tensor, Tensor]:
    """Return the count and the indices of the true entries in each row, with one head."""
    page_count = is_listed.shape[-1]
    ranks = is_listed.cumsum(-1)
    # The other pages go to a spare column.
    columns = torch.where(is_listed, ranks - 1, page_count)
    pages = torch.arange(page_count, dtype=torch.int32, device=is_listed.device)
    indices = pages.new_zeros(*is_listed.shape[:-1], page_count + 1)
    indices.scatter_(-1, columns, pages.expand_as(columns))
    return ranks[:, None, :, -1].int(), indices[:, None, :, :-1].contiguous()


def _run_flex_attention(
    query: Tensor,
    keys: Tensor,
    values: Tensor,
    block_mask: BlockMask,
    scale: float,
    softcap: float | None,
    sinks: Tensor | None,
    kernel_options: Any,
) -> Tensor:
    """`sinks` is [heads, query heads that are folded into the query dimension]."""

    def modify_score(score: Tensor, row: Tensor, head: Tensor, index: Tensor, slot: Tensor) -> Any:
        if softcap is not None:
            score = (score / softcap).tanh() * softcap
        if sinks is not None:
            sink = sinks[head, index % sinks.shape[1]].to(score.dtype)
            score = torch.where(slot == SINK_SLOT, sink, score)
        return score

    return flex_attention(
        query,
        keys,
        values,
        score_mod=None if softcap is None and sinks is None else modify_score,
        block_mask=block_mask,
        scale=scale,
        enable_gqa=query.shape[1] != keys.shape[1],
        kernel_options=kernel_options,
    )
