"""Scoring through the prefix caches of vLLM and SGLang, and their in-process adapters."""
