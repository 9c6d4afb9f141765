"""A sequence that is being generated."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from benczechmark.engine.model import copy_to_device
from benczechmark.engine.sampling import SamplingParams, apply_penalty, sample_tokens
from benczechmark.engine.trie import Tokens


@dataclass
class Generation:
    """It keeps its output, so a preempted sequence continues where it stopped."""

    prompt: Tokens
    max_new_tokens: int
    should_stop: Callable[[Tokens], bool]
    """Is called with `output_token_ids` after each new token."""
    sampling: SamplingParams = field(default_factory=SamplingParams)
    seed: int = 0
    """A sample is the one that transformers draws after `torch.manual_seed(seed)`."""
    output_token_ids: Tokens = field(default_factory=list)
    is_finished: bool = False
    _generator: torch.Generator | None = None

    @property
    def token_ids(self) -> Tokens:
        return self.prompt + self.output_token_ids

    @property
    def remaining_tokens(self) -> int:
        return self.max_new_tokens - len(self.output_token_ids)

    def get_generator(self, device: torch.device) -> torch.Generator:
        if self._generator is None:
            self._generator = torch.Generator(device).manual_seed(self.seed)
        return self._generator


def append_next_tokens(generations: Sequence[Generation], logits: Tensor) -> list[int]:
    """Append a token from each row of `logits` to its generation; return the finished rows.

    The host waits for the device once.

    Raises:
        FloatingPointError: A row has NaN, or no finite maximum.
    """
    max_logits, token_ids = logits.max(-1)
    rows_by_params = defaultdict(list)
    for row, generation in enumerate(generations):
        if not generation.sampling.is_argmax:
            rows_by_params[generation.sampling].append(row)
    for rows in rows_by_params.values():
        index = copy_to_device(rows, logits.device)
        token_ids[index] = _choose_tokens([generations[row] for row in rows], logits[index].float())
    next_ids = token_ids.where(max_logits.isfinite(), -1).tolist()
    if -1 in next_ids:
        raise FloatingPointError("the model's logits are not finite")
    finished_rows = []
    for row, (generation, token_id) in enumerate(zip(generations, next_ids, strict=True)):
        generation.output_token_ids.append(token_id)
        if not generation.remaining_tokens or generation.should_stop(generation.output_token_ids):
            generation.is_finished = True
            finished_rows.append(row)
    return finished_rows


def _choose_tokens(generations: Sequence[Generation], logits: Tensor) -> Tensor:
    """Choose a token id for each of `generations`, which have equal sampling parameters."""
    params = generations[0].sampling
    if params.has_penalty:
        assert params.repetition_penalty
        histories = [generation.token_ids for generation in generations]
        logits = apply_penalty(logits, params.repetition_penalty, histories)
    if not params.do_sample:
        return logits.argmax(-1)
    generators = [generation.get_generator(logits.device) for generation in generations]
    return sample_tokens(logits, params, generators)
