"""Continuous batching: each step adds a token to every running sequence, and waiting prompts are
admitted as sequences finish."""

from collections.abc import Iterator, Sequence

import numpy as np

from benczechmark.engine.generation import Generation, append_next_tokens
from benczechmark.engine.limits import Limits
from benczechmark.engine.packed.batch import Batch, Phase, split_nodes
from benczechmark.engine.packed.kv_cache import PAGE_SIZE, KVCache, count_pages
from benczechmark.engine.packed.prompts import PromptTrie
from benczechmark.engine.packed.scoring import RunBatch
from benczechmark.engine.trie import Ints


class Scheduler:
    """Runs `generations` by ascending leaf. A sequence's rank is its index in that order.

    Args:
        prompts: The trie of each generation's `token_ids`.
        cached_nodes: The nodes that `cache` already holds.
        keeps_prefixes: Whether the pages of finished prompts stay until the cache is full.
    """

    def __init__(
        self,
        generations: Sequence[Generation],
        prompts: PromptTrie,
        cached_nodes: Ints,
        cache: KVCache,
        limits: Limits,
        run_batch: RunBatch,
        keeps_prefixes: bool,
    ) -> None:
        self._generations = [generations[index] for index in prompts.order]
        self._prompts = prompts
        self._cache = cache
        self._limits = limits
        self._run_batch = run_batch
        self._keeps_prefixes = keeps_prefixes
        self._max_sequences = min(limits.max_sequences, limits.max_batch_tokens)
        self._uncached_nodes = np.delete(np.arange(len(prompts.trie)), cached_nodes)
        self._prefill_offsets = self._uncached_nodes.searchsorted([-1, *prompts.leaves], "right")
        """The prompt of rank `r` adds `_uncached_nodes[offsets[r] : offsets[r + 1]]`."""
        self._admitted_count = 0
        self._next_node = 0
        self._running = np.empty(0, np.int64)
        self._positions = prompts.trie.positions[prompts.leaves]
        self._next_slots = np.zeros(len(generations), np.int64)
        self._output_pages: list[list[int]] = [[] for _ in generations]
        # A quarter of the cache is left for outputs. Few steps do not repay a full cache.
        self._admission_pages = 3 * cache.max_pages // 4
        if not keeps_prefixes:
            max_steps = max(generation.remaining_tokens for generation in generations)
            useful_tokens = limits.max_batch_tokens * max(16, max_steps // 2)
            useful_pages = count_pages(useful_tokens) + self._max_sequences
            self._admission_pages = min(self._admission_pages, useful_pages)

    def run(self) -> Iterator[list[int]]:
        """Yield the indices of finished generations. Preempted ones are left unfinished."""
        while len(self._running) or self._admitted_count < len(self._generations):
            if count := self._count_admissible():
                yield from self._prefill(count)
            else:
                yield self._decode()

    def _count_admissible(self) -> int:
        """Return how many waiting prompts fit, once enough is free to repay a forward pass."""
        start = self._admitted_count
        running_count = len(self._running)
        if start == len(self._generations) or 4 * running_count > 3 * self._max_sequences:
            return 0
        live_pages = self._cache.used_page_count - len(self._find_dead_pages())
        live_pages += int(np.count_nonzero(self._next_slots[self._running] == 0))
        if running_count and 4 * live_pages > 3 * self._admission_pages:
            return 0
        offsets = self._prefill_offsets[start : start + 1 + self._max_sequences - running_count]
        required_pages = count_pages(offsets[1:] - offsets[0]) + np.arange(1, len(offsets))
        count = int(required_pages.searchsorted(self._admission_pages - live_pages, "right"))
        return count if running_count else max(count, 1)

    def _prefill(self, count: int) -> Iterator[list[int]]:
        prompts = self._prompts
        start = self._admitted_count
        first_node, last_node = self._prefill_offsets[[start, start + count]]
        batches = split_nodes(
            self._uncached_nodes[first_node:last_node],
            prompts.leaves[start : start + count],
            self._limits,
        )
        for nodes, leaves in batches:
            self._evict_pages(count_pages(len(nodes)))
            batch = self._cache.add_prefill_batch(prompts.trie, nodes, leaves)
            logits = self._run_batch(self._cache, batch)
            self._next_node = nodes[-1] + 1
            ranks = self._admitted_count + np.arange(len(leaves))
            self._admitted_count += len(leaves)
            self._running = np.concatenate([self._running, ranks])
            if len(ranks):
                generations = [self._generations[rank] for rank in ranks]
                yield self._finish(ranks[append_next_tokens(generations, logits)])

    def _decode(self) -> list[int]:
        self._allocate_output_pages()
        ranks = self._running
        generations = [self._generations[rank] for rank in ranks.tolist()]
        self._positions[ranks] += 1
        leaves = self._prompts.leaves[ranks]
        batch = Batch(
            Phase.DECODE,
            np.array([generation.output_token_ids[-1] for generation in generations]),
            self._next_slots[ranks],
            leaves,
            leaves + 1,
            self._positions[ranks],
            logit_rows=np.arange(len(ranks)),
        )
        self._next_slots[ranks] += 1
        self._cache.label_slots(batch.slots, batch.nodes, batch.subtree_ends, batch.positions)
        logits = self._run_batch(self._cache, batch)
        return self._finish(ranks[append_next_tokens(generations, logits)])

    def _allocate_output_pages(self) -> None:
        """Give a page to each sequence that needs one. If they do not fit, preempt the latest."""
        while len(ranks := self._running[self._next_slots[self._running] % PAGE_SIZE == 0]):
            if self._evict_pages(len(ranks)) or len(self._running) == 1:
                pages = self._cache.allocate_pages(len(ranks))
                self._next_slots[ranks] = pages * PAGE_SIZE
                for rank, page in zip(ranks.tolist(), pages.tolist(), strict=True):
                    self._output_pages[rank].append(page)
                return
            self._finish(self._running[-1:])

    def _finish(self, ranks: Ints) -> list[int]:
        """Stop running `ranks`, and return the indices of their generations."""
        if len(ranks):
            self._running = np.delete(self._running, self._running.searchsorted(ranks))
            self._cache.free_pages([page for rank in ranks for page in self._output_pages[rank]])
        return self._prompts.order[ranks].tolist()

    def _evict_pages(self, required_pages: int) -> bool:
        """Free dead pages, and return whether `required_pages` more are within the limit."""
        cache = self._cache
        excess = max(cache.used_page_count + required_pages - cache.max_pages, 0)
        dead_pages = self._find_dead_pages()
        cache.free_pages(dead_pages[:excess] if self._keeps_prefixes else dead_pages)
        return len(dead_pages) >= excess

    def _find_dead_pages(self) -> Ints:
        return self._cache.find_dead_pages(self._prompts.leaves[self._running], self._next_node)
