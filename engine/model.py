"""A causal transformers model, as the engine calls it."""

import inspect
from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from benczechmark.engine.cpu_linear import CpuLinears
from benczechmark.engine.float32_logits import HALF_DTYPES, get_output_layer, use_float32_logits
from benczechmark.engine.precision import LogitPrecision
from benczechmark.engine.trie import Ints, Tokens

_CACHE_ARGUMENTS = ("cache", "past_key_values", "cache_params")


class ModelOutput(NamedTuple):
    logits: Tensor
    """Of shape [rows * logit columns, vocabulary]."""
    cache: Any


class Model:
    """Wraps `module`, and leaves it unchanged between forward passes."""

    def __init__(
        self, module: Any, autocast: torch.dtype | None = None, device: torch.device | None = None
    ) -> None:
        self.module = module
        self.autocast = autocast
        self.dtype: torch.dtype = autocast or module.dtype
        self.device: torch.device = device or module.device
        self.logit_precision = LogitPrecision.FLOAT32
        # An adapter's wrapper hides the arguments that the model takes.
        self.base = getattr(module, "get_base_model", lambda: module)()
        self.config = self.base.config.get_text_config()
        parameters = inspect.signature(self.base.forward).parameters
        self.cache_argument = next((name for name in _CACHE_ARGUMENTS if name in parameters), "")
        self.takes_position_ids = "position_ids" in parameters
        self._takes_logits_to_keep = "logits_to_keep" in parameters
        self.is_multi_device = len({weight.device for weight in module.parameters()}) > 1
        # oneDNN would bypass the autocast, and round the result of a half-precision output layer.
        excluded = get_output_layer(self.base) if self.dtype in HALF_DTYPES else None
        layers = () if autocast else module.modules()
        self.cpu_linears = CpuLinears(layer for layer in layers if layer is not excluded)

    @property
    def is_sharded(self) -> bool:
        """Whether each forward pass needs other processes to make the same one."""
        return (getattr(self.base, "tp_size", None) or 1) > 1

    def to_device(self, values: Any) -> Tensor:
        """Copy `values` to the model's device. The host does not wait for queued kernels."""
        return copy_to_device(values, self.device)

    def __call__(self, input_ids: Tensor, **arguments: Any) -> Any:
        """Run the model's own forward pass."""
        upcasts = self.dtype in HALF_DTYPES and self.logit_precision is LogitPrecision.FLOAT32
        with (
            torch.no_grad(),
            torch.autocast(self.device.type, self.autocast, bool(self.autocast), False),
            use_float32_logits(self.base) if upcasts else nullcontext(),
        ):
            return self.module(input_ids=input_ids, **arguments)

    def forward(
        self, token_ids: Ints | Tensor, logit_columns: Ints | Tensor, **arguments: Any
    ) -> ModelOutput:
        """Run rows of `token_ids`, and compute the logits of `logit_columns` in each row."""
        # Counted from the end, since an adapter may put tokens of its own before the input.
        columns = logit_columns - token_ids.shape[1]
        if not self.is_multi_device:
            columns = self.to_device(columns)
        elif isinstance(columns, Tensor):
            # accelerate would move a tensor to the first device, to index one on the last.
            columns = columns.cpu().numpy()
        if self._takes_logits_to_keep:
            arguments["logits_to_keep"] = columns
        output = self(self.to_device(token_ids), **arguments)
        logits = output.logits if self._takes_logits_to_keep else output.logits[:, columns]
        return ModelOutput(logits.flatten(0, 1), output.get(self.cache_argument))

    def extend_cache(self, cache: Any, token_ids: Ints, max_batch_tokens: int) -> ModelOutput:
        """Append `token_ids` to the model's own `cache` of one sequence; return the last logits."""
        for start in range(0, len(token_ids), max_batch_tokens):
            chunk = token_ids[None, start : start + max_batch_tokens]
            arguments = {self.cache_argument: cache, "use_cache": True}
            with self.cpu_linears.apply():
                output = self.forward(chunk, np.array([chunk.size - 1]), **arguments)
            cache = output.cache
        return output

    def compute_plain_logits(self, context: Tokens, continuation: Tokens) -> Tensor:
        """Return the logits that predict `continuation`, which every path must agree with."""
        input_ids = self.to_device(context + continuation[:-1])[None]
        return self(input_ids).logits[0, -len(continuation) :]


def copy_to_device(values: Any, device: torch.device) -> Tensor:
    """Return `values` as a tensor on `device`, without waiting for the kernels queued on it."""
    tensor = torch.as_tensor(values)
    if tensor.is_cpu and device.type == "cuda":
        tensor = tensor.pin_memory()
    return tensor.to(device, non_blocking=device.type == "cuda")
