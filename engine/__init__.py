"""Runs a causal transformers model on token ids, and computes each shared prefix once."""
