"""Gives a half-precision model float32 logits.

Near a logit of 1,000, adjacent values are 0.5 apart in float16 and 4 apart in bfloat16. Rounding
the result of the output layer would erase the differences between the choices of a task.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

HALF_DTYPES = (torch.float16, torch.bfloat16)
_UPCAST_ELEMENTS = 2**22  # Of the weight at a time, where no kernel has a float32 result.


@contextmanager
def use_float32_logits(module: Any) -> Iterator[None]:
    """Make the output layer of `module` return float32 within the context.

    Only the matrix product changes. Adapters, offloading hooks, and the scaling or soft-capping
    that the model applies to its logits all run as usual.
    """
    head = get_output_layer(module)
    if head is None:
        yield
        return
    mode = _Float32Linear()

    def enter_mode(*_: Any) -> None:
        mode.__enter__()

    def exit_mode(*_: Any) -> None:
        mode.__exit__(None, None, None)

    with (
        head.register_forward_pre_hook(enter_mode, prepend=True),
        head.register_forward_hook(exit_mode, always_call=True),
    ):
        yield


def get_output_layer(module: Any) -> Any:
    """Return the layer of `module` that computes the logits, or `None` if it names none."""
    return module.get_output_embeddings() or getattr(module, "lm_head", None)


class _Float32Linear(TorchFunctionMode):
    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func is torch.nn.functional.linear:
            func = _apply_float32_linear
        return func(*args, **kwargs or {})


def _apply_float32_linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    rows = input.flatten(0, -2)
    is_sharded = type(weight) not in (Tensor, torch.nn.Parameter)
    with torch.autocast(input.device.type, enabled=False):
        if weight.dtype not in HALF_DTYPES or is_sharded:
            bias = None if bias is None else bias.float()
            return torch.nn.functional.linear(input.float(), weight.float(), bias)
        if not len(rows):
            logits = rows.new_empty(0, len(weight), dtype=torch.float32)
        elif rows.dtype == weight.dtype and _has_float32_kernel(weight):
            logits = torch.mm(rows, weight.T, out_dtype=torch.float32)
        else:
            rows = rows.float()
            chunks = weight.split(max(_UPCAST_ELEMENTS // weight.shape[1], 1))
            logits = torch.cat([rows @ chunk.float().T for chunk in chunks], dim=1)
    if bias is not None:
        logits += bias
    return logits.unflatten(0, input.shape[:-1])


def _has_float32_kernel(weight: Tensor) -> bool:
    """Return whether cuBLAS can multiply by `weight` with a float32 result."""
    if not weight.is_cuda or torch.version.hip:
        return False
    return weight.dtype == torch.float16 or torch.cuda.get_device_capability(weight.device)[0] >= 8
