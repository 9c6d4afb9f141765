"""The packed path, for models whose attention can be replaced and that keep no other state."""

from collections.abc import Iterator, Sequence

import numpy as np
from torch import Tensor

from benczechmark.engine.executor import GeneratingExecutor
from benczechmark.engine.generation import Generation
from benczechmark.engine.limits import Limits, count_fitting_copies
from benczechmark.engine.model import Model
from benczechmark.engine.model_traits import is_recurrent
from benczechmark.engine.packed.batch import Batch, Phase
from benczechmark.engine.packed.checks import validate_decode, validate_prefill
from benczechmark.engine.packed.compilation import RunnerSelector
from benczechmark.engine.packed.kv_cache import KVCache, count_pages
from benczechmark.engine.packed.layers import find_attention_layers
from benczechmark.engine.packed.prompts import PromptTrie
from benczechmark.engine.packed.scheduler import Scheduler
from benczechmark.engine.packed.scoring import ScoringJob
from benczechmark.engine.probe import Probe, UnsupportedModelError
from benczechmark.engine.scores import PendingScores, ScoreRequest

_MAX_KV_CACHE_TOKENS = 2**19  # The block tables of each step grow with the cache.
_EXPECTED_OUTPUT_FRACTION = 0.25  # Of `max_new_tokens`, for the estimate of a call's work.


class PackedExecutor(GeneratingExecutor):
    """`compile` is that of `RunnerSelector`."""

    name = "packed"

    def __init__(self, model: Model, limits: Limits, probe: Probe, compile: bool | None) -> None:
        super().__init__(model, limits, probe)
        self._compile = compile
        self._cache: KVCache | None = None
        self._previous_prompts: PromptTrie | None = None

    def validate(self) -> None:
        if is_recurrent(self.model):
            raise UnsupportedModelError("it keeps more than keys and values")
        self._layers = find_attention_layers(self.model)
        self.selector = RunnerSelector(
            self.model, self._layers, self.limits, self.probe, self._compile
        )
        cache = KVCache(self._layers, self.model.device, max_pages=2)
        validate_prefill(self.probe, cache, self.limits, self._run_batch)
        validate_decode(self.probe, cache, self._run_batch, self._run_batch)

    def measure_kv_cache_tokens(self) -> int:
        states = [state for layer in self._layers for state in layer.token_states]
        token_count = min(count_fitting_copies(self.model, states), _MAX_KV_CACHE_TOKENS)
        # Two significant bits, so that jobs with slightly different free memory share kernels.
        unit = 1 << max(token_count.bit_length() - 2, 0)
        return token_count // unit * unit

    @property
    def cache(self) -> KVCache:
        if self._cache is None:
            max_pages = count_pages(self.limits.kv_cache_tokens)
            self._cache = KVCache(self._layers, self.model.device, max_pages)
        return self._cache

    def announce_work(self, token_count: int) -> None:
        self.selector.announce_work(token_count)

    def score(self, requests: Sequence[ScoreRequest]) -> Iterator[PendingScores]:
        job = ScoringJob(requests)
        self._previous_prompts = None
        self.selector.add_work(len(job.trie))
        self.selector.compile_if_due(Phase.PREFILL, self.cache)
        return job.run(self.cache, self.limits, self._run_batch)

    def generate(self, generations: Sequence[Generation]) -> Iterator[list[int]]:
        # Sequences that are preempted for exceeding `kv_cache_tokens` are prefilled again.
        while pending := [i for i, item in enumerate(generations) if not item.is_finished]:
            for indices in self._run_round([generations[index] for index in pending]):
                yield [pending[index] for index in indices]

    def clear_prefix_cache(self) -> None:
        self._previous_prompts = None

    def free_memory(self) -> None:
        self._cache = None
        self._previous_prompts = None
        self.selector.runners.clear()  # Their shapes and CUDA graphs belong to the old limits.

    def _run_round(self, generations: list[Generation]) -> Iterator[list[int]]:
        prompts = PromptTrie([item.token_ids for item in generations], self.keeps_prefixes)
        previous = self._previous_prompts
        self._previous_prompts = None
        max_steps = max(generation.remaining_tokens for generation in generations)
        wave_count = -(-len(generations) // self.limits.max_sequences)
        step_count = round(_EXPECTED_OUTPUT_FRACTION * max_steps * wave_count)
        self.selector.add_work(len(prompts.trie), step_count)
        cache = self.cache
        for phase in Phase:
            if self.selector.compile_if_due(phase, cache):
                previous = None
        if previous:
            cached_nodes = prompts.reuse_states(previous, cache)
        else:
            cached_nodes = np.empty(0, np.int64)
            cache.clear()
        yield from Scheduler(
            generations,
            prompts,
            cached_nodes,
            cache,
            self.limits,
            self._run_batch,
            self.keeps_prefixes,
        ).run()
        self._previous_prompts = prompts if self.keeps_prefixes else None

    def _run_batch(self, cache: KVCache, batch: Batch) -> Tensor:
        return self.selector.get_runner(batch.phase).run(cache, batch)
