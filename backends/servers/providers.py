"""The services that `--backend` knows by name, with their addresses and keys."""

import os
from dataclasses import dataclass
from typing import Any

from benczechmark.utils.errors import UserError


@dataclass(frozen=True)
class Provider:
    name: str
    address: str
    key_variable: str | None
    """`None` for a server that runs on the user's machine."""
    model_type: str = "local-chat-completions"

    def arguments(self, given: dict[str, Any]) -> dict[str, Any]:
        """Left to itself, lm-eval's model type would send OPENAI_API_KEY to any of them."""
        key = os.environ.get(self.key_variable or "", "").strip()
        if self.key_variable and not key and "header" not in given:
            raise UserError(f"{self.name} needs a key. Set {self.key_variable} in the environment.")
        header = {"Authorization": f"Bearer {key}"} if key else {"Accept": "application/json"}
        return {"base_url": self.address, "header": header, "provider": self.name} | given


PROVIDERS = {
    one.name: one
    for one in (
        Provider("openai", "https://api.openai.com/v1/chat/completions", "OPENAI_API_KEY"),
        Provider(
            "anthropic",
            "https://api.anthropic.com/v1/messages",
            "ANTHROPIC_API_KEY",
            "anthropic-chat-completions",
        ),
        Provider(
            "gemini",
            "https://generativelanguage.googleapis.com/v1beta/openai/chat/completions",
            "GEMINI_API_KEY",
        ),
        Provider(
            "openrouter", "https://openrouter.ai/api/v1/chat/completions", "OPENROUTER_API_KEY"
        ),
        Provider("ollama", "http://localhost:11434/v1/chat/completions", None),
        Provider("llama-server", "http://localhost:8080/v1/chat/completions", None),
    )
}
