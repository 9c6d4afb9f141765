"""Prefills prompts in waves, and admits them to the decode batch as it frees up."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from benczechmark.engine.cached.decoding import DecodeBatch, get_max_length
from benczechmark.engine.cached.prefill import Wave
from benczechmark.engine.cached.prefix_cache import PrefixCache
from benczechmark.engine.cached.runner import Runner
from benczechmark.engine.cached.tree import Node, build_tree
from benczechmark.engine.generation import Generation
from benczechmark.engine.trie import pack_tokens


class _Prompt(NamedTuple):
    generation_index: int
    generation: Generation
    node: Node
    """All of the sequence but its last token, which the first decode step takes."""
    checkpoint: Node | None
    """The prefix to store in the prefix cache."""


def generate_outputs(
    runner: Runner,
    generations: Sequence[Generation],
    max_rows: int,
    prefix_cache: PrefixCache | None,
) -> Iterator[list[int]]:
    """Finish `generations`, at most `max_rows` at a time; yield the indices that each step ends."""
    pending = _create_prompts(generations, prefix_cache)
    batch = DecodeBatch(runner, max_rows)
    while pending:
        _admit_wave(runner, pending, batch, prefix_cache)
        # A wave takes several passes and copies the batch, so it waits for a quarter of the rows.
        max_running = 3 * len(batch) // 4
        while pending and (
            len(batch) > max_running
            or not batch.has_capacity(1, get_max_length(pending[0].generation))
        ):
            yield batch.step()
    while batch:
        yield batch.step()


def _create_prompts(
    generations: Sequence[Generation], prefix_cache: PrefixCache | None
) -> deque[_Prompt]:
    """Return the prompts in prefix order."""
    indices_by_prefix = defaultdict(list)
    for index, generation in enumerate(generations):
        indices_by_prefix[pack_tokens(generation.token_ids[:-1])].append(index)
    checkpoints = {}
    known_states = {}
    if prefix_cache:
        checkpoints = prefix_cache.choose_checkpoints(generations)
        known_states = prefix_cache.pop_matches(generations)
    nodes = build_tree([*indices_by_prefix, *checkpoints.values()], known_states)
    prompts = deque[_Prompt]()
    for prefix, node in nodes.items():
        node.max_remainder = 0
        for index in indices_by_prefix.get(prefix, []):
            checkpoint = nodes[checkpoints[index]] if index in checkpoints else None
            prompts.append(_Prompt(index, generations[index], node, checkpoint))
    return prompts


def _admit_wave(
    runner: Runner, pending: deque[_Prompt], batch: DecodeBatch, prefix_cache: PrefixCache | None
) -> None:
    """Prefill the first prompts of `pending` that fit in `batch`, and move them there."""
    prompts: list[_Prompt] = []
    wave = Wave(runner)
    max_length = 0
    while pending:
        max_length = max(max_length, get_max_length(pending[0].generation))
        if not batch.has_capacity(len(prompts) + 1, max_length):
            break
        prompts.append(pending.popleft())
        wave.add(prompts[-1].node)
    wave.prefill()
    for prompt in prompts:
        if prefix_cache and prompt.checkpoint:
            prefix_cache.put(prompt.checkpoint)
    generations = {prompt.generation_index: prompt.generation for prompt in prompts}
    batch.add(generations, [prompt.node.state for prompt in prompts])
