"""What the engine can do with an architecture, read from its config.json."""

import re
from collections.abc import Collection
from typing import Any

from cotbench.core.thinking import MARKERS

# Those that decoder.py knows. Each is tested against a plain transformers loop.
PACKED_FAMILIES = frozenset(
    {"llama", "mistral", "qwen2", "qwen3", "gemma2", "gemma3_text", "phi3", "gpt2", "smollm3"}
)
_EXPERT_KEYS = ("num_experts", "num_local_experts", "n_routed_experts")


MISREAD_PADDING = ("mamba", "falcon_mamba", "xlstm")


def prints_today(chat_template: str) -> bool:
    """Unless it prefers a date that it is given."""
    given = re.search(r"date_string is (?:not )?defined", chat_template)
    return "strftime_now" in chat_template and not given


def thinking_markers(special_tokens: Collection[str]) -> set[str]:
    """Those of a tokenizer's special tokens that are part of its family's markers."""
    found = set()
    for each in MARKERS:
        if any(token and token in each.end and len(token) > 4 for token in special_tokens):
            found |= {t for t in special_tokens if t in each.opening or t in each.closing}
    return found


def why_plain(config: dict[str, Any], several_devices: bool, trusted: bool) -> str | None:
    """The reason that the fast path cannot serve a model exactly, if there is one."""
    if (family := config.get("model_type")) not in PACKED_FAMILIES:
        return f"the fast path does not cover {family} models"
    if positions_depend_on_batch(config):
        return "its rotary positions change with the length of the text"
    if trusted and "auto_map" in config:
        return "it brings code of its own"
    if several_devices:
        return "it is spread over several devices"
    return None


def positions_depend_on_batch(config: dict[str, Any]) -> bool:
    rope = str(config.get("rope_scaling") or config.get("rope_parameters"))
    return any(f"'{kind}'" in rope for kind in ("dynamic", "longrope", "su"))


def has_experts(config: dict[str, Any]) -> bool:
    return any(config.get(key) for key in _EXPERT_KEYS)


def layer_width(config: dict[str, Any]) -> int | None:
    declared = config.get("intermediate_size") or config.get("ffn_dim") or config.get("n_inner")
    return declared or 4 * config.get("n_embd", 0) or None
