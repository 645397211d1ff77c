"""Build tiny random models, and run the plain transformers loop that engines must agree with."""

import json
import re
from collections import Counter
from typing import NamedTuple

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

from cotbench.models.local import families

_COMMON = {
    "vocab_size": 258,
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 3,
    "num_attention_heads": 4,
    "max_position_embeddings": 1024,
    "initializer_range": 0.3,  # Large weights make the text depend on its context.
    "bos_token_id": 0,
    "eos_token_id": 1,
    "pad_token_id": 1,
}
_GROUPED = {"num_key_value_heads": 2}
_GEMMA = {"head_dim": 16, "sliding_window": 24, "query_pre_attn_scalar": 9, **_GROUPED}
_GRANITE = {
    "embedding_multiplier": 3.0,
    "residual_multiplier": 0.4,
    "attention_multiplier": 0.2,
    "logits_scaling": 2.0,
    **_GROUPED,
}
_ROUTED = {"num_local_experts": 5, "num_experts_per_tok": 2}
_GRANITE_4 = {
    "model_type": "granitemoehybrid",
    "layer_types": ["attention"] * 3,
    "shared_intermediate_size": 40,
    "mamba_n_heads": 4,
    "mamba_d_state": 4,
    "mamba_chunk_size": 16,
    **_GRANITE,
}
_QWEN_EXPERTS = {
    "num_experts": 5,
    "num_experts_per_tok": 2,
    "moe_intermediate_size": 16,
    **_GROUPED,
}
_YARN = {"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 256}
_BY_LAYER_INPUTS = {
    "vocab_size_per_layer_input": 258,
    "hidden_size_per_layer_input": 8,
    "layer_types": ["sliding_attention", "full_attention", "full_attention"],
    "num_kv_shared_layers": 1,
    "head_dim": 16,
    "sliding_window": 24,
    **_GROUPED,
}
FAMILIES = {
    "llama": _GROUPED,
    "mistral": {"sliding_window": 40, **_GROUPED},
    "qwen2": _GROUPED,
    "qwen3": {"head_dim": 16, **_GROUPED},
    "gemma2": {"attn_logit_softcapping": 2.0, "final_logit_softcapping": 5.0, **_GEMMA},
    "gemma3_text": {"layer_types": ["sliding_attention"] * 2 + ["full_attention"], **_GEMMA},
    "phi3": {"partial_rotary_factor": 0.5, "sliding_window": 40, **_GROUPED},
    "smollm3": {"no_rope_layer_interval": 2, **_GROUPED},
    "gpt2": {},
    "olmo2": _GROUPED,
    "olmo3": {
        "layer_types": ["sliding_attention"] * 2 + ["full_attention"],
        "sliding_window": 24,
        "rope_parameters": {
            "sliding_attention": {"rope_type": "default", "rope_theta": 1e4},
            "full_attention": {"rope_theta": 1e4, **_YARN},
        },
    },
    "granite": _GRANITE,
    "granitemoe": _GRANITE | _ROUTED,
    "granitemoeshared": {"shared_intermediate_size": 40, **_GRANITE, **_ROUTED},
    "granitemoehybrid": {"num_local_experts": 0, "position_embedding_type": "rope", **_GRANITE_4},
    "granite 4 with experts and no positions": _GRANITE_4 | _ROUTED,
    "qwen3_moe": {"norm_topk_prob": True, **_QWEN_EXPERTS},
    "qwen3 with a dense layer": {
        "model_type": "qwen3_moe",
        "mlp_only_layers": [1],
        **_QWEN_EXPERTS,
    },
    # The families below take the plain path.
    "granite 4-h": _GRANITE_4 | _ROUTED | {"layer_types": ["mamba", "attention", "mamba"]},
    "gemma3n_text": {"laurel_rank": 4, "intermediate_size": [48, 32, 48], **_BY_LAYER_INPUTS},
    "gemma4_text": {
        "use_double_wide_mlp": True,
        "global_head_dim": 16,
        "enable_moe_block": True,
        "num_experts": 5,
        "top_k_experts": 2,
        "moe_intermediate_size": 16,
        **_BY_LAYER_INPUTS,
    },
    "gpt_neox": {},
    "opt": {"ffn_dim": 48, "word_embed_proj_dim": 32, "init_std": 0.3},
    "mixtral": {"num_local_experts": 3, **_GROUPED},
}
CHAT_TEMPLATE = (
    "{{ bos_token }}{% for m in messages %}[{{ m.role }}]{{ m.content }}{% endfor %}[assistant]"
)


def save_tiny_model(folder, family="llama", seed=0, dtype=torch.bfloat16, **changes):
    torch.manual_seed(seed)
    settings = _COMMON | {"tie_word_embeddings": False} | FAMILIES[family] | changes
    config = transformers.AutoConfig.for_model(settings.pop("model_type", family), **settings)
    model = transformers.AutoModelForCausalLM.from_config(config)
    # Norms and biases start out all alike, which would hide a mix-up.
    if config.model_type in families.FAMILIES:
        for parameter in model.parameters():
            parameter.data += (
                0.1 * torch.randn_like(parameter) * (parameter.dim() == 1 and family != "llama")
            )
    # Most checkpoints are published in bfloat16, and GPT-2 in float32.
    if config.model_type != "gpt2":
        model.to(dtype)
    model.generation_config.repetition_penalty = 1.5  # Greedy decoding must ignore this.
    model.save_pretrained(folder)
    _byte_tokenizer().save_pretrained(folder)
    return folder


def _byte_tokenizer():
    symbols = ["<s>", "</s>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    tokenizer = Tokenizer(models.BPE({symbol: i for i, symbol in enumerate(symbols)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 0)])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, bos_token="<s>", eos_token="</s>", chat_template=CHAT_TEMPLATE
    )


class Plain(NamedTuple):
    text: str
    logprobs: np.ndarray
    entropies: np.ndarray
    active_neurons: np.ndarray


def plain_model(location):
    eager = {"attn_implementation": "eager", "experts_implementation": "eager"}
    return transformers.AutoModelForCausalLM.from_pretrained(
        location, dtype=torch.float32, **eager
    ).eval()


def ffn_activations(model):
    """Yield the layer, name and module of every feed-forward activation."""
    ends = ("mlp.act_fn", "mlp.act", ".activation_fn", "experts.act_fn", "shared_mlp.activation")
    for name, module in model.named_modules():
        if name.endswith(ends):
            yield int(re.search(r"\d+", name)[0]), name, module


def plain_loop(location, prompts, max_tokens, stop=()):
    """Complete one prompt at a time with eager attention, using none of cotbench's code."""
    tokenizer, model = transformers.AutoTokenizer.from_pretrained(location), plain_model(location)
    counts = Counter()
    for layer, _, module in ffn_activations(model):
        module.register_forward_hook(
            lambda _, __, out, layer=layer: counts.update({layer: int((out > 0).sum())})
        )

    @torch.no_grad()
    def complete(prompt):
        *before, last = tokenizer.encode(prompt)
        # A counted pass has one token, so every expert's row is that token's.
        cache = model(torch.tensor([before]), use_cache=True).cache if before else None
        fed, chosen, rows, text = [last], [], [], ""
        while len(chosen) < max_tokens and not any(stop_text in text for stop_text in stop):
            counts.clear()
            output = model(torch.tensor([fed]), cache=cache, use_cache=True)
            logprobs = output.logits[0, -1].log_softmax(0)
            fed, cache = [int(logprobs.argmax())], output.cache
            if fed[0] == tokenizer.eos_token_id:
                break
            chosen += fed
            rows.append((logprobs.max(), -(logprobs.exp() * logprobs).sum(), list(counts.values())))
            text = tokenizer.decode(chosen, skip_special_tokens=True)
        for stop_text in stop:
            text = text.split(stop_text)[0]
        return Plain(text, *(np.array([row[i] for row in rows]) for i in range(3)))

    return list(map(complete, prompts))


def assert_same(completions, expected, neuron_slack=0):
    assert [completion.text for completion in completions] == [plain.text for plain in expected]
    for ours, plain in zip(completions, expected, strict=True):
        count = len(ours.tokens)
        assert "".join(ours.tokens) == ours.text
        assert count == len(ours.logprobs) <= len(plain.logprobs)
        np.testing.assert_allclose(ours.logprobs, plain.logprobs[:count], atol=1e-3)
        np.testing.assert_allclose(ours.entropies, plain.entropies[:count], atol=1e-3)
        if count and plain.active_neurons.size:
            differences = np.abs(ours.active_neurons - plain.active_neurons[:count])
            assert differences.max() <= neuron_slack
            assert differences.mean() < 0.01


def give_thinking(folder, template, markers):
    """The markers become special tokens, in place of bytes that no test uses."""
    path = folder / "tokenizer.json"
    saved = json.loads(path.read_text())
    vocabulary = saved["model"]["vocab"]
    for marker, unused in zip(markers, "ûüýþÿúù", strict=False):
        vocabulary[marker] = vocabulary.pop(unused)
        saved["added_tokens"].append(
            saved["added_tokens"][0] | {"id": vocabulary[marker], "content": marker}
        )
    path.write_text(json.dumps(saved))
    (folder / "chat_template.jinja").write_text(template)
    return folder
