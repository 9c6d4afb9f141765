"""The model that a run evaluates: one that is named and loads late, or one that is in memory."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from benczechmark.backends.base import Backend
from benczechmark.catalogue.options import RunOptions
from benczechmark.catalogue.spec import TaskSpec
from benczechmark.evaluation.checkpoints import place_in_training
from benczechmark.runs.model_cards import ModelCard
from benczechmark.utils.secrets import redact

if TYPE_CHECKING:
    from benczechmark.backends.in_memory import Lender


@dataclass
class Subject:
    name: str
    load: Callable[[], Backend]
    card: ModelCard = field(default_factory=ModelCard)


def named_subject(
    model: str, tokenizer: Any, options: RunOptions, specs: Sequence[TaskSpec], data: str
) -> Subject:
    arguments = options.model_arguments | ({} if tokenizer is None else {"tokenizer": tokenizer})

    def load() -> Backend:
        from benczechmark.evaluation import models

        return models.load_backend(options.backend, model, arguments, data, specs)

    return Subject(model_name(model, arguments), load, place_in_training(model, arguments))


def lender_of(
    model: Any, tokenizer: Any, options: RunOptions, specs: Sequence[TaskSpec]
) -> "Lender":
    from benczechmark.backends.in_memory import Lender
    from benczechmark.evaluation.models import model_type_for

    arguments = options.model_arguments
    return Lender(model, tokenizer, model_type_for(options.backend, arguments, specs), arguments)


@contextmanager
def lent_subject(lender: "Lender") -> Iterator[Subject]:
    with lender.lend() as backend:
        # The name tells states apart, and so does the default folder.
        state = str(backend.fingerprint["pretrained"])[-8:]
        base = backend.lm.model.name_or_path or type(backend.lm.model).__name__
        yield Subject(f"{base}-{state}", lambda: backend)


def model_name(model: str, arguments: Mapping[str, Any]) -> str:
    name = redact(str(arguments.get("peft") or model))
    return f"{name}@{arguments['revision']}" if "revision" in arguments else name
