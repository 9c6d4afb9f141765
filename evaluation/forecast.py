"""What a run will cost at each effort, before it starts."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from benczechmark.backends import sizing
from benczechmark.backends.base import Backend
from benczechmark.backends.model_names import split_revision, transformers_arguments
from benczechmark.catalogue.options import RunOptions
from benczechmark.evaluation import counting
from benczechmark.evaluation.calls import calls, groups
from benczechmark.evaluation.computing import whole_call
from benczechmark.evaluation.models import load_backend
from benczechmark.evaluation.schedules import Schedule, Stage
from benczechmark.evaluation.task import PreparedTask
from benczechmark.runs.goals import Effort
from benczechmark.utils.errors import UserError
from benczechmark.utils.model_cache import with_fetched

DEFAULT_CARD = "h100"
GENERATION_COST = 5
"""A generated token is taken to cost as much as so many that are read."""
_TRIAL_SECONDS = 15


@dataclass
class Cost:
    rows: int
    """Test rows, whatever the number of prompts."""
    tokens: int
    generated_tokens: int

    @property
    def work(self) -> int:
        return self.tokens + GENERATION_COST * self.generated_tokens


class Forecast:
    """It takes the model's configuration and tokenizer, and for a trial the model itself."""

    def __init__(
        self, model: str, options: RunOptions, tasks: Sequence[PreparedTask], data: str
    ) -> None:
        counting.require_text_alone(tasks)
        self._model, self._options, self._data = model, options, data
        name, revision = split_revision(model)
        arguments = transformers_arguments(name) | options.model_arguments
        arguments = with_fetched(arguments | ({"revision": revision} if revision else {}), data)
        window = max(task.settings.length or 32_768 for task in tasks)
        self._fitter, self.size = sizing.describe(arguments, window)
        self._samples = [counting.sample(self._fitter, g, options.limit) for g in groups(tasks)]

    def cost(self, effort: Effort) -> Cost:
        rows, read, generated = 0, 0.0, 0.0
        for sample in self._samples:
            schedules = [self._schedule(task, effort) for task in sample.counts]
            rows += sum(len(schedule.doc_ids) for schedule in schedules)
            more, written = sample.tokens(schedules)
            read, generated = read + more, generated + written
        return Cost(rows, round(read), round(generated))

    def _schedule(self, task: PreparedTask, effort: Effort) -> Schedule:
        return Schedule.of(task, effort, self._options.limit)

    def cuts(self) -> dict[str, dict[str, float]]:
        """For each task that loses anything, the shares of its prompts that do."""
        counts = (one for sample in self._samples for one in sample.counts.items())
        kinds = ("truncated", "dropped_shots", "cut_inputs")
        return {
            task.spec.name: {kind: getattr(count, kind) / count.questions for kind in kinds}
            for task, count in counts
            if count.truncated
        }

    def rate_of(self, card: str) -> float:
        if card.lower() not in sizing.CARDS:
            raise UserError(f"The card {card} is not known. Name one of {', '.join(sizing.CARDS)}.")
        return self.size.tokens_per_second(sizing.CARDS[card.lower()])

    def measure_rate(self) -> float:
        """Tokens in a second on this machine, over a call of each of the costliest tasks."""
        options, work, seconds = self._options, 0.0, 0.0
        backend = load_backend(options.backend, self._model, options.model_arguments, self._data)
        backend.check(needs_logprobs=backend.capabilities.logprobs)
        by_cost = sorted(self._samples, key=lambda one: -sum(one.tokens(self._whole(one))))
        for sample in by_cost:
            more, took = self._time(backend, sample)
            work, seconds = work + more, seconds + took
            if seconds > _TRIAL_SECONDS:
                break
        return work / seconds

    def _whole(self, sample: counting.Sample) -> list[Schedule]:
        return [self._schedule(task, Effort.FULL) for task in sample.counts]

    def _time(self, backend: Backend, sample: counting.Sample) -> tuple[float, float]:
        chunks = sample.call.chunks
        stages = {c.task: Stage(list(range(c.task.spec.prompt_count)), c.doc_ids) for c in chunks}
        call, start = calls(stages, backend.workload)[0], time.perf_counter()
        for _ in whole_call(backend, call):
            pass
        seconds, counted = time.perf_counter() - start, counting.count(self._fitter, call)
        generated = sum(count.generated for count in counted.counts.values())
        return counted.tokens_read + GENERATION_COST * generated, seconds

    def as_dict(self, card: str | None, trial: bool) -> Mapping[str, Any]:
        name = (card or DEFAULT_CARD).lower()
        rate = self.measure_rate() if trial else self.rate_of(name)
        efforts = {
            effort.value: vars(cost)
            | {"hours": cost.work / rate / 3600, "memory_gb": self.size.gigabytes}
            for effort in reversed(Effort)
            for cost in [self.cost(effort)]
        }
        return {
            "parameters": self.size.parameters,
            "active_parameters": self.size.active,
            "card": None if trial else name,
            "card_memory_gb": None if trial else sizing.CARDS[name].gigabytes,
            "tokens_per_second": rate,
            "efforts": efforts,
            "cuts": self.cuts(),
        }
