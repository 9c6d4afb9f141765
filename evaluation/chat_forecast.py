"""What a run on a chat API will cost in tokens, with no tokenizer."""

import itertools
import random
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from benczechmark.backends.base import Prompt
from benczechmark.backends.servers.budget import CHARACTERS_PER_TOKEN
from benczechmark.catalogue.options import RunOptions
from benczechmark.evaluation.calls import Call, Chunk, Question, groups
from benczechmark.evaluation.computing import requests_for, sound_questions, whole_call
from benczechmark.evaluation.counting import LONG_ANSWER, expected_answer, require_text_alone
from benczechmark.evaluation.models import load_backend
from benczechmark.evaluation.prompting import as_text
from benczechmark.evaluation.schedules import Schedule
from benczechmark.evaluation.task import PreparedTask
from benczechmark.runs.goals import Effort
from benczechmark.runs.usage import Usage
from benczechmark.utils.errors import UserError
from benczechmark.utils.threads import side_by_side

TRIAL_REQUESTS = 32
_SAMPLE_UNITS = 6
_SHORTEST_CACHED = 1024  # Tokens, at OpenAI and for most of Anthropic's models.


@dataclass
class Rates:
    """How characters become tokens."""

    per_character: float = 1 / CHARACTERS_PER_TOKEN
    per_reply: float | None = None
    """`None` takes a reply to be as long as its reference."""
    reasoning_per_reply: float | None = None


class ChatForecast:
    def __init__(
        self, model: str, options: RunOptions, tasks: Sequence[PreparedTask], data: str
    ) -> None:
        require_text_alone(tasks)
        self._model, self._options, self._tasks, self._data = model, options, tasks, data
        self._samples: dict[PreparedTask, list[tuple[Question, Prompt]]] = {t: [] for t in tasks}
        for task in tasks:
            units = Schedule.of(task, Effort.RACE, options.limit).units[:_SAMPLE_UNITS]
            asked = sound_questions(Call([Chunk(task, None, sorted(itertools.chain(*units)))]))
            for question, request in zip(asked, requests_for(asked, {}), strict=True):
                self._samples[task].append((question, as_text(True, request.parts, task.settings)))

    def as_dict(self, trial: bool) -> Mapping[str, Any]:
        rates = self._measure() if trial else Rates()
        efforts = {effort.value: self._cost(effort, rates) for effort in reversed(Effort)}
        return {"efforts": efforts, "characters_per_token": 1 / rates.per_character, "trial": trial}

    def _cost(self, effort: Effort, rates: Rates) -> dict[str, float | None]:
        parts = [
            part for group in groups(self._tasks) for part in self._parts(group, effort, rates)
        ]
        cost = {name: round(sum(part[name] for part in parts)) for name in parts[0]}
        reasoning = rates.reasoning_per_reply and round(
            cost["requests"] * rates.reasoning_per_reply
        )
        return cost | {"reasoning_tokens": reasoning}

    def _parts(
        self, group: Sequence[PreparedTask], effort: Effort, rates: Rates
    ) -> Iterator[dict[str, float]]:
        for task in group:
            schedule, sample = Schedule.of(task, effort, self._options.limit), self._samples[task]
            requests = len(schedule.doc_ids) * task.spec.prompt_count * schedule.expected_share
            scale = requests / len(sample) * rates.per_character
            shared = [
                prompt.opening
                for _, prompt in sample
                if len(prompt.opening) * rates.per_character >= _SHORTEST_CACHED
            ]
            first_reads = sum(map(len, set(shared))) / len(group)
            yield {
                "rows": len(schedule.doc_ids),
                "requests": requests,
                "tokens": scale * sum(len(prompt.text) for _, prompt in sample),
                "cached_tokens": scale * (sum(map(len, shared)) - first_reads),
                "generated_tokens": requests * (rates.per_reply or self._reply_length(task, rates)),
            }

    def _reply_length(self, task: PreparedTask, rates: Rates) -> float:
        limit = task.generation.get("max_gen_toks", task.spec.max_new_tokens)
        answers = (expected_answer(task, one.doc_id) for one, _ in self._samples[task])
        return statistics.mean(
            min(len(one) * rates.per_character + 2, limit) if one else LONG_ANSWER * limit
            for one in answers
        )

    def _measure(self) -> Rates:
        """Asks a few prompts, from each task as likely as its share of the rows."""
        options, draw = self._options, random.Random(0)
        backend = load_backend(options.backend, self._model, options.model_arguments, self._data)
        sizes = [len(task.examples[: options.limit]) for task in self._tasks]
        asked = [
            draw.choice(self._samples[t])
            for t in draw.choices(self._tasks, sizes, k=TRIAL_REQUESTS)
        ]
        calls = (whole_call(backend, Call([Chunk(q.task, q.prompt, [q.doc_id])])) for q, _ in asked)
        answered = [
            one for _, batch in side_by_side(calls, backend.workload.lanes) for one in batch
        ]
        usage = Usage.total(row for row, _ in answered)
        if not (usage.prompt_tokens and usage.completion_tokens):
            raise UserError("The server does not count its tokens. Plan without --trial.")
        return Rates(
            usage.prompt_tokens / sum(len(seen[0]) for row, seen in answered if row.prompt_tokens),
            usage.completion_tokens / len(answered),
            usage.reasoning_tokens and usage.reasoning_tokens / len(answered),
        )
