"""Decides when the packed path is compiled, and takes the fastest runner that passes the check."""

import sys
from functools import cached_property, partial

import torch

from benczechmark.engine.limits import Limits
from benczechmark.engine.model import Model
from benczechmark.engine.model_traits import count_active_parameters
from benczechmark.engine.packed.batch import Phase
from benczechmark.engine.packed.checks import validate_decode, validate_prefill
from benczechmark.engine.packed.compiler import CompiledLayers, use_compile_cache
from benczechmark.engine.packed.flex import FlexKernels
from benczechmark.engine.packed.kv_cache import KVCache
from benczechmark.engine.packed.layers import AttentionLayer, find_decoder_layers
from benczechmark.engine.packed.runners import CompiledRunner, EagerRunner, Runner
from benczechmark.engine.probe import Probe, get_failure_reason
from benczechmark.utils.errors import is_out_of_memory
from benczechmark.utils.notes import logger

# The estimate uses counts and not a clock, so equal jobs take equal kernels and give equal values.
_MIN_EAGER_SECONDS = 60
_EAGER_FLOPS = 300e12
_EAGER_SECONDS_PER_LAYER = 1e-3

_FLEX_ATTENTION = "FlexAttention"
_COMPILED_LAYERS = "compiled layers"
_CUDA_GRAPHS = "CUDA graphs"


class RunnerSelector:
    """Holds the runner of each phase, which is the eager one until compilation pays.

    Args:
        compile: `True` compiles at first use and `False` never. `None` compiles on a CUDA device,
            if the announced job, or the work so far, would take a minute uncompiled.

    Attributes:
        rejections: For each speed-up that is not used, the reason.
    """

    def __init__(
        self,
        model: Model,
        layers: list[AttentionLayer],
        limits: Limits,
        probe: Probe,
        compile: bool | None,
    ) -> None:
        self.eager_runner = EagerRunner(model, layers)
        self.runners: dict[Phase, Runner] = {}
        self.rejections: dict[str, str] = {}
        self._model = model
        self._layers = layers
        self._limits = limits
        self._probe = probe
        self._kernels = FlexKernels()
        self._announced_seconds = 0.0
        self._eager_seconds = 0.0
        is_enabled = model.device.type == "cuda" if compile is None else compile
        self._min_eager_seconds = (0 if compile else _MIN_EAGER_SECONDS) if is_enabled else None

    def get_runner(self, phase: Phase) -> Runner:
        return self.runners.get(phase, self.eager_runner)

    def announce_work(self, token_count: int) -> None:
        """Expect a job of about `token_count` tokens, so that a large one is compiled at once."""
        self._announced_seconds = self._estimate_seconds(token_count)

    def add_work(self, token_count: int, step_count: int = 0) -> None:
        """Count `token_count` tokens of prefill and `step_count` decode steps as about to run."""
        self._eager_seconds += self._estimate_seconds(token_count)
        self._eager_seconds += _EAGER_SECONDS_PER_LAYER * len(self._layers) * step_count

    def compile_if_due(self, phase: Phase, cache: KVCache) -> bool:
        """Choose the runner of `phase` if the work repays it; return whether `cache` was used."""
        threshold = self._min_eager_seconds
        seconds = max(self._announced_seconds, self._eager_seconds)
        if phase in self.runners or threshold is None or seconds < threshold:
            return False
        self.runners[phase] = self.eager_runner
        if reason := self._get_compile_obstacle():
            self._reject("compilation", reason)
            return False
        logger.info("hf-prefix compiles its %s kernels.", phase.value)
        cache.reserve_pages(cache.max_pages)
        with use_compile_cache(self._get_cache_key(phase, cache)):
            self._choose_runner(phase, cache)
        return True

    def _estimate_seconds(self, token_count: int) -> float:
        return 2 * self._active_parameter_count * token_count / _EAGER_FLOPS

    @cached_property
    def _active_parameter_count(self) -> int:
        return count_active_parameters(self._model.base, self._model.config)

    @cached_property
    def _compiled_layers(self) -> CompiledLayers:
        return CompiledLayers(find_decoder_layers(self._model, self._layers))

    def _get_compile_obstacle(self) -> str | None:
        if self._model.is_sharded or self._model.is_multi_device:
            return "the weights are on several devices"
        if any("forward" in vars(module) for module in self._model.base.modules()):
            return "a hook has replaced the forward method of a module"
        return None

    def _choose_runner(self, phase: Phase, cache: KVCache) -> None:
        """Drop one speed-up after another, until a runner passes the check."""
        features = [_FLEX_ATTENTION]
        if _COMPILED_LAYERS not in self.rejections:
            features.append(_COMPILED_LAYERS)
        if phase is Phase.DECODE and self._model.device.type == "cuda":
            features.append(_CUDA_GRAPHS)
        failures = {}
        while features:
            runner = CompiledRunner(
                self._model,
                self._layers,
                self._limits,
                self._kernels,
                self._compiled_layers if _COMPILED_LAYERS in features else None,
                uses_cuda_graphs=_CUDA_GRAPHS in features,
            )
            reason = get_failure_reason(partial(self._validate_runner, runner, phase, cache))
            if not reason:
                self.runners[phase] = runner
                break
            if is_out_of_memory(reason):  # The engine lowers its limits and tries again.
                raise torch.OutOfMemoryError(reason)
            failures[features.pop()] = reason
        if _FLEX_ATTENTION in failures:  # The other speed-ups build on it, and are not to blame.
            failures = {f"{_FLEX_ATTENTION} for {phase.value}": failures[_FLEX_ATTENTION]}
        for feature, reason in failures.items():
            self._reject(feature, reason)

    def _validate_runner(self, runner: CompiledRunner, phase: Phase, cache: KVCache) -> None:
        # The compiler tunes its kernels for the first size that it sees, so the largest goes first.
        run_largest = partial(runner.run, padded_length=runner.get_max_padded_length(phase))
        probe = self._probe
        if phase is Phase.PREFILL:
            validate_decode(probe, cache, run_largest, self.eager_runner.run)
            validate_prefill(probe, cache, self._limits, runner.run)
        else:
            validate_decode(probe, cache, self.eager_runner.run, run_largest)
            validate_decode(probe, cache, self.eager_runner.run, runner.run)

    def _reject(self, feature: str, reason: str) -> None:
        if feature not in self.rejections:
            self.rejections[feature] = reason
            logger.warning("hf-prefix runs slower, without %s: %s", feature, reason)

    def _get_cache_key(self, phase: Phase, cache: KVCache) -> list[object]:
        model = self._model
        is_cuda = model.device.type == "cuda"
        return [
            sys.version_info[:2],
            torch.cuda.get_device_name(model.device) if is_cuda else model.device.type,
            repr(model.module),
            str(model.dtype),
            phase.value,
            cache.page_count,
            self._limits.max_batch_tokens,
            self._limits.max_sequences,
        ]
