"""`hf-prefix`: the engine as a backend, and as a model type of lm-eval."""
