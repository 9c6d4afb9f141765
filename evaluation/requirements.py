"""Refuses, before any work, the tasks that a loaded model cannot do."""

from collections.abc import Mapping, Sequence

from benczechmark.backends import checks
from benczechmark.backends.base import Backend
from benczechmark.evaluation.computing import generation_of, requests_of
from benczechmark.evaluation.fitting import TooLong
from benczechmark.evaluation.prompting import require_fit, uses_chat
from benczechmark.evaluation.task import PreparedTask
from benczechmark.utils.errors import UserError, some
from benczechmark.utils.notes import logger


def require_able(backend: Backend, tasks: Sequence[PreparedTask]) -> None:
    if backend.capabilities.logprobs:
        _require_of_tokenizer(backend, tasks)
    elif exact := [task.spec.suite for task in tasks if task.spec.protocol.tokens_only]:
        raise UserError(
            f"{exact[0]} needs the model's Hugging Face tokenizer. Add the model arguments "
            "tokenizer_backend=huggingface,tokenizer=NAME, or answer in text with --generate."
        )
    elif not backend.capabilities.messages and any(
        task.settings.chat and not task.spec.medium for task in tasks
    ):
        raise UserError(
            "A chat template needs the model's Hugging Face tokenizer. Add the model arguments "
            "tokenizer_backend=huggingface,tokenizer=NAME, or use a chat API."
        )
    is_scored = any(task.scores_choices(backend) or task.spec.is_corpus for task in tasks)
    backend.check(needs_logprobs=is_scored and backend.capabilities.logprobs)


def _require_of_tokenizer(backend: Backend, tasks: Sequence[PreparedTask]) -> None:
    corpora = [task.spec.name for task in tasks if task.spec.is_corpus]
    if corpora and backend.default_encoder.seq2seq:
        raise UserError(
            f"An encoder-decoder model gives no perplexity. Leave out {', '.join(corpora)}."
        )
    if any(task.settings.chat for task in tasks) and not backend.chat_template:
        raise UserError("The model's tokenizer has no chat template. Run it without one.")


def require_room(backend: Backend, planned: Mapping[PreparedTask, Sequence[int]]) -> None:
    """Refuses rows that may not be cut and do not fit, with the length that the longest needs."""
    wishes = [task for task in planned if task.settings.chat is None]
    if plain := [task.spec.name for task in wishes if not uses_chat(backend, task.settings)]:
        logger.warning("The model has no chat template, and gets plain text: %s.", some(plain, 3))
    needs = {}
    for task, doc_ids in planned.items():
        if not (task.settings.allow_truncation or task.spec.is_corpus or task.spec.has_choices):
            new_tokens = generation_of(backend, task)["max_gen_toks"]
            try:
                require_fit(backend, requests_of(task, 0, doc_ids, {}), task.settings, new_tokens)
            except TooLong as error:
                needs[error.needed] = UserError(f"{task.spec.name}: {error}")
    if needs:
        raise needs[max(needs)]


def unreadable_corpora(backend: Backend, tasks: Sequence[PreparedTask]) -> dict[str, str]:
    """The corpora whose perplexity would not mean what it says for this model, with the reason."""
    reasons = {task.spec.name: _loss(backend, task) for task in tasks if task.spec.is_corpus}
    return {name: reason for name, reason in reasons.items() if reason}


def _loss(backend: Backend, task: PreparedTask) -> str | None:
    """Text that a tokenizer loses costs the model nothing."""
    if not task.fitter(backend).encoder.start:
        return (
            "Perplexity needs a token to begin each text with, and the tokenizer has neither "
            "BOS nor EOS. Name one with the model argument prefix_token_id=NUMBER."
        )
    texts = (example.text for example in task.examples if not example.fault)
    share, characters = task.fitter(backend).encoder.remembered(
        task, lambda: checks.lost_characters(backend.tokenizer, texts)
    )
    loss = f"loses {100 * share:.2g}% of the characters ({some(map(repr, characters), 8)})"
    if share > checks.MOST_LOST:
        return (
            f"The tokenizer {loss}, so the perplexity would be too low. Use a tokenizer that "
            "keeps them, or leave out the corpora."
        )
    if share:
        logger.warning("In %s, the tokenizer %s.", task.spec.name, loss)
    return None
