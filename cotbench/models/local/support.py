"""What the engine can do with an architecture, read from its config.json."""

import re
from collections.abc import Collection
from typing import Any

from cotbench.core.thinking import MARKERS
from cotbench.models.local.families import FAMILIES

_EXPERT_KEYS = ("num_experts", "num_local_experts", "n_routed_experts")
_ATTENTION_LAYERS = {"attention", "full_attention", "sliding_attention"}
MISREAD_PADDING = ("mamba", "falcon_mamba", "xlstm")
# transformers can undo these quantisations as it loads.
WIDENED = ("mxfp4", "fp8", "mxfp8", "metal")


def prints_today(chat_template: str) -> bool:
    """Whether a chat template prints today's date, and does not prefer one that it is given."""
    takes_date = re.search(r"date_string is (?:not )?defined", chat_template)
    return "strftime_now" in chat_template and not takes_date


def thinking_markers(special_tokens: Collection[str]) -> set[str]:
    """The special tokens of a tokenizer that are part of its family's thinking markers."""
    marker_tokens = set()
    for markers in MARKERS:
        if any(token and token in markers.end and len(token) > 4 for token in special_tokens):
            marker_tokens |= {
                t for t in special_tokens if t in markers.opening or t in markers.closing
            }
    return marker_tokens


def tags(special_tokens: Collection[str], chat_template: str) -> set[str]:
    """The special tokens that come in pairs, as <answer> does, and that no chat template writes."""
    closing = {token for token in special_tokens if re.fullmatch(r"[<\[]\|?/\w{2,}\|?[>\]]", token)}
    pairs = ((token.replace("/", ""), token) for token in closing - {"[/INST]"})
    unused = (pair for pair in pairs if pair[0] not in chat_template or "answer" in pair[0].lower())
    return {token for pair in unused if pair[0] in special_tokens for token in pair}


def control_tokens(special_tokens: Collection[str], chat_template: str) -> set[str]:
    """The special tokens that are no text: a prompt cannot spell them, and a reply hides them."""
    return (
        set(special_tokens) - thinking_markers(special_tokens) - tags(special_tokens, chat_template)
    )


def may_think(chat_template: str, special_tokens: Collection[str]) -> bool:
    signs = ("enable_thinking", *(markers.end for markers in MARKERS))
    return any(sign in chat_template or sign in special_tokens for sign in signs)


def needs_hub_kernel(config: dict[str, Any], load: dict[str, Any]) -> str | None:
    """The model's quantisation, if transformers fetches code for it even without `use_kernels`."""
    settings = (config | load).get("quantization_config") or {}
    method = settings.get("quant_method") if isinstance(settings, dict) else None
    fetches = method in (*WIDENED, "eetq", "fbgemm_fp8", "nvfp4")
    return (
        method if fetches and not (load.get("use_kernels") or settings.get("dequantize")) else None
    )


def why_not_covered(config: dict[str, Any]) -> str | None:
    """Why `families.py` does not describe the model, or None if it does."""
    name = config.get("model_type")
    family = FAMILIES.get(name or "")
    # A model that wraps Granite decides for itself which multipliers apply.
    if family is None or (family.has_multipliers and "text_config" in config):
        return f"the fast path does not cover {name} models"
    unlisted = "mamba" if name == "granitemoehybrid" else "attention"
    if not _ATTENTION_LAYERS.issuperset(config.get("layer_types") or [unlisted]):
        return "it has recurrent layers"
    return None


def why_plain(
    config: dict[str, Any], several_devices: bool, trusted: bool, wrapped: bool
) -> str | None:
    """The reason that the fast path cannot serve a model exactly, if there is one."""
    if reason := why_not_covered(config):
        return reason
    if wrapped and has_experts(config):
        return "its experts may be quantised or have an adapter"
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


def experts_of_a_token(config: Any) -> int:
    """How many experts a token is routed to. It takes transformers' config, for its defaults."""
    return getattr(config, "num_experts_per_tok", None) or getattr(config, "top_k_experts", 0) or 1


def layer_width(config: dict[str, Any]) -> int | None:
    """The FFN width that a dense model's config declares."""
    family = FAMILIES.get(config.get("model_type", ""))
    keys = family.width_key if family else "intermediate_size", "ffn_dim", "n_inner"
    return next(filter(None, map(config.get, keys)), None) or 4 * config.get("n_embd", 0) or None
