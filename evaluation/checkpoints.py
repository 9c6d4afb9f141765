"""Finds the checkpoints of a training, and the step of each."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from benczechmark.backends.model_names import split_revision
from benczechmark.runs.model_cards import ModelCard
from benczechmark.utils.files import holds_model, read_json
from benczechmark.utils.notes import say

_STEP = re.compile(r"(?i)(?:checkpoint|ckpt|step|iter)[-_=]?(\d{1,12})(?!\d)")


def expand(models: Iterable[str]) -> list[str]:
    """A Trainer's output folder stands for its checkpoints, unless it holds a model itself."""
    found = []
    for model in models:
        folder = Path(model).expanduser()
        steps = {path: _step_in(path.name) for path in folder.glob("checkpoint-*/")}
        checkpoints = sorted((step, str(path)) for path, step in steps.items() if step is not None)
        if checkpoints and holds_model(folder):
            say([f"{model} holds a model itself. For its checkpoints, name {folder}/checkpoint-*."])
            checkpoints = []
        found += [path for _, path in checkpoints] or [model]
    return list(dict.fromkeys(found))


def place_in_training(model: str, arguments: Mapping[str, Any]) -> ModelCard:
    """From a Trainer's state, or else from the name of the folder or the revision."""
    name, revision = split_revision(str(arguments.get("peft") or model))
    if not (folder := Path(name).expanduser()).is_dir():
        step = _step_in(str(revision or arguments.get("revision")))
        return ModelCard() if step is None else ModelCard(step=step, series=name)
    folder, state = folder.resolve(), folder / "trainer_state.json"
    named = _step_in(folder.name)
    step = read_json(state, dict).get("global_step", named) if state.is_file() else named
    if not isinstance(step, int):
        return ModelCard()
    return ModelCard(step=step, series=(folder if named is None else folder.parent).name)


def _step_in(name: str) -> int | None:
    return int(found[1]) if (found := _STEP.search(name)) else None
