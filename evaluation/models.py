"""Chooses a model type that can do the tasks, and loads the model."""

from collections.abc import Mapping, Sequence
from typing import Any

from benczechmark.backends.base import Backend
from benczechmark.backends.selection import ModelType, choose_type
from benczechmark.catalogue.spec import TaskSpec
from benczechmark.data.media import require_libraries
from benczechmark.utils.errors import UserError, some

_DEFAULT_TYPES = {"audio": "hf-speech", "image": "hf-multimodal", None: "hf-prefix"}


def model_type_for(
    name: str | None, arguments: Mapping[str, Any], specs: Sequence[TaskSpec]
) -> ModelType:
    """Refuses a model type that cannot do the tasks, before any model is loaded."""
    media = {spec.medium for spec in specs}
    medium = "image" if "image" in media else "audio" if media == {"audio"} else None
    model_type = choose_type(name, arguments, _DEFAULT_TYPES[medium])
    require_capable(model_type, specs)
    return model_type


def load_backend(
    name: str | None,
    model: str,
    arguments: Mapping[str, Any],
    data: str = "",
    specs: Sequence[TaskSpec] = (),
) -> Backend:
    return model_type_for(name, arguments, specs).load(model, arguments, data)


def require_capable(model_type: ModelType, specs: Sequence[TaskSpec]) -> None:
    name, capabilities = model_type.lm_class.__name__, model_type.capabilities
    if not capabilities.logprobs and (exact := [s for s in specs if s.protocol.tokens_only]):
        raise UserError(
            f"{exact[0].suite} counts tokens and reads their log-probabilities, which the model "
            f"type {name} does not give. Use hf-prefix, hf, vllm or local-completions, "
            "or the protocol --generate."
        )
    for medium, remedy in _DEFAULT_TYPES.items():
        if not (tasks := [spec.name for spec in specs if spec.medium == medium]):
            continue
        if medium not in capabilities.media:
            raise UserError(
                f"The model type {name} takes no {medium or 'text'}. Run {some(tasks, 3)} with "
                f"{remedy}. The groups seacrowd_nlu, _nlg, _asr and _vl each hold one kind."
            )
        if medium:
            require_libraries(medium)
