"""Chooses the next token of a whole batch, as transformers would for each sequence alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import (
    MinPLogitsWarper,
    RepetitionPenaltyLogitsProcessor,
    TemperatureLogitsWarper,
    TopKLogitsWarper,
    TopPLogitsWarper,
)

from benczechmark.engine.model import copy_to_device
from benczechmark.engine.trie import Tokens


@dataclass(frozen=True)
class SamplingParams:
    """The settings of transformers' `generate` that the engine implements, with its defaults."""

    do_sample: bool = False
    temperature: float = 1.0
    top_k: int | None = 50
    top_p: float | None = None
    min_p: float | None = None
    repetition_penalty: float | None = None

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> "SamplingParams":
        return cls(**{name: settings[name] for name in SAMPLING_SETTINGS & settings.keys()})

    @property
    def has_penalty(self) -> bool:
        return self.repetition_penalty not in (None, 1)

    @property
    def is_argmax(self) -> bool:
        return not (self.do_sample or self.has_penalty)


SAMPLING_SETTINGS = frozenset(field.name for field in fields(SamplingParams))


def apply_penalty(logits: Tensor, penalty: float, histories: Sequence[Tokens]) -> Tensor:
    """Penalise, in each row of `logits`, the token ids in that row's history."""
    token_ids = np.empty((len(histories), max(map(len, histories))), np.int64)
    for row, history in zip(token_ids, histories, strict=True):
        row[: len(history)] = history
        row[len(history) :] = history[0]  # A token is penalised once, however often it occurs.
    processor = RepetitionPenaltyLogitsProcessor(penalty)
    return processor(copy_to_device(token_ids, logits.device), logits)


def sample_tokens(
    logits: Tensor, params: SamplingParams, generators: Sequence[torch.Generator | None]
) -> Tensor:
    """Draw a token id from each row of `logits`, with that row's generator."""
    warpers = [TemperatureLogitsWarper(float(params.temperature))]
    if params.top_k:
        warpers.append(TopKLogitsWarper(params.top_k))
    if params.top_p is not None and params.top_p < 1:
        warpers.append(TopPLogitsWarper(params.top_p))
    if params.min_p is not None:
        warpers.append(MinPLogitsWarper(params.min_p))
    for warper in warpers:
        logits = warper(None, logits)
    # The algorithm of `torch.multinomial`, which takes only one generator and waits for the device.
    noise = torch.empty_like(logits)
    for row, generator in zip(noise, generators, strict=True):
        row.exponential_(generator=generator)
    return (logits.softmax(-1) / noise).argmax(-1)
