"""What the rest of the package may ask of a model. Importing it loads no library."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeVar

from benczechmark.backends.completions import Completions
from benczechmark.backends.encoding import Encoder
from benczechmark.backends.splicing import Tokens
from benczechmark.utils.errors import UserError

T = TypeVar("T")
Messages = list[dict[str, str]]
GenerationOptions = dict[str, Any]
"""lm-eval's generation arguments, with `until` and `max_gen_toks` among them."""
Pair = tuple[Tokens, Tokens]
"""A context and its continuation."""
Score = tuple[float, bool]
"""A continuation's summed log-probability, and whether greedy decoding gives it."""
UNLIMITED = 2**31


@dataclass(frozen=True)
class Capabilities:
    """What a model type can do. It is known before a model loads."""

    logprobs: bool = False
    """Whether it takes tokens, and gives their log-probabilities."""
    messages: bool = False
    """Whether it takes the turns of a chat, and applies a template of its own."""
    media: frozenset[str | None] = frozenset({None})
    """What a prompt may come with: `image`, `audio`, or `None` for text alone."""
    seeds: bool = False
    """Whether a request can have a seed of its own."""
    served: bool = False
    """Whether the model runs elsewhere, and its name is no file or hub name."""


@dataclass
class Prompt:
    """A backend takes the form that suits it: tokens if it can, else messages, else text."""

    text: str
    tokens: Tokens | None = None
    messages: Messages | None = None
    seed: int = 0
    """What a sampled answer depends on, and not on its batch or on earlier answers."""
    image: Any = None
    audio: dict[str, Any] | None = None
    opening: str = ""
    """The start of `text` that other prompts may have too."""
    shorter: Callable[[int], "Prompt | None"] = lambda steps: None
    """What to send if a server finds it too long, after so many refusals."""


@dataclass(frozen=True)
class Workload:
    """How much to hand a backend at once. It changes speed and what an interruption loses."""

    characters: float
    """Of input per call: enough to fill batches, yet done well within a minute."""
    long_answers: int
    """Long answers take a while however few are asked for, so a call needs at least so many."""
    lanes: int = 1
    """How many calls may be under way at once."""
    short_answers: int = 1
    """The minimum for tasks with short answers, where a large batch decodes as fast as a small."""


class Backend(ABC):
    """An adapter around one of lm-eval's model types. It knows no task."""

    def __init__(self, lm: Any, arguments: Mapping[str, Any], capabilities: Capabilities) -> None:
        self.lm, self.arguments, self.capabilities = lm, arguments, capabilities
        self.tokenizer: Any = None
        """A Hugging Face tokenizer, if the model type has one."""

    @abstractmethod
    def score(self, pairs: Sequence[Pair]) -> Iterator[dict[int, Score]]:
        """Return an iterator over the score of each continuation, by index, as it becomes known.

        If `leaves_cpu_idle`, the work may start at once, and further calls may precede the reading.
        """

    @abstractmethod
    def generate(
        self, prompts: Sequence[Prompt], options: GenerationOptions, is_chat: bool
    ) -> Completions:
        """Yields whole replies, whose reasoning stands between markers that `replies` knows."""

    @abstractmethod
    def generate_verbatim(
        self, prompts: Sequence[Prompt], options: GenerationOptions
    ) -> Completions:
        """Yields the texts that lm-eval would, which know no reasoning."""

    def with_rounded_logits(self) -> Self:
        """Return a view of this backend whose logits have the model's dtype, as in lm-eval."""
        return self

    @property
    def upcasts_logits(self) -> bool:
        """Whether a half-precision model is made to return float32 logits."""
        return False

    @property
    @abstractmethod
    def fingerprint(self) -> dict[str, str | None]:
        """What tells this model from any other, its precision included."""

    @property
    @abstractmethod
    def about(self) -> dict[str, Any]:
        """Facts for a submission to the leaderboard, under lm-eval's names."""

    @property
    @abstractmethod
    def workload(self) -> Workload: ...

    @abstractmethod
    def check(self, needs_logprobs: bool) -> None:
        """Tries the model on a sentence, and refuses it if the result makes no sense."""

    @property
    @abstractmethod
    def max_length(self) -> int:
        """The most tokens that the model takes."""

    @property
    def context(self) -> int:
        """As `max_length`, also for a model type that has no tokenizer and may not know it."""
        return self.max_length if self.capabilities.logprobs else UNLIMITED

    def cap_tokens(self, cap: int) -> None:
        """`generate` raises `CapReached` once it has used so many."""
        raise UserError("--token-cap counts what a server is asked. Leave it out for this model.")

    @property
    def hard_limit(self) -> int:
        """The most tokens, scored or generated ones included, with which a call does not fail."""
        return self.max_length - 1  # A server scores a text by generating one token after it.

    @abstractmethod
    def encoder(self, bos: bool) -> Encoder: ...

    @property
    @abstractmethod
    def adds_bos(self) -> bool | None:
        """What the user asked for; `None` leaves it to the tokenizer."""

    @property
    def default_encoder(self) -> Encoder:
        """With BOS as the tokenizer has it, unless the user asked for none."""
        return self.encoder(self.adds_bos is not False)

    @property
    def family(self) -> str:
        """The name of the model's architecture, as far as it is known."""
        return type(self.tokenizer).__name__

    @property
    @abstractmethod
    def chat_template(self) -> Any:
        """The source of the template that `apply_chat_template` uses, if there is one."""

    @cached_property
    def template_changes(self) -> list[str]:
        """What else decides the text of a chat, beside the template and the model's arguments."""
        return []

    @abstractmethod
    def apply_chat_template(self, messages: Messages) -> str: ...

    def announce_work(self, character_count: int) -> None:  # noqa: B027
        """Expect about `character_count` characters of input in all, which may repay a set-up."""

    def keeping_prefixes(self) -> AbstractContextManager[Any]:
        """Within it, a backend that can do so reads the start of a conversation once."""
        return nullcontext()

    def observed(self) -> dict[str, Any]:
        """What a server's replies have shown so far of which model stands behind its name."""
        return {}

    @property
    def process(self) -> tuple[int, int]:
        """This process's number among those that share the work, and their count."""
        return self.lm.rank, self.lm.world_size

    @property
    def is_replica(self) -> bool:
        """Under tensor parallelism, all processes make the same calls, and the first stores."""
        return False

    def agree(self, value: float) -> float:
        """Waits for all replicas, and returns the largest of their values."""
        return value

    @property
    def route(self) -> str:
        """How requests reach the model, and why not in a faster way. It is known after `check`."""
        return f"lm-eval's {type(self.lm).__name__}"

    @property
    def leaves_cpu_idle(self) -> bool:
        """Whether the next prompts can be prepared at no cost while the model works."""
        return True

    def exchange(self, value: T) -> list[T]:
        """The values of all processes that share the work."""
        values = [value] * self.process[1]
        if len(values) > 1:
            import torch

            torch.distributed.all_gather_object(values, value)
        return values

    def wait_for_others(self) -> None:
        self.lm.barrier()
