"""`hf-prefix` as a model type of lm-eval: `hf`, with its requests passed on to the engine."""

import json
import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache, partial
from typing import Any
from unittest.mock import patch

import torch
import transformers
from lm_eval.models.huggingface import HFLM
from lm_eval.models.utils import (
    handle_stop_sequences,
    normalize_gen_kwargs,
    postprocess_generated_text,
)
from tqdm import tqdm

from benczechmark.backends import tekken
from benczechmark.backends.prefix.generation import StopCriterion, create_generation
from benczechmark.backends.prefix.loading import mpt_config, with_quantization
from benczechmark.backends.seeding import generate_seeded, sampling_seed
from benczechmark.backends.splicing import Tokens, splice
from benczechmark.engine.engine import Engine, Results
from benczechmark.utils.notes import logger

type Texts = Iterator[dict[int, str]]
"""Generated texts by the index of their request, as they finish."""


class PrefixLM(HFLM):
    """Takes the arguments of `hf`, and three that change only speed and memory.

    Args:
        token_budget: The most tokens in one forward pass.
        cache_tokens: The most tokens whose keys and values are held.
        compile: Whether to compile the model. By default a GPU does, once the work repays it.
    """

    def __init__(
        self,
        pretrained: Any,
        token_budget: int | None = None,
        cache_tokens: int | None = None,
        compile: bool | None = None,
        **arguments: Any,
    ) -> None:
        for name, size in {"token_budget": token_budget, "cache_tokens": cache_tokens}.items():
            if size is not None and not (isinstance(size, int) and size > 0):
                raise ValueError(f"{name} must be a positive whole number, not {size!r}")
        if compile not in (None, True, False):
            raise ValueError(f"compile must be True or False, not {compile!r}")
        defaults = {
            "softmax_dtype": "float32",
            "device": "cuda" if torch.cuda.is_available() else "cpu",
        }
        self._mpt_config: Any = None
        super().__init__(pretrained, **defaults | arguments)
        if accelerator := getattr(self, "accelerator", None):
            # `hf` shares out work only among the GPUs of one node, and otherwise repeats it.
            self._rank, self._world_size = accelerator.process_index, accelerator.num_processes
        self._engine_arguments = (token_budget, cache_tokens, compile)
        self.get_stop_criterion = cache(partial(StopCriterion, self.tokenizer))
        self._encode = lru_cache(64)(self.tok_encode)

    def _get_backend(self, config: Any, backend: str = "default", **settings: Any) -> None:
        """Some chat models that also see, such as Mistral 3, are not among the causal classes."""
        is_seeing_only = (
            type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
            and type(config) not in transformers.MODEL_FOR_CAUSAL_LM_MAPPING
            and not config.is_encoder_decoder
        )
        if is_seeing_only and backend == "default":
            self.AUTO_MODEL_CLASS, backend = transformers.AutoModelForImageTextToText, "causal"
        super()._get_backend(config, backend, **settings)

    def _get_config(self, pretrained: str, **settings: Any) -> None:
        where = {name: settings[name] for name in ("revision", "subfolder", "gguf_file")}
        stored, _ = transformers.PreTrainedConfig.get_config_dict(pretrained, **where)
        if stored.get("model_type") == "mpt":
            self._config = self._mpt_config = mpt_config(stored)
        else:
            super()._get_config(pretrained, **settings)

    def _create_model(self, **arguments: Any) -> None:
        if self._mpt_config:
            arguments |= {"config": self._mpt_config, "trust_remote_code": False}
        super()._create_model(**with_quantization(arguments))

    def _create_tokenizer(self, *arguments: Any, **settings: Any) -> None:
        known = {"config": self._mpt_config} if self._mpt_config else {}
        load = partial(tekken.load_tokenizer, transformers.AutoTokenizer.from_pretrained, **known)
        with patch.object(transformers.AutoTokenizer, "from_pretrained", load):
            super()._create_tokenizer(*arguments, **settings)

    @cached_property
    def engine(self) -> Engine | None:
        """`None` where only the code of `hf` is safe."""
        engine = self._engine_or_reason
        shares_prefixes = isinstance(engine, Engine) and engine.can_generate()
        level = logging.INFO if shares_prefixes else logging.WARNING
        logger.log(level, "hf-prefix takes %s.", self.route)
        return engine if isinstance(engine, Engine) and engine.executor else None

    @cached_property
    def _engine_or_reason(self) -> Engine | str:
        if self.backend != "causal":
            return "the model has an encoder"
        if _depends_on_request(self.model):
            return "the adapter acts on each request as a whole"
        return Engine(self.model, *self._engine_arguments, self.mixed_precision_dtype, self.device)

    @cached_property
    def route(self) -> str:
        """The path that requests take, and why it is not a faster one."""
        engine = self._engine_or_reason
        if isinstance(engine, str):
            return f"the code of hf, with no prefix shared, since {engine}"
        name = f"the {engine.executor.name} path" if engine.executor else "the code of hf"
        sharing = "" if engine.can_generate() else ", with no prefix shared"
        reasons = "; ".join(f"not {path}: {reason}" for path, reason in engine.rejections.items())
        return name + sharing + (f" ({reasons})" if reasons else "")

    def _encode_pair(self, context: str, continuation: str) -> tuple[Tokens, Tokens]:
        """Splits as `hf` does, but reads a context once for all of its continuations."""
        text = context.rstrip()
        if self.backend == "causal" and text:
            tokens = self._encode(text)
            bare = partial(self._encode, add_special_tokens=False)
            if whole := splice(bare, text, tokens, context[len(text) :] + continuation):
                return tokens, whole[len(tokens) :]
        return super()._encode_pair(context, continuation)

    def _loglikelihood_tokens(
        self, requests: list[Any], disable_tqdm: bool = False, override_bs: int | None = None
    ) -> list[tuple[float, bool]]:
        if self.engine is None:
            return super()._loglikelihood_tokens(requests, disable_tqdm, override_bs)
        max_length = self.max_length
        pairs = []
        truncated_count = 0
        for key, context, continuation in requests:
            max_context_length = max_length + 1 - len(continuation)
            if not context or not continuation or max_context_length < 1:
                raise ValueError(
                    f"{key!r:.200} needs a context and 1 to {max_length} tokens to score"
                )
            is_truncated = len(context) > max_context_length
            truncated_count += is_truncated
            pairs.append((context[-max_context_length:] if is_truncated else context, continuation))
        if truncated_count:
            logger.warning(
                "%d requests exceed %d tokens and lose their start.", truncated_count, max_length
            )
        results: list[Any] = [None] * len(requests)
        for index, score in self._track(self.engine.score(pairs), len(pairs), disable_tqdm):
            results[index] = tuple(score)
            if (key := requests[index][0]) is not None:
                self.cache_hook.add_partial("loglikelihood", key, results[index])
        return results

    def loglikelihood_rolling(self, requests: list[Any], disable_tqdm: bool = False) -> list[float]:
        # `hf` hands over one batch of windows at a time; the engine packs them better itself.
        with patch.object(self, "batch_size_per_gpu", 2**31 if self.engine else self.batch_size):
            return super().loglikelihood_rolling(requests, disable_tqdm)

    def generate_until(self, requests: list[Any], disable_tqdm: bool = False) -> list[str]:
        """Takes the options of `hf`, and a `seed` that makes a sample the same in any batch."""
        if self.engine is None:
            stock = super().generate_until
            return generate_seeded(
                self, requests, lambda batch: stock(batch, disable_tqdm or len(batch) == 1)
            )
        texts = dict(
            self._track(self._generate(self.engine, requests), len(requests), disable_tqdm)
        )
        return [texts[index] for index in range(len(requests))]

    def generate_padded(self, requests: list[Any]) -> Texts:
        """Generate with the code of `hf`, in batches that fit the engine's limits."""
        assert self.engine
        results = self.engine.retry_on_oom(requests, partial(self._generate_padded, self.engine))
        return (dict(zip(indices, texts, strict=True)) for indices, texts in results)

    def _generate(self, engine: Engine, requests: list[Any]) -> Texts:
        config = self.model.generation_config
        model_defaults = {k: v for k, v in config.to_diff_dict().items() if v is not None}
        for name in ("temperature", "max_length"):  # `hf` always overrides them.
            model_defaults.pop(name, None)
        end_token_ids = config.eos_token_id
        end_token_ids = (*end_token_ids,) if isinstance(end_token_ids, list) else (end_token_ids,)
        end_text = self.tok_decode(self.eot_token_id, skip_special_tokens=False)
        jobs = []
        other_indices = []
        truncated_count = 0
        for index, request in enumerate(requests):
            context, options = request.args[:2]
            settings = model_defaults | dict(normalize_gen_kwargs(options, self.max_gen_toks))
            settings["seed"] = sampling_seed(options)
            stops = list(filter(None, handle_stop_sequences(settings["until"], end_text)))
            prompt = self.tok_encode(context) or [self.prefix_token_id]
            max_prompt_length = self.max_length - settings["max_gen_toks"]
            should_stop = self.get_stop_criterion(end_token_ids, (*stops,))
            generation = create_generation(
                engine, prompt[-max_prompt_length:], settings, should_stop
            )
            if generation and max_prompt_length > 0 and self.think_end_token is None:
                jobs.append((index, generation, stops))
                truncated_count += len(prompt) > max_prompt_length
            else:
                other_indices.append(index)
        if truncated_count:
            logger.warning(
                "%d prompts leave no room to answer and lose their start.", truncated_count
            )
        for finished in engine.generate([generation for _, generation, _ in jobs]) if jobs else ():
            for index, generation, stops in map(jobs.__getitem__, finished):
                text = self.tok_decode(generation.output_token_ids)
                text = postprocess_generated_text(text, stops, None)
                self.cache_hook.add_partial("generate_until", requests[index].args, text)
                yield {index: text}
        for texts in self.generate_padded([requests[index] for index in other_indices]):
            yield {other_indices[index]: text for index, text in texts.items()}

    def _generate_padded(self, engine: Engine, requests: Sequence[Any]) -> Results[list[str]]:
        generate = partial(super().generate_until, disable_tqdm=True)
        lengths = [min(len(self.tok_encode(r.args[0])) or 1, self.max_length) for r in requests]
        indices_by_options = defaultdict(list)
        for index, request in enumerate(requests):
            options = request.args[1] | {"seed": sampling_seed(request.args[1])}
            indices_by_options[json.dumps(options, sort_keys=True, default=repr)].append(index)
        for indices in indices_by_options.values():
            options = normalize_gen_kwargs(requests[indices[0]].args[1], self.max_gen_toks)
            pending = sorted(indices, key=lengths.__getitem__)
            while pending:
                size = engine.get_padded_batch_size(lengths[pending[-1]], options["max_gen_toks"])
                batch = [pending.pop() for _ in range(min(size, len(pending)))]
                with patch.object(self, "batch_size_per_gpu", len(batch)):
                    texts = generate_seeded(self, [requests[index] for index in batch], generate)
                yield batch, texts

    def _track[T](
        self, batches: Iterator[dict[int, T]], total: int, is_quiet: bool
    ) -> Iterator[tuple[int, T]]:
        """Yield the items of `batches`, and show a progress bar."""
        items = (item for batch in batches for item in batch.items())
        return iter(tqdm(items, "Running requests", total, disable=is_quiet or self.rank != 0))


def _depends_on_request(model: Any) -> bool:
    """An activated LoRA starts where it finds its invocation, and a soft prompt precedes each."""
    return any(
        getattr(config, "alora_invocation_tokens", None) or config.is_prompt_learning
        for config in getattr(model, "peft_config", {}).values()
    )
