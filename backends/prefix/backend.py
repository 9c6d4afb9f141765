"""The backend of `hf-prefix`, which passes token ids straight to the engine."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from benczechmark.backends.base import Pair, Score, Workload
from benczechmark.backends.checks import require_finite
from benczechmark.backends.completions import Completions, Decoder
from benczechmark.backends.generic import Asked
from benczechmark.backends.hf import HfBackend

if TYPE_CHECKING:
    from benczechmark.engine.engine import Engine

# The device's launch queue holds a few batches, which must outlast the next call's preparation.
_MAX_GPU_CALL_CHARACTERS = 300_000
_CHARACTERS_PER_TOKEN = 3
_WAVES_PER_CALL = 8  # The last sequences of a call decode in a batch that is nearly empty.


class PrefixBackend(HfBackend):
    """What the engine cannot do, such as beam search, goes through the code of `hf`."""

    @property
    def _engine(self) -> "Engine | None":
        return self.lm.engine

    @property
    def _shares_prefixes(self) -> bool:
        return self._engine is not None

    @property
    def route(self) -> str:
        return f"hf-prefix on {self.lm.route}"

    @cached_property
    def workload(self) -> Workload:
        """It stays as it is after an out-of-memory error, since all processes must split alike."""
        workload = super().workload
        if not (self._engine and self._engine.can_generate()):
            return workload
        answer_count = _WAVES_PER_CALL * self._engine.limits.max_sequences
        if not self.leaves_cpu_idle:
            return replace(workload, long_answers=answer_count)
        characters = min(workload.characters, _MAX_GPU_CALL_CHARACTERS)
        return Workload(characters, long_answers=answer_count, short_answers=answer_count)

    def score(self, pairs: Sequence[Pair]) -> Iterator[dict[int, Score]]:
        if not self._engine:
            return super().score(pairs)
        score = self._engine.submit if self.leaves_cpu_idle else self._engine.score
        return score(pairs, self._logit_precision)  # type: ignore[return-value]

    def announce_work(self, character_count: int) -> None:
        if self._engine and self._engine.executor:
            self._engine.executor.announce_work(character_count // _CHARACTERS_PER_TOKEN)

    def keeping_prefixes(self) -> AbstractContextManager[Any]:
        return self._engine.keep_prefixes() if self._engine else nullcontext()

    def _complete(self, asked: Asked, decoder: Decoder | None) -> Completions:
        """All of `asked` have the same options, apart from their seeds."""
        from benczechmark.backends.prefix.generation import create_generation

        engine = self._engine
        generations = {}
        stops = asked[0][1]["until"] if asked else []
        should_stop = self.lm.get_stop_criterion((*self._end_tokens,), (*stops,))
        for index, (prompt, options) in enumerate(asked):
            if engine and prompt.tokens:
                settings = {"top_k": 0} | options  # Only transformers has a default for it.
                if generation := create_generation(engine, prompt.tokens, settings, should_stop):
                    generations[index] = generation
        if generations:
            assert engine and decoder
            indices = list(generations)
            try:
                for finished in engine.generate([*generations.values()], self._logit_precision):
                    yield {
                        index: decoder.completion(
                            generations[index].output_token_ids, asked[index][1]
                        )
                        for index in map(indices.__getitem__, finished)
                    }
            except FloatingPointError:
                require_finite(False)
        if others := [index for index in range(len(asked)) if index not in generations]:
            for batch in super()._complete([asked[index] for index in others], decoder):
                yield {others[index]: completion for index, completion in batch.items()}

    def _generate_until(self, instances: list[Any]) -> Iterator[dict[int, str]]:
        if not self._engine:
            return super()._generate_until(instances)
        return self.lm.generate_padded(instances)
