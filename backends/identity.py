"""Tells models apart for the signature, without storing their arguments."""

import re
from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

from benczechmark.backends.fingerprint import fingerprint
from benczechmark.utils.checksums import digest
from benczechmark.utils.model_cache import cached_snapshot
from benczechmark.utils.secrets import is_secret_name, masked, redact

_SOURCES = ("pretrained", "model", "peft", "delta", "tokenizer", "lora_local_path")
# Arguments that change speed or access alone, or that the signature holds in another form.
_IGNORED = frozenset(
    """
    attn_implementation base_url batch_size ca_cert_path cache_dir config_source data_parallel_size
    device device_map distributed_executor_backend dtype enable_prefix_caching enforce_eager
    gpu_memory_utilization local_files_only logits_cache low_cpu_mem_usage max_batch_size
    max_cpu_memory max_length max_memory_per_gpu max_model_len max_num_batched_tokens max_num_seqs
    max_retries num_concurrent offload_folder parallelize pipeline_parallel_size revision
    softmax_dtype swap_space tensor_parallel_size timeout token_budget tokenizer_backend tp_plan
    block_size kv_cache_memory_bytes provider
    cache_tokens compile truncation trust_remote_code verify_certificate version
    """.split()  # noqa: SIM905
)


def describe_model(arguments: Mapping[str, Any]) -> dict[str, str]:
    """Revisions of the model's sources, and a checksum of each other argument that may matter."""
    facts, revision = {}, cache(partial(_revision, arguments))  # One folder may be named twice.
    for name, value in arguments.items():
        if name in _SOURCES and isinstance(value, str):
            facts[name] = revision(value)
        elif name not in _IGNORED and name not in _SOURCES and not is_secret_name(name):
            facts[name] = digest(repr(masked(value)))
    return facts


def _revision(arguments: Mapping[str, Any], source: str) -> str:
    path = Path(source).expanduser()
    if not path.exists():
        snapshot = cached_snapshot(source, arguments, arguments.get("cache_dir"))
        revision = snapshot.name if snapshot else arguments.get("revision") or "main"
        return f"{redact(source)}@{revision}"
    if hub := re.fullmatch(r".*/models--([^/]+)/snapshots/(\w+)", path.resolve().as_posix()):
        return f"{hub[1].replace('--', '/')}@{hub[2]}"
    if source == arguments.get("pretrained") and arguments.get("gguf_file"):
        path /= arguments["gguf_file"]  # It holds the whole model, whatever lies beside it.
    return f"files {fingerprint(path / (arguments.get('subfolder') or ''))}"
