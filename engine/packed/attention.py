"""Replaces a model's attention, through transformers' interface for attention functions.

The model still computes everything else, positions included. Each layer hands its queries, keys
and values to the function that `replace_attention` installs.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface, AttentionMaskInterface

from benczechmark.engine.model import Model, ModelOutput

_IMPLEMENTATION = "benczechmark_packed"


@dataclass(frozen=True, eq=False)
class MaskRule:
    """What a layer gets in place of a mask. A model that uses it as a tensor fails the check."""

    function: Callable[..., Tensor]
    """Takes the batch index, the head, and the positions of queries and of keys."""
    local_size: int | None


@dataclass(frozen=True)
class AttentionCall:
    """What a layer passes beside its queries, keys and values."""

    module: Any
    mask: Any
    options: dict[str, Any]


type Attend = Callable[[Tensor, Tensor, Tensor, AttentionCall | None], Tensor]
"""Maps queries, keys and values to the output, each of shape [tokens, heads, head size].

A compiled layer passes no `AttentionCall`.
"""

_attend: ContextVar[Attend] = ContextVar("attend")


@contextmanager
def replace_attention(model: Model, attend: Attend) -> Iterator[None]:
    """Make every attention layer of `model` call `attend` within the context."""
    original = model.config._attn_implementation
    model.config._attn_implementation = _IMPLEMENTATION
    token = _attend.set(attend)
    try:
        yield
    finally:
        _attend.reset(token)
        model.config._attn_implementation = original


def forward_row(
    model: Model, token_ids: Tensor, positions: Tensor, logit_rows: Tensor
) -> ModelOutput:
    """Run all `token_ids` as one row, each at its position. Attention must be replaced."""
    return model.forward(
        token_ids[None],
        logit_rows,
        position_ids=positions[None],
        # Without a mask, a jump in the positions would be taken for the start of another text.
        attention_mask=torch.ones_like(positions[None], dtype=torch.bool),
        use_cache=False,
    )


@torch.library.custom_op("benczechmark::attend", mutates_args=())
def _attend_opaquely(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """Hides the KV cache and the mask from the compiler, so one graph serves every layer."""
    return _attend.get()(query, key, value, None).contiguous()


@_attend_opaquely.register_fake
def _allocate_output(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    return query.new_empty(*query.shape[:2], value.shape[2])


def _run_attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, attention_mask: Any, **options: Any
) -> tuple[Tensor, None]:
    query, key, value = (states[0].transpose(0, 1) for states in (query, key, value))
    if torch.compiler.is_compiling():
        output = _attend_opaquely(query.contiguous(), key.contiguous(), value.contiguous())
    else:
        output = _attend.get()(query, key, value, AttentionCall(module, attention_mask, options))
    return output[None], None


def _create_mask_rule(mask_function: Any, local_size: int | None = None, **_: Any) -> MaskRule:
    return MaskRule(mask_function, local_size)


AttentionInterface.register(_IMPLEMENTATION, _run_attention)
AttentionMaskInterface.register(_IMPLEMENTATION, _create_mask_rule)
