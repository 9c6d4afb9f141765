"""What the adapters for vLLM and SGLang share."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

from lm_eval.api.instance import Instance

from benczechmark.backends.base import Pair, Score, Workload
from benczechmark.backends.checks import require_finite
from benczechmark.backends.completions import Completions, Decoder
from benczechmark.backends.engines.scorer import QueryScorer
from benczechmark.backends.engines.strategy import Strategy
from benczechmark.backends.generic import GenericBackend
from benczechmark.backends.queries import Answers, Query
from benczechmark.backends.recording import Recorder
from benczechmark.backends.servers.responses import NoLogprobs


class EngineBackend(GenericBackend):
    title: ClassVar[str]

    def check(self, needs_logprobs: bool) -> None:
        try:
            self._require_finite_probe()
        except NoLogprobs:
            require_finite(False)

    @property
    def route(self) -> str:
        return self._scorer.strategy.describe_route(self.title)

    @property
    def workload(self) -> Workload:
        """The engine is idle between calls, so they are large."""
        return Workload(500_000 * self._replica_count, long_answers=512 * self._replica_count)

    @property
    def _replica_count(self) -> int:
        return 1

    def score(self, pairs: Sequence[Pair]) -> Iterator[dict[int, Score]]:
        return self._scorer.score_pairs(pairs) if pairs else iter(())

    @cached_property
    def _scorer(self) -> QueryScorer:
        strategy = self._claimed_strategy().verify_kinds(self._ask, self._probe, self.max_length)
        return QueryScorer(strategy, self._ask)

    @abstractmethod
    def _claimed_strategy(self) -> Strategy:
        """Return the query kinds that the engine's version and settings should support."""

    @abstractmethod
    def _ask(self, queries: Sequence[Query]) -> Answers: ...

    def _run(self, instances: list[Instance], decoder: Decoder | None) -> Completions:
        assert decoder
        recorder, stock, options = Recorder(), self.lm._model_generate, instances[0].args[1]

        def model_generate(*args: Any, **kwargs: Any) -> list[Any]:
            outputs = stock(*args, **kwargs)
            return [self._with_ticket(output, recorder, decoder, options) for output in outputs]

        return recorder.run(
            self.lm, self._generate_until, instances, _model_generate=model_generate
        )

    @abstractmethod
    def _with_ticket(
        self, output: Any, recorder: Recorder, decoder: Decoder, options: Mapping[str, Any]
    ) -> Any:
        """One output of the engine, with a ticket in place of its text."""
