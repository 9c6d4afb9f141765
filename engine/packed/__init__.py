"""The packed path: a trie of tokens in one row, with attention over a paged KV cache."""
