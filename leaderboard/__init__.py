"""From runs and submissions to a tournament. No torch, no lm-eval."""
