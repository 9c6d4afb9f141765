"""Fine-tunes a small model on Czech text, with and without the callback, and times the callback.

python -m benczechmark.benchmarks.training --data DIR --text FILE --out DIR [--model NAME]

The text is a JSON Lines file with a column `text`, which should not be a task's.
"""

import argparse
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

import benczechmark
from benczechmark.benchmarks.tables import print_header, print_row
from benczechmark.engine.cached import scoring as cached_scoring
from benczechmark.engine.model import Model
from benczechmark.engine.packed import scoring as packed_scoring
from benczechmark.training import EvaluationCallback


def make_trainer(flags: argparse.Namespace) -> transformers.Trainer:
    transformers.set_seed(0)
    model = transformers.AutoModelForCausalLM.from_pretrained(flags.model, dtype="float32")
    tokenizer = transformers.AutoTokenizer.from_pretrained(flags.model)
    lines = flags.text.read_text(encoding="utf-8").splitlines()
    tokens = tokenizer("\n".join(json.loads(line)["text"] for line in lines))["input_ids"]
    rows: Any = [{"input_ids": one, "labels": one} for one in torch.tensor(tokens).split(128)[:-1]]
    settings = transformers.TrainingArguments(
        flags.out,
        max_steps=flags.steps,
        per_device_train_batch_size=4,
        learning_rate=flags.rate,
        logging_steps=1,
        save_strategy="no",
        report_to=[],
        disable_tqdm=True,
    )
    trainer = transformers.Trainer(model, settings, train_dataset=rows, processing_class=tokenizer)
    trainer.remove_callback(transformers.PrinterCallback)
    return trainer


def losses(trainer: transformers.Trainer) -> list[float]:
    trainer.train()
    return [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]


def timing(
    owner: Any, name: str, seconds: list[float], after: Callable[[], None] = lambda: None
) -> None:
    """Each call of the method adds its time to the list."""
    stock = getattr(owner, name)

    def timed(*arguments: Any, **named: Any) -> Any:
        start = time.perf_counter()
        try:
            return stock(*arguments, **named)
        finally:
            seconds.append(time.perf_counter() - start)
            after()

    setattr(owner, name, timed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="EleutherAI/pythia-70m")
    parser.add_argument("--data", required=True)
    parser.add_argument("--text", type=Path, required=True)
    parser.add_argument("--out", required=True)
    parser.add_argument("--tasks", default="fiction,grammarerrorcorrection,cs_ner")
    parser.add_argument("--limit", type=int, default=40)
    parser.add_argument("--steps", type=int, default=30)
    parser.add_argument("--rate", type=float, default=1e-5)
    flags = parser.parse_args()
    plain, trainer = losses(make_trainer(flags)), make_trainer(flags)
    benczechmark.track(trainer, flags.steps // 2, flags.tasks, data=flags.data, limit=flags.limit)
    whole, in_model, model_seconds = list[float](), list[float](), list[float]()
    timing(EvaluationCallback, "_evaluate", whole, lambda: model_seconds.append(sum(in_model)))
    timing(Model, "__call__", in_model)
    for reader in (packed_scoring, cached_scoring):  # The softmax over the vocabulary.
        timing(reader, "compute_token_scores", in_model)
    print(f"The {len(plain)} losses are {'the same' if losses(trainer) == plain else 'DIFFERENT'}.")
    print_header("Evaluation", "Seconds", "In the model", "Overhead")
    for number, (seconds, own) in enumerate(zip(whole, np.diff([0, *model_seconds]), strict=True)):
        print_row(number + 1, f"{seconds:.1f}", f"{own:.1f}", f"{seconds / own - 1:.1%}")


if __name__ == "__main__":
    main()
