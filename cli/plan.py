import math
from argparse import Namespace
from collections.abc import Iterator, Mapping
from typing import Any

from benczechmark.backends.sizing import ASSUMED_SHARE
from benczechmark.catalogue.options import RunOptions
from benczechmark.cli.options import given_options
from benczechmark.cli.output import print_json, print_notes, print_table, short
from benczechmark.evaluation.chat_forecast import TRIAL_REQUESTS, ChatForecast
from benczechmark.evaluation.forecast import GENERATION_COST, Forecast
from benczechmark.evaluation.loading import named_capabilities, prepare_chosen
from benczechmark.evaluation.task_data import choose_data
from benczechmark.utils.notes import duration


def main(flags: Namespace) -> None:
    options = RunOptions.of(given_options(flags) | {"grade": False})
    data = choose_data(options.data)
    tasks, _ = prepare_chosen(options, data)
    if (able := named_capabilities(options)) and able.messages:
        _print_for_chat(
            ChatForecast(flags.model, options, tasks, data).as_dict(flags.trial), flags.json
        )
        return
    plan = Forecast(flags.model, options, tasks, data).as_dict(flags.card, flags.trial)
    if flags.json:
        print_json(plan)
    else:
        _print_tables(plan)
    print_notes(_notes(plan), beside_data=flags.json)


def _print_for_chat(plan: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(plan)
    else:
        lines = [
            [name, *("unknown" if count is None else f"{count:,}" for count in cost.values())]
            for name, cost in plan["efforts"].items()
        ]
        header = ["Effort", "Rows", "Requests", "Tokens in", "Cacheable", "Tokens out", "Reasoning"]
        print_table(header, lines, left={0})
        print()
    rate = f"{plan['characters_per_token']:.1f} characters to a token"
    measured = f"Measured on {TRIAL_REQUESTS} requests: {rate}, and the length of replies."
    assumed = (
        f"Assumed: {rate}, and replies as long as the references. A model that reasons writes far "
        f"more: --trial measures that on {TRIAL_REQUESTS} requests, which you pay for."
    )
    print_notes([measured if plan["trial"] else assumed], beside_data=as_json)


def _print_tables(plan: Mapping[str, Any]) -> None:
    lines = [
        [
            name,
            *(f"{cost[key]:,}" for key in ("rows", "tokens", "generated_tokens")),
            f"{cost['memory_gb']:.1f} GB",
            duration(3600 * cost["hours"]),
        ]
        for name, cost in plan["efforts"].items()
    ]
    time = f"Time on {plan['card']}" if plan["card"] else "Time here"
    print_table(["Effort", "Rows", "Tokens read", "Generated", "Memory", time], lines, left={0})
    if plan["cuts"]:
        print("\nPrompts that will not fit whole:")
        lines = [
            [short(task), *(f"{share:.0%}" for share in shares.values())]
            for task, shares in plan["cuts"].items()
        ]
        print_table(["Task", "Truncated", "Dropped shots", "Cut inputs"], lines, left={0})
    print()


def _notes(plan: Mapping[str, Any]) -> Iterator[str]:
    yield (
        "Counted: the rows, and the tokens and cuts of a random sample of each task, with shared "
        "prefixes read once, as on hf-prefix."
    )
    yield "Estimated: what a race saves, the memory, and answers, taken as long as references."
    rate = f"{plan['tokens_per_second']:,.0f} tokens a second"
    if not plan["card"]:
        yield f"Measured in a short trial: {rate}."
        return
    yield (
        f"Assumed: {ASSUMED_SHARE:.0%} of the card's rate, or {rate}, and {GENERATION_COST} times "
        "the cost for a generated token. --trial measures the rate here."
    )
    if (cards := math.ceil(plan["efforts"]["full"]["memory_gb"] / plan["card_memory_gb"])) > 1:
        yield f"The model takes {cards} such cards at least. The time is the sum over them."
