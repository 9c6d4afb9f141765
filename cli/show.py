from argparse import Namespace

from benczechmark.catalogue.options import RunOptions
from benczechmark.catalogue.spec import TaskSpec
from benczechmark.cli.options import given_options
from benczechmark.evaluation.loading import prepare
from benczechmark.evaluation.task import PreparedTask
from benczechmark.evaluation.task_data import SAMPLE, choose_data, has_sample
from benczechmark.utils.errors import UserError, some


def main(flags: Namespace) -> None:
    chosen = RunOptions.of(given_options(flags) | {"tasks": [flags.task]})
    spec, *others = chosen.select()
    if others:
        names = some(each.name for each in [spec, *others])
        raise UserError(f"{flags.task} selects {names}. Name one of them.")
    if flags.chat and not flags.model:
        raise UserError("--chat needs --model, whose template it shows.")
    data = choose_data(flags.data, default=SAMPLE)
    if data == SAMPLE and not has_sample(spec):
        _print_facts(spec)
        print(f"\nThe embedded sample has no row of it, so name --data. Prompt 0:\n{'-' * 72}")
        print(f"{spec.prompts[0].description}\n\n{spec.prompts[0].question}".strip())
        return
    (task,) = prepare([(spec, chosen.settings_for(spec))], data)
    spec = task.spec
    for name, count in (("prompt", spec.prompt_count), ("row", len(task.examples))):
        if getattr(flags, name) >= count:
            raise UserError(f"--{name} must be from 0 to {count - 1} for {spec.name}.")
    example = task.examples[flags.row]
    if example.fault:
        raise UserError(f"No model is asked row {flags.row}: {example.fault}. Name another --row.")
    text, remark = (
        (example.text, "scored whole") if spec.is_corpus else _prompt(task, flags, chosen)
    )

    _print_facts(spec)
    origin = "the embedded, model-written sample" if task.data.sample else task.data.test.origin
    print(f"\nRow {flags.row} of {origin}, {remark}:\n{'-' * 72}\n{text}\n{'-' * 72}")
    for number, choice in enumerate(
        example.choices(flags.prompt)
        if task.protocol.answers_in_text
        else example.continuations(flags.prompt)
    ):
        scored = choice if flags.chat or task.protocol.answers_in_text else f" {choice}"
        print(f"Choice {number}: {scored!r}{' (right)' if number == example.gold else ''}")
    if example.references:
        print(f"Accepted answers: {example.references}")
    if example.medium:
        print(f"With the {spec.medium}: {example.medium}")


def _print_facts(spec: TaskSpec) -> None:
    print(f"{spec.name}: {spec.title}")
    print(f"Category: {spec.category}\nMetric:   {spec.metric}\nPrompts:  {len(spec.prompts)}")
    shots = f", shots from {spec.source.shots}" if spec.source.shots else ""
    print(f"Source:   {spec.source}, split {spec.source.test}{shots}")
    for name, address in spec.source.raw_files(with_inputs=True).items():
        print(f"File:     {spec.source.folder / name}, from {address or 'you'}")
    if spec.source.manual:
        print(f"To do:    {spec.source.manual}")
    print(f"Licence:  {spec.source.licence or 'not known'}")


def _prompt(task: PreparedTask, flags: Namespace, chosen: RunOptions) -> tuple[str, str]:
    if not flags.model or task.spec.medium:
        text = task.full_text(flags.prompt, flags.row)
        return text, f"prompt {flags.prompt}, before any cut"
    from benczechmark.evaluation.computing import fit
    from benczechmark.evaluation.models import load_backend
    from benczechmark.evaluation.requirements import require_able

    backend = load_backend("hf-prefix", flags.model, chosen.model_arguments)
    require_able(backend, [task])
    (fitted,) = fit(backend, task, flags.prompt, [flags.row])
    cut = "cut to fit" if fitted.truncated else "not cut"
    return fitted.text, f"prompt {flags.prompt}, {len(fitted.context)} tokens, {cut}"
