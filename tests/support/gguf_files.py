"""Writes models as GGUF files."""

import json

import gguf
from transformers import AutoModelForCausalLM, AutoTokenizer


def save_gguf(path, folder, splitting="gpt-2"):
    """Takes a Llama with a byte-level tokenizer. `splitting` is llama.cpp's name for its rule."""
    module, core = (
        AutoModelForCausalLM.from_pretrained(folder, dtype="float32"),
        AutoTokenizer.from_pretrained(folder),
    )
    config, writer = module.config, gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_rope_dimension_count(config.head_dim)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_vocab_size(config.vocab_size)
    rules = json.loads(core.backend_tokenizer.to_str())["model"]
    types = {n: 3 if one.special else 4 for n, one in core.added_tokens_decoder.items()}
    writer.add_tokenizer_model("gpt2")
    writer.add_token_list(core.convert_ids_to_tokens(list(range(len(core)))))
    writer.add_token_types([types.get(n, 1) for n in range(len(core))])
    writer.add_tokenizer_pre(splitting)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])
    writer.add_chat_template(core.chat_template)
    writer.add_add_bos_token(False)
    writer.add_token_merges([" ".join(pair) for pair in rules["merges"]])
    writer.add_bos_token_id(core.bos_token_id)
    writer.add_eos_token_id(core.eos_token_id)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, tensor in module.state_dict().items():
        if "q_proj" in name or "k_proj" in name:  # GGUF interleaves the halves of each head.
            halves = tensor.reshape(-1, 2, config.head_dim // 2, config.hidden_size)
            tensor = halves.swapaxes(1, 2).reshape(tensor.shape)
        writer.add_tensor(names.get_name(name, [".weight"]), tensor.numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
