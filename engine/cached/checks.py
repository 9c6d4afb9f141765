"""The start-up checks of the cached path. No architecture is known by name."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from benczechmark.engine.cached import caches
from benczechmark.engine.cached.caches import RECURRENT_STATE_NAMES
from benczechmark.engine.cached.decoding import DecodeBatch
from benczechmark.engine.cached.runner import PaddingMask, Runner
from benczechmark.engine.cached.scoring import score_requests
from benczechmark.engine.cached.states import EMPTY_STATE
from benczechmark.engine.generation import Generation
from benczechmark.engine.limits import Limits
from benczechmark.engine.model import Model
from benczechmark.engine.probe import Probe, UnsupportedModelError


def validate_states_are_read(model: Model, probe: Probe, cache: Any) -> None:
    """Raise if the model ignores a recurrent state before several tokens.

    In half precision, the resulting error can be smaller than the probe's tolerance.
    """
    token_ids = np.array(probe.requests[0][1])

    def compute_logits(changed_name: str) -> torch.Tensor:
        changed = copy.deepcopy(cache)
        for state in caches.get_tensors(changed, [changed_name]):
            state.add_(10_000)
        return model.extend_cache(changed, token_ids, len(token_ids)).logits

    names = [name for name in RECURRENT_STATE_NAMES if caches.get_tensors(cache, [name])]
    if names:
        unchanged_logits = compute_logits("")
        if any(torch.equal(compute_logits(name), unchanged_logits) for name in names):
            raise UnsupportedModelError("it cannot continue its recurrent layers by several tokens")


def get_padding_masks(model: Model, cache: Any) -> list[PaddingMask]:
    """Return the masks to try, fastest first.

    `PAIRS` bypasses the model's windows, which the probe may be too short to reach.
    """
    is_hybrid = model.takes_position_ids and caches.get_tensors(cache, RECURRENT_STATE_NAMES)
    if is_hybrid and not any(caches.get_max_key_counts(cache)):
        return [PaddingMask.PAIRS, PaddingMask.TOKENS]
    return [PaddingMask.TOKENS]


def validate_scoring(runner: Runner, probe: Probe) -> None:
    """Raise unless rows of unequal depth and length continue correctly by several tokens."""
    # With passes counted as nearly free, even the probe's short prefixes are shared.
    limits = Limits(probe.max_batch_tokens, max_logit_rows=64, max_sequences=64, call_cost=1)
    probe.validate_scores(score_requests(replace(runner, limits=limits), probe.requests, True))


def validate_decoding(runner: Runner, probe: Probe) -> None:
    """Raise unless rows of unequal depth continue correctly by one token."""
    batch = DecodeBatch(runner, len(probe.requests))
    for index, (context, continuation) in enumerate(probe.requests):
        prompt = context + continuation[:-1]
        states = runner.extend_states([EMPTY_STATE], np.array([prompt[:-1]]))
        batch.add({index: Generation(prompt, 1, bool)}, states)
    probe.validate_last_logits(batch.compute_next_logits())
