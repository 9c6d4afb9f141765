"""The sizes of batches and of the KV cache. They change speed and memory, not the computation."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import torch
from torch import Tensor

from benczechmark.engine.model import Model

UNLIMITED = 2**31
_CPU_CACHE_BYTES = 4 * 2**30  # Fixed, since a job on a cluster may use less than looks free.
_MAX_LOGITS = 2**29


@dataclass
class Limits:
    """The engine and its executor share one instance, which an out-of-memory error lowers."""

    max_batch_tokens: int
    """Tokens in one forward pass."""
    max_logit_rows: int
    """Positions in one forward pass that go through the output layer."""
    max_sequences: int
    """Sequences that are decoded together."""
    call_cost: int
    """The overhead of one uncompiled forward pass, in tokens."""
    kv_cache_tokens: int = UNLIMITED
    """Tokens whose keys and values may be held. One longer sequence still runs, alone."""


def get_default_limits(device_type: str, vocab_size: int) -> Limits:
    """Return the limits for a device, apart from `kv_cache_tokens`, which is measured."""
    if device_type == "cpu":
        return Limits(max_batch_tokens=1024, max_logit_rows=1024, max_sequences=64, call_cost=32)
    return Limits(
        max_batch_tokens=16384,
        max_logit_rows=min(_MAX_LOGITS // vocab_size, 4096),
        max_sequences=512,
        call_cost=512,
    )


def count_fitting_copies(model: Model, states: Iterable[Tensor]) -> int:
    """Return how many copies of `states` fit the cache memory of the fullest of their devices."""
    sizes = Counter[torch.device]()
    for state in states:
        sizes[state.device] += state.nbytes
    counts = (_get_cache_bytes(device) // size for device, size in sizes.items())
    count = min(counts, default=UNLIMITED)
    if model.is_sharded:  # All processes must form the same batches.
        minimum = model.to_device(count)
        torch.distributed.all_reduce(minimum, torch.distributed.ReduceOp.MIN)
        count = int(minimum)
    return max(count, 1)


def _get_cache_bytes(device: torch.device) -> int:
    """Return half of a GPU's free memory. The other half is left for activations and logits."""
    if device.type != "cuda":
        return _CPU_CACHE_BYTES
    unused_bytes = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return (torch.cuda.mem_get_info(device)[0] + unused_bytes) // 2
