"""Finds test rows in a training corpus."""
