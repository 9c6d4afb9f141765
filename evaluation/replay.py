"""Rebuilds the prompts of a stored task from its data and its signature."""

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from benczechmark.backends.base import Backend
from benczechmark.backends.replies import final_answer
from benczechmark.catalogue.options import RunOptions
from benczechmark.catalogue.spec import TaskSpec
from benczechmark.evaluation.computing import fit_parts, requests_of
from benczechmark.evaluation.fitting import PromptParts, messages, shortened_blindly
from benczechmark.evaluation.loading import prepare
from benczechmark.evaluation.signing import SERVERS_TEMPLATE, model_facts, task_info
from benczechmark.evaluation.stored_answers import require_signed
from benczechmark.evaluation.task_data import SAMPLE, choose_data
from benczechmark.runs.folder import StoredTask
from benczechmark.runs.results import GENERATE, OFFICIAL, RowResult
from benczechmark.runs.signature import QUESTIONS
from benczechmark.utils.errors import UserError
from benczechmark.utils.model_cache import with_fetched

_WORDING = ("prompts", "fork", "system", "block")


class Replayed(NamedTuple):
    text: str
    doubt: str | None = None
    """How it may differ from what the model was given."""


class Replay:
    def __init__(
        self, spec: TaskSpec, stored: StoredTask, data: str | None, model: str, fork: str | None
    ) -> None:
        """`model` names the tokenizer, which only a cut prompt or a chat template needs."""
        self._stored, self._model, info = stored, model, stored.info
        self._facts, signed = info.signature.model, info.signature.protocol
        self._data = choose_data(data or (SAMPLE if info.sample else None))
        template = self._facts.get("chat_template")
        options = RunOptions(
            shots=signed.get("shots", 0),
            seed=signed.get("seed"),
            official=signed["protocol"] == OFFICIAL,
            generate=signed["protocol"] == GENERATE,
            fork=fork,
            release=signed.get("release"),
            multiturn="one turn" not in f"{signed.get('chat')}{template}",
        )
        settings = replace(options.settings_for(spec), chat=bool(template), allow_truncation=True)
        settings = replace(
            settings,
            length=self._facts.get("window"),
            generation=signed.get("generation") or self._facts.get("generation") or {},
        )
        (self.task,) = prepare([(spec, settings)], self._data)
        if checksum := signed.get("data") or signed.get(QUESTIONS):  # The fork's logs have none.
            require_signed(self.task.data, checksum, info.sample)
        own = task_info(self.task).signature.protocol
        self._changed = [key for key in _WORDING if key in signed and signed[key] != own.get(key)]
        self._is_known = "prompts" in signed or spec.is_corpus

    def prompt(self, row: RowResult) -> Replayed:
        task = self.task
        if task.spec.is_corpus:
            return Replayed(task.examples[row.doc_id].text)
        parts, plain = self._parts(row), task.full_text(row.prompt, row.doc_id)
        if not self._is_known:
            return Replayed(plain, "the answers were made elsewhere, so this is only the question")
        if self._changed:
            return Replayed(
                plain, f"the run had another {self._changed[0]} setting, which it does not store"
            )
        if str(self._facts.get("chat_template")).startswith(SERVERS_TEMPLATE):
            sent = shortened_blindly(parts, row.dropped_shots)
            turns = messages(sent[0] if sent else parts, task.settings)
            text = "\n\n".join(f"[{turn['role']}]\n{turn['content']}" for turn in turns)
            return Replayed(text, "its long inputs were cut further" if row.cut_input else None)
        if not (row.truncated or task.settings.chat):
            return Replayed(task.protocol.full_text(task.spec, task.settings, parts))
        if not self._backend:
            return Replayed(
                plain, "this is before the cut and the chat template; name the model with --model"
            )
        return Replayed(fit_parts(self._backend, task, row.prompt, [row.doc_id], [parts])[0].text)

    def _parts(self, row: RowResult) -> PromptParts:
        if self._facts.get("choices"):  # A chat API is also told to name a choice.
            return requests_of(self.task, row.prompt, [row.doc_id], {})[0].parts
        earlier = (
            self._stored.rows.get((0, i))
            for i in range(self.task.block_start(row.doc_id), row.doc_id)
        )
        answers = {one.doc_id: final_answer(one.answer or "") for one in earlier if one}
        return self.task.parts(row.prompt, [row.doc_id], answers)[0]

    @cached_property
    def _backend(self) -> Backend | None:
        """Without weights. `None` unless it lays prompts out as the run's model did."""
        from benczechmark.backends import sizing
        from benczechmark.backends.model_names import split_revision, transformers_arguments

        name, revision = split_revision(self._model)
        try:
            arguments: dict[str, Any] = transformers_arguments(name) | (
                {"revision": revision} if revision else {}
            )
            backend = sizing.fitting_backend(with_fetched(arguments, self._data))
            own = model_facts(self.task, backend)
        except UserError:
            return None
        return backend if all(self._facts.get(key) == fact for key, fact in own.items()) else None
