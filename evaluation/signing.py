"""Records all that changes a task's results, so that they are reused and compared only if equal."""

from typing import Any

from benczechmark.backends.base import Backend
from benczechmark.backends.replies import closing_of
from benczechmark.catalogue.index import catalogue
from benczechmark.catalogue.spec import TaskSpec
from benczechmark.evaluation.prompting import any_fitter, uses_chat
from benczechmark.evaluation.protocols.default import REPLY_RULES
from benczechmark.evaluation.task import PreparedTask
from benczechmark.runs.results import Extension, TaskInfo
from benczechmark.runs.signature import DEFINITION, Signature
from benczechmark.utils.checksums import digest
from benczechmark.utils.secrets import is_secret_name, masked

SERVERS_TEMPLATE = "the server's"


def task_info(task: PreparedTask, backend: Backend | None = None) -> TaskInfo:
    """Without a backend, the half of the signature that depends on the model is empty."""
    model = backend.fingerprint | model_facts(task, backend) if backend else {}
    if backend and task.protocol.configure_backend(backend).upcasts_logits:
        model["logits"] = "float32"
    if backend and task.protocol.answers_in_text:
        # Models that reason with other efforts are different models, and may duel.
        model["generation"] = _generation(task) or None
    return describe_task(
        task.spec,
        signature=Signature(_protocol_facts(task), model),
        prompts=task.spec.prompt_count,
        rows=len(task.examples),
        block=task.block,
        sample=task.data.sample,
        size_warning=task.data.size_warning,
        about=backend.about | {"route": backend.route, "row_cost": round(task.row_cost)}
        if backend
        else {},
    )


def describe_task(spec: TaskSpec, **facts: Any) -> TaskInfo:
    """A task's record. `facts` are the fields that its file does not decide."""
    benchmark = catalogue().benchmark_of(spec)
    extension = Extension(benchmark.manifest.title, benchmark.manifest.metrics)
    return TaskInfo(
        name=spec.name,
        category=spec.category,
        metric=spec.metric,
        benchmark=spec.benchmark,
        average=spec.protocol.average,
        extension=None if benchmark.is_built_in else extension,
        **facts,
    )


def _protocol_facts(task: PreparedTask) -> dict[str, Any]:
    spec, settings = task.spec, task.settings
    facts: dict[str, Any] = {
        "protocol": task.protocol.name,
        "version": spec.version,
        "data": task.data.checksum,
        DEFINITION: spec.definition(),
        # Where nothing is cut unasked, the length is the model's own affair.
        "length": settings.length if spec.protocol.truncate else None,
        **task.protocol.signature(spec),
    }
    if spec.is_corpus:
        return facts
    if spec.is_free_form:
        facts |= {"release": task.data.release, "inputs": task.data.input_checksum}
    wording = [
        spec.prompts,
        spec.vars,
        spec.choices,
        spec.classes,
        spec.answer,
        spec.max_new_tokens,
        *filter(None, [spec.labels, spec.derive, spec.protocol.pooling == "sum"]),
    ]
    # Where chat APIs can compete, a chat template is part of the model.
    chat = settings.chat and spec.protocol.tokens_only
    return facts | {
        "prompts": digest(wording),
        "shots": settings.shots,
        "seed": settings.seed,
        "block": task.block,
        "chat": ("turns" if settings.multiturn else "one turn") if chat else None,
        "system": digest(settings.system) if settings.system else None,
        "generation": None
        if spec.has_choices or task.protocol.answers_in_text
        else _generation(task) or None,
    }


def _generation(task: PreparedTask) -> dict[str, Any]:
    """Some model types take a key among the generation arguments."""
    return masked({k: v for k, v in task.generation.items() if not is_secret_name(k)})


def model_facts(task: PreparedTask, backend: Backend) -> dict[str, Any]:
    """How this model is given the task."""
    is_chat = uses_chat(backend, task.settings) and not task.spec.is_corpus
    if backend.capabilities.logprobs:
        fitter = task.fitter(backend)
        return {
            "window": fitter.window,
            "bos": task.protocol.bos_rule if fitter.encoder.lead else None,
            "chat_template": _template_checksum(task, backend) if is_chat else None,
        }
    template = SERVERS_TEMPLATE + ("" if task.settings.multiturn else ", shots in one turn")
    generated = f"generated {digest([REPLY_RULES, _generation(task)])}"
    return {
        "window": getattr(any_fitter(backend, task.settings), "window", None),
        "chat_template": template if is_chat else None,
        "choices": generated
        if task.spec.has_choices and not task.protocol.answers_in_text
        else None,
    }


def _template_checksum(task: PreparedTask, backend: Backend) -> str:
    """Of the template, and of what is done to its prompts for this task."""
    changes = list(backend.template_changes)
    if not task.settings.multiturn and not task.spec.protocol.tokens_only:
        changes.append("shots in one turn")
    if task.scores_choices(backend):
        changes.append(closing_of(backend.apply_chat_template([{"role": "user", "content": "?"}])))
    return digest([backend.chat_template, *changes] if any(changes) else backend.chat_template)
