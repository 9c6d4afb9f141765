"""Translates lm-eval's generation arguments for the engine."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any

from benczechmark.backends.seeding import NEUTRAL_GENERATION
from benczechmark.engine.engine import Engine
from benczechmark.engine.generation import Generation
from benczechmark.engine.sampling import SAMPLING_SETTINGS, SamplingParams
from benczechmark.engine.trie import Tokens

_SUPPORTED_SETTINGS = NEUTRAL_GENERATION | SAMPLING_SETTINGS | {"seed", "until", "max_gen_toks"}


class StopCriterion:
    """Is true of an output that ends in one of `end_token_ids` or has reached one of `stops`."""

    def __init__(
        self, tokenizer: Any, end_token_ids: Collection[int], stops: Sequence[str]
    ) -> None:
        self._tokenizer = tokenizer
        self._end_token_ids = set(end_token_ids)
        self._stops = [stop for stop in stops if stop]
        # A stop string takes at most one token for each byte.
        self._suffix_length = max((len(stop.encode()) for stop in self._stops), default=0) + 2

        @cache
        def can_complete_stop(token_id: int) -> bool:
            # Decoded alone, a token may lose its leading space, or be part of a character.
            text = " " + tokenizer.decode([token_id])
            return "\ufffd" in text or any(stop[-1] in text for stop in stops if stop)

        self._can_complete_stop = can_complete_stop

    def __call__(self, output_token_ids: Tokens) -> bool:
        if output_token_ids[-1] in self._end_token_ids:
            return True
        if not (self._stops and self._can_complete_stop(output_token_ids[-1])):
            return False
        text = self._tokenizer.decode(output_token_ids[-self._suffix_length :])
        return any(stop in text for stop in self._stops)


def create_generation(
    engine: Engine, prompt: Tokens, settings: Mapping[str, Any], should_stop: StopCriterion
) -> Generation | None:
    """Return the generation that gives the text of `hf`, or `None` if the engine cannot.

    `settings` are normalised generation arguments, with `max_gen_toks` and `do_sample`.
    """
    max_new_tokens = settings["max_gen_toks"]
    seed = settings.get("seed")
    is_supported = (
        max_new_tokens > 0
        and engine.can_generate(len(prompt) + max_new_tokens)
        # A sample without a seed follows the global generator, in the order of `hf`.
        and (seed is not None or not settings.get("do_sample"))
        and all(
            value is None or name in _SUPPORTED_SETTINGS or (name, value) == ("num_beams", 1)
            for name, value in settings.items()
        )
    )
    if not is_supported:
        return None
    sampling = SamplingParams.from_settings(settings)
    return Generation(prompt, max_new_tokens, should_stop, sampling, seed or 0)
