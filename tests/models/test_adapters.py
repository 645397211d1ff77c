import json

import pytest
import torch
import transformers

from cotbench import CotbenchError, load_model
from tests.support.tiny import assert_same, plain_loop, plain_model, save_tiny_model

PROMPTS = ["Q: one\nA:", "Two and two"]


def save_adapter(base, folder, seed=0):
    from peft import LoraConfig, get_peft_model

    torch.manual_seed(seed)
    config = LoraConfig(r=2, target_modules=["q_proj", "up_proj"], init_lora_weights=False)
    adapted = get_peft_model(plain_model(base), config)
    adapted.save_pretrained(folder)
    return adapted


def test_an_adapter_decodes_as_peft_does(tiny_llama, tmp_path):
    save_adapter(tiny_llama, tmp_path / "lora").merge_and_unload().save_pretrained(
        tmp_path / "whole"
    )
    transformers.AutoTokenizer.from_pretrained(tiny_llama).save_pretrained(tmp_path / "whole")
    expected = plain_loop(tmp_path / "whole", PROMPTS, 8)
    assert_same(load_model(f"hf:{tmp_path / 'lora'}").complete(PROMPTS, max_tokens=8), expected)
    assert [plain.text for plain in expected] != [
        plain.text for plain in plain_loop(tiny_llama, PROMPTS, 8)
    ]
    half = load_model(f"hf:{tmp_path / 'lora'}", dtype="bfloat16").complete(PROMPTS, max_tokens=1)
    assert half[0].entropies[0] == pytest.approx(expected[0].entropies[0], abs=0.1)


def test_its_identity_covers_the_base_and_the_adapter(tmp_path):
    def identity():
        model = load_model(f"hf:{tmp_path / 'lora'}")
        return model._owner.describe(model.name).identity["weights"]

    save_adapter(save_tiny_model(tmp_path / "base"), tmp_path / "lora")
    first = identity()
    save_adapter(tmp_path / "base", tmp_path / "lora", seed=1)
    second = identity()
    save_tiny_model(tmp_path / "base", seed=1)
    assert len({first, second, identity()}) == 3


def test_an_adapter_of_another_base_is_refused(tiny_llama, tmp_path):
    save_adapter(save_tiny_model(tmp_path / "base", num_hidden_layers=2), tmp_path / "lora")
    path = tmp_path / "lora/adapter_config.json"
    path.write_text(
        json.dumps(json.loads(path.read_text()) | {"base_model_name_or_path": str(tiny_llama)})
    )
    with pytest.raises(CotbenchError, match="does not fit its base"):
        load_model(f"hf:{tmp_path / 'lora'}").complete(PROMPTS)
