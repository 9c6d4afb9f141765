"""The trie of a call's prompts, and its reuse by the next call."""

import bisect
from collections.abc import Sequence

import numpy as np

from benczechmark.engine.packed.kv_cache import PAGE_SIZE, KVCache
from benczechmark.engine.trie import Ints, Tokens, Trie, get_common_length, pack_tokens


class PromptTrie:
    """Each prompt ends in a leaf of its own, even if it equals another or is a prefix of one.

    Args:
        prompts: Token ids, none empty.
        stores_paths: Whether `reuse_states` will be called on, or with, this trie.

    Attributes:
        order: The indices of the prompts, by ascending leaf.
        leaves: The leaf of each of those prompts.
    """

    def __init__(self, prompts: Sequence[Tokens], stores_paths: bool = False) -> None:
        self._prompts = [pack_tokens(prompt) for prompt in prompts]
        markers = (pack_tokens([-1 - index]) for index in range(len(prompts)))
        marked = [
            prompt[: -len(marker)] + marker
            for prompt, marker in zip(self._prompts, markers, strict=True)
        ]
        lengths = [len(prompt) if stores_paths else 1 for prompt in prompts]
        self.trie = Trie.build(marked, lengths)
        self._offsets = np.cumsum([0, *lengths])
        leaves = self.trie.suffix_nodes[self._offsets[1:] - 1]
        self.trie.token_ids[leaves] = [prompt[-1] for prompt in prompts]
        self.order = leaves.argsort()
        self.leaves = leaves[self.order]

    def reuse_states(self, previous: "PromptTrie", cache: KVCache) -> Ints:
        """Relabel what `cache` holds of `previous` for this trie; return the nodes that it has."""
        previous_slots = cache.find_node_slots(previous.trie)
        candidates = sorted((prompt, index) for index, prompt in enumerate(previous._prompts))
        slots = np.full(len(self.trie), -1)
        for index, prompt in enumerate(self._prompts):
            tokens = np.frombuffer(prompt, np.int32)[:-1]  # The leaf is computed, for its logits.
            successor = bisect.bisect(candidates, (prompt, 0))
            length, match = max(
                (get_common_length(np.frombuffer(candidate, np.int32), tokens), match)
                for candidate, match in candidates[max(successor - 1, 0) : successor + 1]
            )
            slots[self._get_path(index)[:length]] = previous_slots[
                previous._get_path(match)[:length]
            ]
        nodes = np.flatnonzero(slots >= 0)
        # The pages with the first nodes stay, and a quarter of the cache is left for new tokens.
        node_pages = slots[nodes] // PAGE_SIZE
        pages, first_indices = np.unique(node_pages, return_index=True)
        nodes = nodes[
            np.isin(node_pages, pages[first_indices.argsort()][: 3 * cache.max_pages // 4])
        ]
        cache.relabel(self.trie, nodes, slots[nodes])
        return nodes

    def _get_path(self, index: int) -> Ints:
        return self.trie.suffix_nodes[self._offsets[index] : self._offsets[index + 1]]
