"""A short training. As a script, it is what each process of `torchrun` does."""

import json
import sys
from pathlib import Path

import torch
from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    Trainer,
    TrainingArguments,
    set_seed,
)

import benczechmark
from benczechmark.catalogue.benchmark import BUILT_IN

TASKS = ["essay", "fiction", "spoken", "hellaswag", "cs_ner"]


def make_trainer(folder, out, lora=False, **arguments):
    """It learns the sample's corpora by heart, with dropout, so a stray random draw shows."""
    set_seed(0)
    model = AutoModelForCausalLM.from_pretrained(folder, attention_dropout=0.2)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    if lora:
        from peft import LoraConfig, get_peft_model

        model = get_peft_model(model, LoraConfig(target_modules="all-linear", lora_dropout=0.1))
    files = sorted(BUILT_IN.glob("benczechmark/sample/CZLC__CNC*/test.jsonl"))
    texts = (json.loads(line)["text"] for file in files for line in file.read_text().splitlines())
    tokens = torch.tensor(tokenizer(" ".join(texts))["input_ids"])
    rows = [{"input_ids": one, "labels": one} for one in tokens.split(32)[:-1]]
    usual = {"max_steps": 5, "logging_steps": 1, "learning_rate": 2e-2, "use_cpu": True}
    usual |= {"report_to": [], "save_strategy": "no", "disable_tqdm": True}
    settings = TrainingArguments(str(out), **usual | arguments)
    return Trainer(model, settings, train_dataset=rows, processing_class=tokenizer)


def train(trainer, tracked):
    if tracked:
        benczechmark.track(trainer, 2, TASKS, data="sample", gen_kwargs="max_gen_toks=2")
    trainer.train()
    return [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]


if __name__ == "__main__":
    for tracked in (False, True):
        own = make_trainer(*sys.argv[1:3], ddp_backend="gloo")
        losses = train(own, tracked)
        if own.is_world_process_zero():
            report = {"losses": losses, "history": own.state.log_history}
            Path(sys.argv[2], f"{tracked}.log").write_text(json.dumps(report))
