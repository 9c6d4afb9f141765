"""Puts requests for generated answers into the form that a backend takes, and asks it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from benczechmark.backends.base import UNLIMITED, Backend, GenerationOptions, Prompt
from benczechmark.backends.completions import Completion, Completions
from benczechmark.catalogue.settings import Settings
from benczechmark.data.media import Media
from benczechmark.evaluation.fitting import (
    DefaultFitter,
    FitRequest,
    Fitted,
    Loss,
    PromptParts,
    join,
    messages,
    shared_start,
    shortened_blindly,
)
from benczechmark.utils.checksums import digest
from benczechmark.utils.errors import UserError

_UNSEEN_TOKENS = 100  # A server that counts so many fewer than a prompt must have has cut it.


@dataclass
class Request:
    parts: PromptParts
    seed: int = 0
    image: Media | None = None
    audio: Media | None = None
    language: str | None = None


@dataclass
class Reply:
    completion: Completion
    seen: str
    """The prompt."""
    loss: Loss = field(default_factory=Loss)

    @property
    def text(self) -> str | None:
        return None if self.completion.failure else self.completion.text


Replies = Iterator[dict[int, Reply]]
"""By the position of the request, as they become ready."""
Built = tuple[Prompt, Loss]


def uses_chat(backend: Backend, settings: Settings) -> bool:
    if not backend.capabilities.logprobs:
        return backend.capabilities.messages
    return bool(backend.chat_template) if settings.chat is None else settings.chat


def token_fitter(backend: Backend, settings: Settings) -> DefaultFitter:
    # Servers score a text by generating one token after it, which needs a position too.
    window = min(settings.length or UNLIMITED, backend.max_length - 1)
    template = backend.apply_chat_template if uses_chat(backend, settings) else None
    return DefaultFitter(backend.default_encoder, window, settings, template)


def any_fitter(backend: Backend, settings: Settings) -> DefaultFitter | None:
    """A chat API checks lengths itself, unless the user names a tokenizer and `max_length`."""
    if backend.capabilities.logprobs:
        return token_fitter(backend, settings)
    if not (backend.chat_template and (window := backend.arguments.get("max_length"))):
        return None
    return DefaultFitter(backend.encoder(True), window, settings, backend.apply_chat_template)


def require_fit(
    backend: Backend, requests: Sequence[Request], settings: Settings, new_tokens: int
) -> None:
    """Refuses prompts that are too long, with the length that all of them need."""
    if fitter := any_fitter(backend, settings):
        fitter.require_fit((request.parts for request in requests), new_tokens)


def answer(
    backend: Backend, requests: Sequence[Request], settings: Settings, options: GenerationOptions
) -> Replies:
    fitter, new_tokens = any_fitter(backend, settings), options["max_gen_toks"]
    # A model type that takes no messages lays out an image's tokens itself, so nothing is fitted.
    fittable = {
        index: FitRequest(request.parts, (), new_tokens)
        for index, request in enumerate(requests)
        if fitter and not request.audio and (backend.capabilities.messages or not request.image)
    }
    results = fitter.fit_batch(list(fittable.values())) if fitter else []
    fitted = dict(zip(fittable, results, strict=True))
    built = [
        _build(backend, fitted.get(index), request, settings)
        for index, request in enumerate(requests)
    ]
    prompts = [prompt for prompt, _ in built]
    for batch in backend.generate(prompts, options, uses_chat(backend, settings)):
        for at, completion in batch.items():
            if completion.shortened and (
                sent := shortened_blindly(requests[at].parts, completion.shortened)
            ):
                built[at] = as_text(False, sent[0], settings), sent[1]
        yield from replies(iter([batch]), built, settings)


def _build(backend: Backend, fitted: Fitted | None, request: Request, settings: Settings) -> Built:
    if request.audio:
        return Prompt("", audio=request.audio.audio() | {"language": request.language}), Loss()
    image = request.image.image() if request.image else None
    if image is not None and not backend.capabilities.messages:
        turns = messages(request.parts, settings)
        text = turns[-1]["content"] = f"<image>{turns[-1]['content']}"
        text = backend.apply_chat_template(turns) if uses_chat(backend, settings) else text
        return Prompt(text, seed=request.seed, image=image), Loss()
    if fitted and backend.capabilities.logprobs:
        return as_tokens(fitted, request)
    prompt = as_text(
        backend.capabilities.messages, fitted.parts if fitted else request.parts, settings
    )
    prompt.seed, prompt.image = request.seed, image
    if fitted or not settings.allow_truncation:
        return prompt, fitted.loss if fitted else Loss()

    def shorter(steps: int) -> Prompt | None:
        found = shortened_blindly(request.parts, steps)
        return found and replace(as_text(bool(prompt.messages), found[0], settings), image=image)

    return replace(prompt, shorter=shorter), Loss()


def as_text(is_chat: bool, parts: PromptParts, settings: Settings) -> Prompt:
    text, chat = join(parts, settings), messages(parts, settings) if is_chat else None
    return Prompt(text, messages=chat, opening=shared_start(parts, text, has_template=False))


def as_tokens(fitted: Fitted, request: Request) -> Built:
    return Prompt(fitted.text, fitted.context, seed=request.seed), fitted.loss


def replies(completions: Completions, built: Sequence[Built], settings: Settings) -> Replies:
    for batch in completions:
        yield {at: _reply(completion, *built[at], settings) for at, completion in batch.items()}


def _reply(completion: Completion, prompt: Prompt, loss: Loss, settings: Settings) -> Reply:
    """Some servers drop part of a prompt that is too long, and only their count tells."""
    least, read = len(prompt.tokens or prompt.text.split()), completion.prompt_tokens
    was_cut = read is not None and least - read >= _UNSEEN_TOKENS
    if was_cut and not settings.allow_truncation:
        raise UserError(
            f"The server read {read} tokens of a prompt that has at least {least}, so it "
            "cuts prompts. Give it a longer context, or have cut prompts counted with "
            "--allow-truncation."
        )
    if prompt.tokens and read is None:
        completion = replace(completion, prompt_tokens=len(prompt.tokens))
    return Reply(completion, prompt.text, replace(loss, unknown=True) if was_cut else loss)


def seed_of(*facts: object) -> int:
    return int(digest(facts), 16) % 2**31


def generation_options(
    asked: Mapping[str, Any], new_tokens: int, until: list[str]
) -> GenerationOptions:
    """lm-eval has several names for the number of new tokens; the user's wins under any."""
    from lm_eval.models.utils import normalize_gen_kwargs

    try:
        options = dict(normalize_gen_kwargs(dict(asked), new_tokens))
    except (TypeError, ValueError) as error:
        raise UserError(f"The generation arguments are not valid: {error}. Mend them.") from None
    if options["max_gen_toks"] < 1:
        raise UserError("The generation argument max_gen_toks must be 1 or more.")
    return options | {"until": until}
