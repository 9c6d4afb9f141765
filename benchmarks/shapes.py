"""Models with random weights in the shapes of published ones."""

from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM

_MIN_VOCAB_SIZE = 131_072
_LLAMA = {"model_type": "llama", "num_attention_heads": 32, "num_key_value_heads": 8}
SHAPES: dict[str, dict[str, Any]] = {
    # Llama 3.2 1B and Llama 3.1 8B.
    "llama-1b": _LLAMA
    | {"hidden_size": 2048, "intermediate_size": 8192, "num_hidden_layers": 16}
    | {"tie_word_embeddings": True},
    "llama-8b": _LLAMA | {"hidden_size": 4096, "intermediate_size": 14336, "num_hidden_layers": 32},
    "olmoe-1b-7b": {
        "model_type": "olmoe",
        "hidden_size": 2048,
        "intermediate_size": 1024,
        "num_hidden_layers": 16,
        "num_attention_heads": 16,
        "num_experts": 64,
        "num_experts_per_tok": 8,
    },
    "gpt-oss-20b": {"model_type": "gpt_oss", "num_hidden_layers": 24, "num_local_experts": 32},
    "qwen3.5-9b": {"model_type": "qwen3_5_text"},  # The defaults of its configuration class.
}


def create_random_model(name: str, device: str, dtype: torch.dtype) -> Any:
    """Return the model of `SHAPES[name]`, with a vocabulary that any current tokenizer fits."""
    settings = {"max_position_embeddings": 131_072} | SHAPES[name]
    config = AutoConfig.for_model(**settings)
    config.vocab_size = max(config.vocab_size, _MIN_VOCAB_SIZE)
    config.pad_token_id = None
    torch.manual_seed(0)
    with torch.device(device):
        return AutoModelForCausalLM.from_config(config, dtype=dtype).eval()


def count_layer_weights(module: Any) -> int:
    """Return the parameters of a dense model, without its embeddings and its output layer."""
    count = module.num_parameters(exclude_embeddings=True)
    is_tied = module.config.tie_word_embeddings
    return count if is_tied else count - module.get_output_embeddings().weight.numel()
