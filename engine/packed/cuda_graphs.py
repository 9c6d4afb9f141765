"""Replays a step as a CUDA graph, so that the host does not launch each of its kernels."""

import warnings
from collections.abc import Callable, Hashable
from typing import NamedTuple

import torch
from torch import Tensor


class _Graph(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: Tensor
    output: Tensor


class CudaGraphs:
    """Graphs that share their memory, so an output is valid only until the next `run`."""

    def __init__(self, device: torch.device) -> None:
        self._stream = torch.cuda.Stream(device)
        self._graphs: dict[Hashable, _Graph] = {}
        self._memory_pool = torch.cuda.graph_pool_handle()

    def run(self, key: Hashable, step: Callable[[Tensor], Tensor], inputs: Tensor) -> Tensor:
        """Return `step(inputs)`, which must be idempotent. Steps of equal `key` share a graph."""
        with torch.cuda.device(inputs.device):
            if key not in self._graphs:
                self._graphs[key] = self._capture(step, inputs.clone())
            graph = self._graphs[key]
            graph.inputs.copy_(inputs)
            graph.graph.replay()
        return graph.output

    def _capture(self, step: Callable[[Tensor], Tensor], inputs: Tensor) -> _Graph:
        step(inputs)  # Compiles and tunes the kernels.
        # A synchronisation during the capture would leave the CUDA context unusable.
        debug_mode = torch.cuda.get_sync_debug_mode()
        with warnings.catch_warnings(action="ignore"):  # That this mode is a prototype.
            torch.cuda.set_sync_debug_mode("error")
        try:
            step(inputs)
        finally:
            torch.cuda.set_sync_debug_mode(debug_mode)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, self._memory_pool, self._stream, "thread_local"):
            output = step(inputs)
        return _Graph(graph, inputs, output)
