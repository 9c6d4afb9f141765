"""Chooses the fastest path that is right for a model, and runs it within the device's memory."""

import gc
import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

import torch

from benczechmark.engine import model_traits
from benczechmark.engine.cached.executor import CachedExecutor, PlainExecutor
from benczechmark.engine.executor import Executor, GeneratingExecutor
from benczechmark.engine.generation import Generation
from benczechmark.engine.limits import get_default_limits
from benczechmark.engine.model import Model
from benczechmark.engine.packed.executor import PackedExecutor
from benczechmark.engine.precision import LogitPrecision
from benczechmark.engine.probe import Probe, get_failure_reason
from benczechmark.engine.scores import PendingScores, Score, ScoreRequest, score_continuation
from benczechmark.utils.errors import is_out_of_memory
from benczechmark.utils.notes import logger

type Scores = Iterator[dict[int, Score]]
"""The scores of each batch, by the index of their request."""
type Results[T] = Iterator[tuple[list[int], T]]
"""The indices of the jobs that a step has finished, and its result."""

_MIN_STEPS_TO_PACK_WEIGHTS = 16
_MAX_HEAP_BLOCK_BYTES = 31 * 2**20
_MAX_PADDED_BATCH_SIZE = 64


class Engine:
    """Scores and generates token ids. It is not thread-safe.

    Args:
        module: A causal transformers or PEFT model. It is unchanged between forward passes.
        max_batch_tokens: The most tokens in a forward pass. The default depends on the device.
        kv_cache_tokens: The most tokens whose keys and values are held. The default is measured.
        compile: Whether the packed path is compiled. By default it is on a CUDA device, once the
            work repays the compilation.
        autocast: The dtype of mixed precision, if any.
        device: The device of the input, if it is not `module.device`.

    Attributes:
        executor: The first path that passes the start-up check, or `None` if none does.
        rejections: For each faster path, the reason why it is not taken.
    """

    def __init__(
        self,
        module: Any,
        max_batch_tokens: int | None = None,
        kv_cache_tokens: int | None = None,
        compile: bool | None = None,
        autocast: torch.dtype | None = None,
        device: torch.device | None = None,
    ) -> None:
        self.model = Model(module, autocast, device)
        self.limits = get_default_limits(self.model.device.type, self.model.config.vocab_size)
        self.limits.max_batch_tokens = max_batch_tokens or self.limits.max_batch_tokens
        self.executor: Executor | None = None
        self.rejections: dict[str, str] = {}
        self._max_batchable_length = model_traits.get_max_batchable_length(self.model.config)
        probe = Probe(self.model)
        for executor in (
            PackedExecutor(self.model, self.limits, probe, compile),
            CachedExecutor(self.model, self.limits, probe),
            PlainExecutor(self.model, self.limits, probe),
        ):
            reason = get_failure_reason(probe.validate_length)
            if not (reason := reason or get_failure_reason(executor.validate)):
                self.executor = executor
                self.limits.kv_cache_tokens = kv_cache_tokens or executor.measure_kv_cache_tokens()
                break
            self.rejections[executor.name] = reason
        # Once glibc has freed a block this large, it keeps smaller ones for reuse. Otherwise each
        # layer's activations come fresh from the kernel, which takes a tenth of a CPU's time.
        torch.empty(_MAX_HEAP_BLOCK_BYTES, dtype=torch.uint8)

    def score(
        self,
        requests: Sequence[ScoreRequest],
        precision: LogitPrecision = LogitPrecision.FLOAT32,
    ) -> Scores:
        """Yield the scores of `requests` batch by batch. Exhaust it before the next call."""
        batches = self._enqueue_batches(requests, precision)
        # A GPU computes the next batch while the host reads this one.
        queue = deque(islice(batches, 0 if self.model.device.type == "cpu" else 1))
        for batch in batches:
            queue.append(batch)
            yield self._read_batch(*queue.popleft())
        yield from (self._read_batch(*batch) for batch in queue)

    def submit(
        self,
        requests: Sequence[ScoreRequest],
        precision: LogitPrecision = LogitPrecision.FLOAT32,
    ) -> Scores:
        """Enqueue all batches of `requests` now; the returned iterator waits for their scores.

        Other calls may follow before it is read, so the device need not idle between calls.
        """
        batches = list(self._enqueue_batches(requests, precision))
        return (self._read_batch(*batch) for batch in batches)

    def can_generate(self, length: int = 0) -> bool:
        """Return whether `generate` is right for a prompt and output of `length` tokens."""
        is_batchable = length <= self._max_batchable_length
        return isinstance(self.executor, GeneratingExecutor) and is_batchable

    def generate(
        self,
        generations: Sequence[Generation],
        precision: LogitPrecision = LogitPrecision.FLOAT32,
    ) -> Iterator[list[int]]:
        """Fill in the output of each of `generations`, and yield their indices as they finish."""
        executor = self.executor
        assert isinstance(executor, GeneratingExecutor)
        self.model.logit_precision = precision

        def generate_pending(pending: Sequence[Generation]) -> Results[None]:
            return ((indices, None) for indices in executor.generate(pending) if indices)

        max_steps = max((generation.max_new_tokens for generation in generations), default=0)
        if max_steps >= _MIN_STEPS_TO_PACK_WEIGHTS:
            self.model.cpu_linears.pack_weights()
        try:
            yield from (indices for indices, _ in self.retry_on_oom(generations, generate_pending))
        except FloatingPointError:
            executor.free_memory()
            raise
        finally:
            self.model.cpu_linears.free_packed_weights()

    @contextmanager
    def keep_prefixes(self) -> Iterator[None]:
        """Within the context, `generate` reuses the state of the previous call's prompts."""
        executor = self.executor
        if not isinstance(executor, GeneratingExecutor):
            yield
            return
        executor.keeps_prefixes = True
        try:
            yield
        finally:
            executor.keeps_prefixes = False
            executor.clear_prefix_cache()

    def get_padded_batch_size(self, prompt_length: int, max_new_tokens: int) -> int:
        """Return how many left-padded prompts the model's own `generate` can take at once."""
        length = prompt_length + max_new_tokens
        max_paddable_length = model_traits.get_max_paddable_length(self.model.config)
        # Padding can leak into a recurrent state, and a long row can change the others' positions.
        if self._is_recurrent or length > min(self._max_batchable_length, max_paddable_length):
            return 1
        by_activations = 4 * self.limits.max_batch_tokens // prompt_length
        by_cache = self.limits.kv_cache_tokens // length
        return max(min(by_activations, by_cache, _MAX_PADDED_BATCH_SIZE), 1)

    def retry_on_oom[Job, T](
        self, jobs: Sequence[Job], run: Callable[[Sequence[Job]], Results[T]]
    ) -> Results[T]:
        """Yield the results of `run(jobs)`. If memory runs out, halve the limits and continue."""
        pending = dict(enumerate(jobs))
        initial_limits = replace(self.limits)
        while pending:
            job_indices = list(pending)
            try:
                for indices, result in run(list(pending.values())):
                    finished = [job_indices[index] for index in indices]
                    for index in finished:
                        del pending[index]
                    yield finished, result
                return
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                if self.model.is_sharded:  # The other processes would wait for this one forever.
                    raise SystemExit(
                        "Out of memory. Under tensor parallelism, lower the model arguments "
                        f"token_budget ({self.limits.max_batch_tokens}) and cache_tokens "
                        f"({self.limits.kv_cache_tokens})."
                    ) from None
                if self.limits.max_batch_tokens == 1:  # The limits were not the cause.
                    vars(self.limits).update(vars(initial_limits))
                    raise
            # Only after the handler are the tensors of the failed forward pass unreferenced.
            self._halve_limits()

    @cached_property
    def _is_recurrent(self) -> bool:
        return model_traits.is_recurrent(self.model)

    def _halve_limits(self) -> None:
        limits = self.limits
        limits.max_batch_tokens //= 2
        limits.max_logit_rows = max(limits.max_logit_rows // 2, 1)
        limits.max_sequences = max(limits.max_sequences // 2, 1)
        limits.kv_cache_tokens = max(limits.kv_cache_tokens // 2, 1)
        logger.warning("Out of memory; continuing with token_budget=%d.", limits.max_batch_tokens)
        if self.executor:
            self.executor.free_memory()
        gc.collect()
        torch.cuda.empty_cache()

    def _enqueue_batches(
        self, requests: Sequence[ScoreRequest], precision: LogitPrecision
    ) -> Results[PendingScores]:
        self.model.logit_precision = precision
        return self.retry_on_oom(requests, self._enqueue_requests)

    def _enqueue_requests(self, requests: Sequence[ScoreRequest]) -> Results[PendingScores]:
        batchable = []
        for index, (context, continuation) in enumerate(requests):
            if self.executor and len(context) + len(continuation) - 1 <= self._max_batchable_length:
                batchable.append(index)
                continue
            logits = self.model.compute_plain_logits(context, continuation)
            if self._max_batchable_length < math.inf:
                # Dynamic RoPE keeps the frequencies of its longest input until it gets a short one.
                self.model.compute_plain_logits(context[:1], continuation[:1])
            yield [index], score_continuation(logits, continuation)
        if self.executor and batchable:
            for batch in self.executor.score([requests[index] for index in batchable]):
                yield [batchable[index] for index in batch.finished_indices.tolist()], batch

    def _read_batch(self, indices: list[int], batch: PendingScores) -> dict[int, Score]:
        scores = batch.read_scores()
        if self.executor and any(math.isnan(score.logprob) for score in scores):
            self.executor.free_memory()  # No mask would hide NaN in the cache from later calls.
        return dict(zip(indices, scores, strict=True))
