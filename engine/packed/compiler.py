"""Compiles decoder layers, and keeps compiled code between jobs."""

import types
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves

from benczechmark.utils.checksums import digest
from benczechmark.utils.errors import first_line
from benczechmark.utils.files import write_whole
from benczechmark.utils.notes import logger


def compile_separately[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """Compile a copy of `function`, so that other models do not use up its recompilation limit."""
    copy = types.FunctionType(function.__code__.replace(), function.__globals__)
    return torch.compile(copy, fullgraph=True, dynamic=False)


class CompiledLayers:
    """Layers of equal structure share one graph, in which only the number of tokens varies."""

    def __init__(self, layers: Sequence[Any]) -> None:
        self._layers = layers
        self._call_layer = compile_separately(_call_layer)

    @contextmanager
    def apply(self, token_count: int) -> Iterator[None]:
        """Replace the layers' `forward` within the context."""
        layers = self._layers
        for layer in layers:
            vars(layer)["forward"] = partial(self._forward, layer, token_count)
        try:
            yield
        finally:
            for layer in layers:
                del vars(layer)["forward"]

    def _forward(self, layer: Any, token_count: int, /, *args: Any, **kwargs: Any) -> Any:
        for leaf in tree_leaves((args, kwargs)):
            # Tensors are [1, tokens, ...], or [1, heads, tokens, head size].
            if isinstance(leaf, Tensor) and token_count in leaf.shape[1:3]:
                torch._dynamo.maybe_mark_dynamic(leaf, leaf.shape.index(token_count, 1))
        if self._layers:
            try:
                return self._call_layer(layer, *args, **kwargs)
            except torch._dynamo.exc.FailOnRecompileLimitHit:
                logger.warning("hf-prefix runs uncompiled layers, since they keep recompiling.")
                self._layers = ()
        return _call_layer(layer, *args, **kwargs)


def _call_layer(layer: Any, /, *args: Any, **kwargs: Any) -> Any:
    return type(layer).forward(layer, *args, **kwargs)


@contextmanager
def use_compile_cache(key: object) -> Iterator[None]:
    """Load the code that an earlier job compiled for `key`, or else store what the context does.

    PyTorch's own cache is in the temporary directory, which the jobs of a cluster do not share.
    PyTorch verifies each entry, so `key` only has to keep the files of different models apart.
    """
    from huggingface_hub.constants import HF_ASSETS_CACHE

    path = Path(HF_ASSETS_CACHE, "benczechmark", "compiled", digest(repr((torch.__version__, key))))
    is_loaded = False
    try:
        is_loaded = path.exists() and bool(torch.compiler.load_cache_artifacts(path.read_bytes()))
    except Exception as error:  # A damaged file can fail in any way, and is replaced below.
        logger.warning("hf-prefix compiles again, since %s: %s", path, first_line(error))
    yield
    if not is_loaded and (artifacts := torch.compiler.save_cache_artifacts()):
        try:
            write_whole(path, artifacts[0])
        except OSError as error:
            logger.warning("hf-prefix cannot keep its compiled code for later jobs: %s", error)
