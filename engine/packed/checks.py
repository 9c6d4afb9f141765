"""The start-up checks of a runner, one for each phase."""

from dataclasses import replace

import numpy as np

from benczechmark.engine.limits import Limits
from benczechmark.engine.packed.batch import Phase
from benczechmark.engine.packed.kv_cache import KVCache
from benczechmark.engine.packed.prompts import PromptTrie
from benczechmark.engine.packed.scoring import RunBatch, ScoringJob
from benczechmark.engine.probe import Probe


def validate_prefill(probe: Probe, cache: KVCache, limits: Limits, run_batch: RunBatch) -> None:
    limits = replace(limits, max_batch_tokens=min(probe.max_batch_tokens, limits.max_batch_tokens))
    probe.validate_scores(ScoringJob(probe.requests).run(cache, limits, run_batch))


def validate_decode(
    probe: Probe, cache: KVCache, run_prefill: RunBatch, run_decode: RunBatch
) -> None:
    """Prefill all but the last input token of each request, and decode that one."""
    prompts = PromptTrie([context + tokens[:-1] for context, tokens in probe.requests])
    trie = prompts.trie
    leaves = prompts.leaves
    cache.clear()
    inner_nodes = np.delete(np.arange(len(trie)), leaves)
    run_prefill(cache, cache.add_prefill_batch(trie, inner_nodes, inner_nodes[:1]))
    batch = replace(cache.add_prefill_batch(trie, leaves, leaves), phase=Phase.DECODE)
    probe.validate_last_logits(run_decode(cache, batch)[prompts.order.argsort().tolist()])
