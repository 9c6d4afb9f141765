import random

import numpy as np
import pytest

from benczechmark.engine.trie import Trie, pack_tokens


@pytest.mark.parametrize("seed", range(40))
def test_the_trie_holds_each_prefix_once(seed):
    rng = random.Random(seed)
    alphabet = [1, 256, 70_000][: 2 + seed % 2]
    sequences = [rng.choices(alphabet, k=rng.randint(1, 7)) for _ in range(rng.randint(1, 25))]
    lengths = [len(sequence) for sequence in sequences]
    trie = Trie.build(list(map(pack_tokens, sequences)), lengths)
    assert len(trie) == len({tuple(s[:n]) for s in sequences for n in range(1, len(s) + 1)})
    paths = np.split(trie.suffix_nodes, np.cumsum(lengths)[:-1])
    for sequence, path in zip(sequences, paths, strict=True):
        assert trie.token_ids[path].tolist() == sequence
        assert trie.positions[path].tolist() == list(range(len(sequence)))
        for depth, query in enumerate(path, 1):
            visible = [key for key in range(len(trie)) if key <= query < trie.subtree_end[key]]
            assert visible == path[:depth].tolist()
