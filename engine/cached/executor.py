"""The "cached" and "plain" paths."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from benczechmark.engine.cached import caches, checks
from benczechmark.engine.cached.prefix_cache import PrefixCache
from benczechmark.engine.cached.runner import PaddingMask, Runner
from benczechmark.engine.cached.scheduler import generate_outputs
from benczechmark.engine.cached.scoring import score_requests
from benczechmark.engine.cached.states import LayerCodec, OpaqueCodec
from benczechmark.engine.executor import Executor, GeneratingExecutor
from benczechmark.engine.generation import Generation
from benczechmark.engine.limits import Limits, count_fitting_copies, get_default_limits
from benczechmark.engine.model_traits import KEY_VALUE_NAMES, create_cache
from benczechmark.engine.probe import UnsupportedModelError, get_failure_reason
from benczechmark.engine.scores import PendingScores, ScoreRequest
from benczechmark.utils.notes import logger


class CachedExecutor(GeneratingExecutor):
    """Shares prefixes through the model's own cache, which suits ALiBi and recurrent layers."""

    name = "cached"

    def validate(self) -> None:
        """Choose the widest batching that passes, and log one warning if it is restricted."""
        cache = create_cache(self.model, self.probe.requests[0][0][:2])
        if cache is None:
            raise UnsupportedModelError("it returns no cache")
        checks.validate_states_are_read(self.model, self.probe, cache)
        scoring_reason = self._choose_runner(cache)
        decoding_reason = scoring_reason
        if isinstance(self._runner.codec, LayerCodec):
            check = partial(checks.validate_decoding, self._runner, self.probe)
            decoding_reason = get_failure_reason(check)
        restrictions = ["batches only prefixes of equal length"] if scoring_reason else []
        restrictions += ["decodes one answer at a time"] if decoding_reason else []
        if restrictions:
            reason = decoding_reason or scoring_reason
            logger.warning("hf-prefix %s, since %s.", " and ".join(restrictions), reason)
        self._decodes_in_batches = not decoding_reason
        self._prefix_cache = PrefixCache(self._runner)
        self._runner.max_states = self._count_fitting_copies(cache, caches.RECURRENT_STATE_NAMES)

    def measure_kv_cache_tokens(self) -> int:
        cache = create_cache(self.model, [0])
        if not hasattr(cache, "layers"):
            return _guess_kv_cache_tokens(self.limits)
        return self._count_fitting_copies(cache, KEY_VALUE_NAMES)

    def score(self, requests: Sequence[ScoreRequest]) -> Iterator[PendingScores]:
        return score_requests(self._runner, requests, shares_prefixes=True)

    def generate(self, generations: Sequence[Generation]) -> Iterator[list[int]]:
        max_rows = self._runner.max_rows if self._decodes_in_batches else 1
        prefix_cache = self._prefix_cache if self.keeps_prefixes else None
        return generate_outputs(self._runner, generations, max_rows, prefix_cache)

    def clear_prefix_cache(self) -> None:
        self._prefix_cache.clear()

    def free_memory(self) -> None:
        self.clear_prefix_cache()

    def _choose_runner(self, cache: Any) -> str | None:
        """Set `_runner`, and return why it cannot batch rows of unequal depth, if it cannot."""

        def set_runner(codec: LayerCodec | OpaqueCodec, mask: PaddingMask | None) -> None:
            self._runner = Runner(self.model, self.limits, codec, mask)
            checks.validate_scoring(self._runner, self.probe)

        def check_layer_codec(mask: PaddingMask | None) -> str | None:
            return get_failure_reason(lambda: set_runner(LayerCodec(cache), mask))

        for mask in checks.get_padding_masks(self.model, cache):
            if not (reason := check_layer_codec(mask)):
                return None
        if check_layer_codec(None):
            set_runner(OpaqueCodec(self.model), None)
        return reason

    def _count_fitting_copies(self, cache: Any, names: Sequence[str]) -> int:
        """Leave a third of the cache memory, since a batch copies the states that it continues."""
        return max(2 * count_fitting_copies(self.model, caches.get_tensors(cache, names)) // 3, 1)


class PlainExecutor(Executor):
    """Scores right-padded batches with no cache, and so shares no prefix."""

    name = "plain"

    def validate(self) -> None:
        limits = get_default_limits("cpu", self.model.config.vocab_size)
        self.probe.validate_scores(self._score_within(limits, self.probe.requests))

    def measure_kv_cache_tokens(self) -> int:
        return _guess_kv_cache_tokens(self.limits)

    def score(self, requests: Sequence[ScoreRequest]) -> Iterator[PendingScores]:
        return self._score_within(self.limits, requests)

    def _score_within(
        self, limits: Limits, requests: Sequence[ScoreRequest]
    ) -> Iterator[PendingScores]:
        runner = Runner(self.model, limits, OpaqueCodec(self.model))
        return score_requests(runner, requests, shares_prefixes=False)


def _guess_kv_cache_tokens(limits: Limits) -> int:
    """For a model whose cache cannot be measured."""
    return 16 * limits.max_batch_tokens
