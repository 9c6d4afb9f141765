"""The adapter for any lm-eval model type. The others refine it."""

import copy
import inspect
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from importlib.metadata import version
from typing import Any
from unittest.mock import patch

from lm_eval.api.instance import Instance
from lm_eval.models.utils import postprocess_generated_text

from benczechmark.backends.base import (
    Backend,
    Capabilities,
    GenerationOptions,
    Messages,
    Pair,
    Prompt,
    Score,
    Workload,
)
from benczechmark.backends.chat_templates import DATE, fixed_date, prints_date
from benczechmark.backends.checks import PROBE, require_finite, require_vocabulary
from benczechmark.backends.completions import Completion, Completions, Decoder, reasoning_markers
from benczechmark.backends.encoding import Encoder
from benczechmark.backends.identity import describe_model
from benczechmark.backends.reasoning import ReplyFormat
from benczechmark.backends.replies import split_reply
from benczechmark.utils.errors import UserError

Asked = Sequence[tuple[Prompt, GenerationOptions]]


class GenericBackend(Backend):
    def __init__(self, lm: Any, arguments: Mapping[str, Any], capabilities: Capabilities) -> None:
        super().__init__(lm, arguments, capabilities)
        self.encoders: dict[bool, Encoder] = {}
        """With and without BOS. Backends that have one tokenizer may share them."""
        if hasattr(tokenizer := self._find_tokenizer(), "name_or_path"):
            self.tokenizer = tokenizer
            require_vocabulary(self.tokenizer)
        else:
            self.capabilities = replace(capabilities, logprobs=False)

    def _find_tokenizer(self) -> Any:
        return getattr(self.lm, "tokenizer", None)

    @classmethod
    def default_arguments(
        cls, given: Mapping[str, Any], capabilities: Capabilities
    ) -> dict[str, Any]:
        """Model arguments that suit us better than the model type's own defaults."""
        return {}

    @classmethod
    def source_arguments(cls, model: str, given: Mapping[str, Any]) -> dict[str, Any]:
        """The model arguments that name a model."""
        return {"pretrained": model}

    @cached_property
    def fingerprint(self) -> dict[str, str | None]:
        precision = self._precision and str(self._precision).removeprefix("torch.")
        return {**describe_model(self.arguments), "precision": precision}

    @property
    def _precision(self) -> Any:
        return self.arguments.get("dtype")

    @cached_property
    def about(self) -> dict[str, Any]:
        facts: dict[str, Any] = {}
        if self.capabilities.logprobs:
            for name in ("pad_token", "eos_token", "bos_token"):
                token = [getattr(self.tokenizer, name), getattr(self.tokenizer, f"{name}_id")]
                facts[f"tokenizer_{name}"] = token
            facts["eot_token_id"] = self.lm.eot_token_id
        return facts | {
            "model_source": type(self.lm).__name__.lower(),
            "model_num_parameters": None,
            "model_type": "chat"
            if self.chat_template or self.capabilities.messages
            else "pretrained",
            **_versions(),
        }

    @property
    def workload(self) -> Workload:
        return Workload(characters=200_000, long_answers=512)

    def check(self, needs_logprobs: bool) -> None:
        """Of an unknown model type, only the results are checked."""

    @property
    def _probe(self) -> Pair:
        encoder = self.default_encoder
        tokens = encoder.encode(PROBE)[:24]
        return encoder.context(tokens[:3]), tokens[3:]

    def _require_finite_probe(self) -> None:
        ((logprob, _),) = (score for batch in self.score([self._probe]) for score in batch.values())
        require_finite(math.isfinite(logprob))

    @property
    def max_length(self) -> int:
        return int(self.lm.max_length)

    def encoder(self, bos: bool) -> Encoder:
        if bos not in self.encoders:
            self.encoders[bos] = self._make_encoder(bos)
        return self.encoders[bos]

    def _make_encoder(self, bos: bool) -> Encoder:
        start = self.lm.prefix_token_id if self.capabilities.logprobs else None
        return Encoder(self.tokenizer, start, bos, getattr(self.lm, "backend", "") == "seq2seq")

    @property
    def adds_bos(self) -> bool | None:
        # Some types default to False, which would withhold BOS from a model that needs it.
        return self.arguments.get("add_bos_token")

    @property
    def chat_template(self) -> Any:
        own = getattr(getattr(self.lm, "processor", None), "chat_template", None)
        return own or getattr(self.tokenizer, "chat_template", None)

    @cached_property
    def template_changes(self) -> list[str]:
        return [DATE] if prints_date(self.chat_template) else []

    def apply_chat_template(self, messages: Messages) -> str:
        with fixed_date(self.chat_template):
            text = self._render(messages)
        if messages[0]["role"] == "system" and messages[0]["content"].strip() not in text:
            raise UserError(
                "The model's chat template drops the system instruction. Run it without one."
            )
        return text

    def _render(self, messages: Messages) -> str:
        return self.lm.apply_chat_template(messages)

    def score(self, pairs: Sequence[Pair]) -> Iterator[dict[int, Score]]:
        if pairs:
            scores = quietly(self.lm._loglikelihood_tokens, [(None, *pair) for pair in pairs])
            yield {at: (float(total), bool(greedy)) for at, (total, greedy) in enumerate(scores)}

    def generate(
        self, prompts: Sequence[Prompt], options: GenerationOptions, is_chat: bool
    ) -> Completions:
        parses = is_chat and getattr(self.tokenizer, "response_template", None)
        reply_format = ReplyFormat(self._think_end, self.tokenizer if parses else None)
        # A template that is applied later follows the text, so nothing in it opens reasoning.
        texts = ["" if prompt.messages else prompt.text for prompt in prompts]
        generate = partial(self._generate_some, prompts, options, self._decoder)
        for batch in reply_format.complete(generate, texts, options["until"]):
            yield {at: self._with_reasoning_counted(one) for at, one in batch.items()}

    def _with_reasoning_counted(self, completion: Completion) -> Completion:
        reasoning = split_reply(completion.text).reasoning
        if completion.reasoning_tokens or not (reasoning and self.capabilities.logprobs):
            return completion
        count = len(self.default_encoder.encode(reasoning))
        return replace(
            completion, reasoning_tokens=min(count, completion.completion_tokens or count)
        )

    def generate_verbatim(
        self, prompts: Sequence[Prompt], options: GenerationOptions
    ) -> Completions:
        decoder, stops = Decoder(self.tokenizer, [self.lm.eot_token_id], ()), options["until"]
        for batch in self._generate_some(prompts, options, decoder, range(len(prompts)), stops):
            yield {
                at: replace(one, text=postprocess_generated_text(one.text, stops, None))
                for at, one in batch.items()
            }

    def _generate_some(
        self,
        prompts: Sequence[Prompt],
        options: GenerationOptions,
        decoder: Decoder | None,
        positions: Sequence[int],
        stops: list[str],
    ) -> Completions:
        asked, is_seeded = [], self.capabilities.seeds and options.get("do_sample")
        for prompt in (prompts[at] for at in positions):
            seed = {"seed": prompt.seed} if is_seeded else {}
            asked.append((prompt, copy.deepcopy(options | {"until": stops}) | seed))
        for batch in self._complete(asked, decoder):
            yield {positions[at]: completion for at, completion in batch.items()}

    def _complete(self, asked: Asked, decoder: Decoder | None) -> Completions:
        """Model types generate from text alone, so each text is made to tokenise as fitted."""
        known = {prompt.text: prompt.tokens for prompt, _ in asked if prompt.tokens}
        instances = [Instance("generate_until", {}, self._arguments(*one), 0) for one in asked]
        if not known:
            yield from self._run(instances, decoder)
            return

        def encode(text: Any, **_: Any) -> Any:
            return known[text] if isinstance(text, str) else [known[one] for one in text]

        with patch.object(self.lm, "tok_encode", encode):
            yield from self._run(instances, decoder)

    def _arguments(self, prompt: Prompt, options: GenerationOptions) -> tuple[Any, ...]:
        """What a request of lm-eval holds."""
        text = self.lm.apply_chat_template(prompt.messages) if prompt.messages else prompt.text
        media = {"audio": prompt.audio, "visual": prompt.image}
        given = {name: [medium] for name, medium in media.items() if medium is not None}
        return (text, options, given) if given else (text, options)

    def _run(self, instances: list[Instance], decoder: Decoder | None) -> Completions:
        for texts in self._generate_until(instances):
            yield {at: Completion(text) for at, text in texts.items()}

    def _generate_until(self, instances: list[Instance]) -> Iterator[dict[int, str]]:
        """Yields the model type's texts by position, as they become ready."""
        yield dict(enumerate(quietly(self.lm.generate_until, instances)))

    @cached_property
    def _think_end(self) -> str | None:
        """lm-eval's `think_end_token`, which some types take as a token's number."""
        given = getattr(self.lm, "think_end_token", None) or self.arguments.get("think_end_token")
        return self.tokenizer.decode([given]) if isinstance(given, int) else given

    @cached_property
    def _decoder(self) -> Decoder | None:
        if not self.capabilities.logprobs:
            return None
        markers = reasoning_markers(self.tokenizer, self._think_end)
        return Decoder(self.tokenizer, self._end_tokens, markers)

    @property
    def _end_tokens(self) -> list[int]:
        return [self.lm.eot_token_id]


@cache
def _versions() -> dict[str, str]:
    return {
        f"{name}_version": version(name) for name in ("transformers", "lm_eval", "benczechmark")
    }


def quietly(method: Any, requests: list[Any]) -> list[Any]:
    """Calls a method of a model type without its progress bar."""
    quiet = "disable_tqdm" in inspect.signature(method).parameters
    return method(requests, **({"disable_tqdm": True} if quiet else {}))
