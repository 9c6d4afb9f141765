"""Keeps the states of one call's prompts for the next turn of their conversations."""

from collections.abc import Sequence

from benczechmark.engine.cached.runner import Runner
from benczechmark.engine.cached.states import State
from benczechmark.engine.cached.tree import Node
from benczechmark.engine.generation import Generation
from benczechmark.engine.trie import pack_tokens

# A recurrent state cannot be rolled back, so it is stored this many tokens before the end of its
# prompt, which a chat template may render differently in the next turn.
_UNSTABLE_SUFFIX_LENGTH = 16


class PrefixCache:
    """Its keys are results of `pack_tokens`."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._states: dict[bytes, State] = {}

    def choose_checkpoints(self, generations: Sequence[Generation]) -> dict[int, bytes]:
        """Return the prefix to store for each index of `generations` that fits in memory."""
        checkpoints: dict[int, bytes] = {}
        token_count = 0
        for index, generation in enumerate(generations):
            prefix = generation.prompt[:-_UNSTABLE_SUFFIX_LENGTH]
            fraction = self._runner.get_memory_fraction(
                token_count + len(prefix), len(checkpoints) + 1
            )
            if prefix and fraction <= 1:
                checkpoints[index] = pack_tokens(prefix)
                token_count += len(prefix)
        return checkpoints

    def pop_matches(self, generations: Sequence[Generation]) -> dict[bytes, State]:
        """Empty the cache, and return the longest entry that each of `generations` continues."""
        prefixes = sorted(self._states, key=len, reverse=True)
        matches = {}
        for generation in generations:
            checkpoint = pack_tokens(generation.prompt[:-_UNSTABLE_SUFFIX_LENGTH])
            if prefix := next(filter(checkpoint.startswith, prefixes), None):
                matches[prefix] = self._states[prefix]
        self.clear()
        return matches

    def put(self, node: Node) -> None:
        """Store the state of `node`, unless it was skipped in favour of a deeper stored state."""
        if node.is_done:
            self._states[node.token_ids.tobytes()] = node.state

    def clear(self) -> None:
        self._states = {}
