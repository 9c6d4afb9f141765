"""Reads and rebuilds the cache objects of transformers."""

import copy
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map

from benczechmark.engine.model import copy_to_device
from benczechmark.engine.model_traits import KEY_VALUE_NAMES, get_cache_layers

RECURRENT_STATE_NAMES = ("conv_states", "recurrent_states")
_COUNTER_NAMES = ("cumulative_length", "cumulative_length_linear")


class CacheRows(NamedTuple):
    cache: Any
    rows: list[int]


def get_tensors(cache: Any, names: Sequence[str]) -> list[Tensor]:
    """Return the tensors in the attributes `names` of each layer, in layer order."""
    return [tensor for layer in get_cache_layers(cache) for tensor in _get_tensors(layer, names)]


def get_max_key_counts(cache: Any) -> list[int | None]:
    """Return how many tokens each key and value tensor retains, or `None` for all of them."""
    return [
        _get_max_key_count(layer)
        for layer in get_cache_layers(cache)
        for _ in _get_tensors(layer, KEY_VALUE_NAMES)
    ]


def build_cache(
    template: Any, key_values: Iterable[Tensor], recurrent_states: Iterable[Tensor], width: int
) -> Any:
    """Return a cache like `template` of `width` tokens, from tensors in `get_tensors` order."""
    cache = copy.copy(template)
    cache.layers = [_copy_layer(layer, width) for layer in template.layers]

    def replace_tensors(names: Sequence[str], tensors: Iterable[Tensor]) -> None:
        iterator = iter(tensors)
        for layer in cache.layers:
            for name in filter(vars(layer).__contains__, names):
                value = getattr(layer, name)
                setattr(layer, name, tree_map(lambda x: next(iterator) if _is_set(x) else x, value))

    replace_tensors(KEY_VALUE_NAMES, key_values)
    replace_tensors(RECURRENT_STATE_NAMES, recurrent_states)
    return cache


def concatenate_caches(parts: Sequence[CacheRows], width: int) -> Any:
    """Return the rows of `parts` in one cache, left-padded to `width`. Consumes `parts`."""
    cache = copy.copy(parts[0].cache)
    indices = [copy_to_device(part.rows, _get_device(part.cache)) for part in parts]
    layers = zip(*(part.cache.layers for part in parts), strict=True)
    cache.layers = [_concatenate_layers(same_layers, indices, width) for same_layers in layers]
    return cache


def _concatenate_layers(layers: Sequence[Any], indices: Sequence[Tensor], width: int) -> Any:
    result = _copy_layer(layers[0], width)
    key_count = min(width, _get_max_key_count(result) or width)

    def concatenate_rows(name: str, tensors: Sequence[Any]) -> Any:
        if not any(map(_is_set, tensors)):
            return tensors[0]
        pairs = zip(tensors, indices, strict=True)
        rows = [tensor.index_select(0, index.to(tensor.device)) for tensor, index in pairs]
        if name in KEY_VALUE_NAMES:  # Negative padding drops what only finished rows used.
            pad = torch.nn.functional.pad
            rows = [pad(tensor, (0, 0, key_count - tensor.shape[-2], 0)) for tensor in rows]
        return torch.cat(rows) if len(rows) > 1 else rows[0]

    for name in filter(vars(result).__contains__, (*KEY_VALUE_NAMES, *RECURRENT_STATE_NAMES)):
        # Popped, so that only one layer at a time is in memory twice.
        values = [vars(layer).pop(name) for layer in layers]
        setattr(result, name, tree_map(lambda *x, name=name: concatenate_rows(name, x), *values))
    return result


def _copy_layer(layer: Any, width: int) -> Any:
    """Return a shallow copy of `layer` whose token counters are `width`."""
    layer = copy.copy(layer)
    for name in vars(layer).keys() & _COUNTER_NAMES:
        count = getattr(layer, name)
        setattr(layer, name, torch.full_like(count, width) if isinstance(count, Tensor) else width)
    return layer


def _get_device(cache: Any) -> torch.device:
    return get_tensors(cache, (*KEY_VALUE_NAMES, *RECURRENT_STATE_NAMES))[0].device


def _get_max_key_count(layer: Any) -> int | None:
    window = getattr(layer, "sliding_window", None)
    return window - 1 if window else None


def _get_tensors(layer: Any, names: Sequence[str]) -> list[Tensor]:
    return list(filter(_is_set, tree_leaves([getattr(layer, name, None) for name in names])))


def _is_set(value: Any) -> bool:
    """Return whether `value` has rows. An unused attribute is `None` or a 1D empty tensor."""
    return isinstance(value, Tensor) and value.ndim > 1
