"""Runs a batch through the model: uncompiled with SDPA, or compiled with FlexAttention."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

import torch
from torch import Tensor

from benczechmark.engine.limits import Limits
from benczechmark.engine.model import Model
from benczechmark.engine.packed.attention import forward_row, replace_attention
from benczechmark.engine.packed.batch import Batch, BatchInputs, Phase
from benczechmark.engine.packed.compiler import CompiledLayers
from benczechmark.engine.packed.cuda_graphs import CudaGraphs
from benczechmark.engine.packed.flex import (
    QUERY_BLOCK_SIZE,
    FlexAttention,
    FlexKernels,
    KernelShape,
)
from benczechmark.engine.packed.kv_cache import KVCache
from benczechmark.engine.packed.layers import AttentionLayer, find_last_feed_forward
from benczechmark.engine.packed.sdpa import SdpaAttention
from benczechmark.engine.packed.tiles import CPU_TILE_SIZES, GPU_TILE_SIZES

_SMALL_DECODE_SIZE = 16


class Runner(ABC):
    def __init__(self, model: Model, layers: list[AttentionLayer]) -> None:
        self._model = model
        self._layers = layers

    @abstractmethod
    def run(self, cache: KVCache, batch: Batch) -> Tensor:
        """Store the keys and values of `batch`, and return the logits of its `logit_rows`."""

    def _forward(
        self,
        cache: KVCache,
        inputs: BatchInputs,
        logit_rows: Tensor,
        attention: SdpaAttention | FlexAttention,
    ) -> Tensor:
        layers = enumerate(self._layers)

        def attend(query: Tensor, key: Tensor, value: Tensor, _: object) -> Tensor:
            index, layer = next(layers)
            cache.write_states(index, inputs.slots, key, value)
            return attention.attend(index, layer, layer.correct_queries(query, inputs.positions))

        cache.label_device_slots(inputs)
        with replace_attention(self._model, attend):
            return forward_row(self._model, inputs.token_ids, inputs.positions, logit_rows).logits


class EagerRunner(Runner):
    """The runner of a CPU, and of a job on a GPU that is too small to repay compilation."""

    def __init__(self, model: Model, layers: list[AttentionLayer]) -> None:
        super().__init__(model, layers)
        self.tile_sizes = CPU_TILE_SIZES if model.device.type == "cpu" else GPU_TILE_SIZES
        self._last_feed_forward = find_last_feed_forward(model, layers)

    def run(self, cache: KVCache, batch: Batch) -> Tensor:
        model = self._model
        inputs = BatchInputs(*model.to_device(batch.stack_inputs(len(batch))))
        logit_rows = model.to_device(batch.logit_rows)
        attention = SdpaAttention(cache, batch, inputs, self.tile_sizes)
        block = self._last_feed_forward if len(logit_rows) < len(batch) else None
        with (
            model.cpu_linears.apply(),
            _restrict_rows(block, logit_rows, len(batch)) if block else nullcontext(),
        ):
            return self._forward(cache, inputs, logit_rows, attention)


class CompiledRunner(Runner):
    """Runs batches of one `phase` within `limits`, with no recompilation for their size.

    Args:
        compiled_layers: Without them, only attention is compiled.
        uses_cuda_graphs: Whether decode steps are replayed as CUDA graphs.
    """

    def __init__(
        self,
        model: Model,
        layers: list[AttentionLayer],
        limits: Limits,
        kernels: FlexKernels,
        compiled_layers: CompiledLayers | None,
        uses_cuda_graphs: bool,
    ) -> None:
        super().__init__(model, layers)
        self._limits = limits
        self._kernels = kernels
        self._compiled_layers = compiled_layers
        self._uses_cuda_graphs = uses_cuda_graphs
        self._graphs: CudaGraphs | None = None
        self._graph_page_count = 0

    def get_padded_length(self, phase: Phase, token_count: int) -> int:
        """Return the length to which a batch is padded. The compiler would specialise on 1."""
        if phase is Phase.PREFILL:
            return token_count + -token_count % QUERY_BLOCK_SIZE
        return max(1 << (token_count - 1).bit_length(), 2)

    def get_max_padded_length(self, phase: Phase) -> int:
        limits = self._limits
        is_prefill = phase is Phase.PREFILL
        return self.get_padded_length(
            phase, limits.max_batch_tokens if is_prefill else limits.max_sequences
        )

    def run(self, cache: KVCache, batch: Batch, padded_length: int | None = None) -> Tensor:
        model = self._model
        padded_length = padded_length or self.get_padded_length(batch.phase, len(batch))
        inputs = model.to_device(batch.stack_inputs(padded_length))
        shape = KernelShape(batch.phase, self.get_max_padded_length(batch.phase))
        if batch.phase is Phase.PREFILL:
            return self._step(cache, shape, inputs, model.to_device(batch.logit_rows))
        if padded_length <= _SMALL_DECODE_SIZE < shape.query_count:
            shape = KernelShape(batch.phase, _SMALL_DECODE_SIZE)
        step = partial(self._step, cache, shape)
        if not self._uses_cuda_graphs:
            return step(inputs)[: len(batch)]
        if not self._graphs or self._graph_page_count != cache.page_count:  # Its tensors moved.
            self._graphs = CudaGraphs(inputs.device)
            self._graph_page_count = cache.page_count
        return self._graphs.run((padded_length, model.logit_precision), step, inputs)[: len(batch)]

    def _step(
        self, cache: KVCache, shape: KernelShape, stacked: Tensor, logit_rows: Tensor | None = None
    ) -> Tensor:
        inputs = BatchInputs(*stacked)
        token_count = stacked.shape[1]
        if logit_rows is None:
            logit_rows = torch.arange(token_count, device=stacked.device)
        attention = FlexAttention(cache, inputs, shape, self._kernels)
        with self._compiled_layers.apply(token_count) if self._compiled_layers else nullcontext():
            return self._forward(cache, inputs, logit_rows, attention)


@contextmanager
def _restrict_rows(block: Any, rows: Tensor, token_count: int) -> Iterator[None]:
    """Run the feed-forward `block` on `rows` alone, and give the other tokens zeros."""
    if not len(rows):  # A mixture of experts may not take an empty input.
        rows = rows.new_zeros(1)

    def select_rows(_: Any, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        return (inputs[0][:, rows.to(inputs[0].device)], *inputs[1:])

    def restore_rows(_: Any, inputs: Any, output: Any) -> Any:
        if isinstance(output, tuple):  # With a router's scores.
            return (restore_rows(_, inputs, output[0]), *output[1:])
        restored = output.new_zeros(1, token_count, output.shape[-1])
        return restored.index_copy_(1, rows.to(output.device), output)

    with (
        block.register_forward_pre_hook(select_rows, prepend=True),
        block.register_forward_hook(restore_rows),
    ):
        yield
