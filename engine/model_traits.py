"""What a model's configuration and cache show about the batches that are safe for it."""

import math
from typing import Any

import numpy as np
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves

from benczechmark.engine.model import Model
from benczechmark.engine.trie import Tokens

KEY_VALUE_NAMES = ("keys", "values")


def get_max_batchable_length(config: Any) -> float:
    """Return the length up to which position encodings do not depend on the rest of the batch."""
    rope = getattr(config, "rope_parameters", None) or {}
    length = math.inf
    for parameters in [rope, *(value for value in rope.values() if isinstance(value, dict))]:
        if parameters.get("rope_type") == "longrope":
            length = min(length, parameters["original_max_position_embeddings"])
        elif "dynamic" in parameters.get("rope_type", ""):
            length = min(length, config.max_position_embeddings - 1)
    return length


def get_max_paddable_length(config: Any) -> float:
    """Return the length up to which left padding is harmless.

    From `floor_scale` on, Llama 4 scales a query by its column, which includes the padding.
    """
    return config.floor_scale - 1 if getattr(config, "attn_temperature_tuning", False) else math.inf


def count_active_parameters(module: nn.Module, config: Any) -> int:
    """Return the parameters that multiply each token: no embeddings, and only its own experts."""
    experts_per_token = getattr(config, "num_experts_per_tok", None) or 1
    count = 0
    for part in module.modules():
        for weight in () if isinstance(part, nn.Embedding) else part.parameters(recurse=False):
            # The weights of a layer's experts are one tensor, with an entry for each expert.
            is_experts = weight.ndim == 3 and type(part).__name__.endswith("Experts")
            size = weight.numel()
            count += size * experts_per_token // len(weight) if is_experts else size
    return count


def create_cache(model: Model, token_ids: Tokens) -> Any:
    """Return the model's own cache after `token_ids`, or `None` if it takes no cache."""
    if not model.cache_argument:
        return None
    return model.extend_cache(None, np.array(token_ids), len(token_ids)).cache


def get_cache_layers(cache: Any) -> list[Any]:
    """Return no layer for a model with remote code that keeps a cache of another form."""
    return getattr(cache, "layers", [])


def get_other_state_names(cache: Any) -> set[str]:
    """Return the names of all that `cache` holds for each sequence, but keys and values."""
    return {
        name
        for holder in (cache, *get_cache_layers(cache))
        for name, value in getattr(holder, "__dict__", {}).items()
        if name not in KEY_VALUE_NAMES
        and any(isinstance(leaf, Tensor) and leaf.ndim > 1 for leaf in tree_leaves(value))
    }


def is_recurrent(model: Model) -> bool:
    """Return whether the model mixes tokens outside attention, which takes a state to decode."""
    if getattr(model.base, "_is_stateful", False):
        return True
    return bool(get_other_state_names(create_cache(model, [0, 0])))
