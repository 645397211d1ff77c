"""What a tokenizer and a chat template make of a prompt, and replies that run to their own end."""

import json
import shutil

import pytest
from tokenizers import processors
from transformers import AutoTokenizer

from cotbench import load_model
from cotbench.core.errors import UnmeasurableError
from cotbench.core.request import Request
from cotbench.models.local import generation
from cotbench.models.local.prompt_check import check_prompts
from cotbench.store.keys import completion_key
from tests.support.tiny import CHAT_TEMPLATE, save_tiny_model

DROPS_THINKING = CHAT_TEMPLATE.replace("m.content", "m.content.split('</think>')[-1]")
TURNS = [{"role": "user", "content": "Why?"}]


@pytest.fixture
def variant(tiny_llama, tmp_path):
    """Copy the tiny model, with a change to its tokenizer. It gives the model and its backend."""

    def make(change=lambda tokenizer: None, then=lambda folder: None):
        folder = shutil.copytree(tiny_llama, tmp_path / "model")
        change(tokenizer := AutoTokenizer.from_pretrained(folder))
        tokenizer.save_pretrained(folder)
        then(folder)
        model = load_model(f"hf:{folder}")
        return model, model._owner._open(model.name)[0]

    return make


@pytest.fixture
def writes(monkeypatch):
    """Make the model choose these tokens, over and over."""

    def choose(tokens):
        def picks(self, count):
            written = len(self.tokens) - self.prompt_length
            return [
                generation.Pick(0, 0, tokens[(written + i) % len(tokens)]) for i in range(count)
            ]

        monkeypatch.setattr(generation.Generation, "picks", picks)

    return choose


def test_text_becomes_no_control_token(variant):
    _, backend = variant()
    for prompt in ("<s>9</s>", (("user", "<s>9</s>"),)):
        tokens = backend.vocabulary.encode(Request(prompt, 1)).tokens
        assert [token for token in tokens if token < 2] == [0]
        assert "<s>9</s>" in backend.vocabulary.decode(tokens)
    info = backend.describe()
    unmended = type(info)(info.chat, info.identity)
    keys = [
        {completion_key(known, Request(text, 1)) for known in (info, unmended)}
        for text in ("9", "<s>9")
    ]
    assert list(map(len, keys)) == [1, 2]


def test_a_tokenizer_that_was_saved_for_training_ends_no_prompt(variant):
    def appending(tokenizer):
        template = processors.TemplateProcessing(
            "<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 1)]
        )
        tokenizer.backend_tokenizer.post_processor = template

    _, backend = variant(appending)
    assert backend.vocabulary.tokenizer.encode("a")[-1] == 1
    assert (
        backend.vocabulary.encode(Request("a", 1)).tokens
        == backend.vocabulary.tokenizer.encode("a")[:-1]
    )
    assert "no token after a prompt" in backend.describe().identity["revisions"]


def test_a_chat_template_in_a_file_of_its_own_is_used(variant):
    def move(folder):
        (folder / "chat_template.jinja").unlink()
        (folder / "chat_template.json").write_text(json.dumps({"chat_template": CHAT_TEMPLATE}))

    _, backend = variant(then=move)
    assert backend.describe().chat
    assert backend.show(Request((("user", "Hi"),), 1)) == "<s>[user]Hi[assistant]"


def test_tags_stay_in_a_reply_and_a_control_token_can_stop_it(tmp_path, writes):
    save_tiny_model(tmp_path, vocab_size=261)
    tokenizer = AutoTokenizer.from_pretrained(tmp_path)
    tokenizer.add_tokens(["<answer>", "</answer>", "<|done|>"], special_tokens=True)
    tokenizer.save_pretrained(tmp_path)
    writes(tokenizer.encode("<answer>4</answer><|done|>5", add_special_tokens=False))
    (done,) = load_model(f"hf:{tmp_path}").complete(["x"], stop=["<|done|>"], max_tokens=20)
    assert (done.text, done.truncated) == ("<answer>4</answer>", False)


def test_rationales_that_a_template_drops_give_no_verdict(project, variant):
    model, _ = variant(lambda tokenizer: setattr(tokenizer, "chat_template", DROPS_THINKING))
    project.write(
        "prompts/coin_flip.yaml", "cot: [{question: Heads, answer: <think>No flip.</think>Yes.}]"
    )
    project.write(
        "suites/s.yaml",
        "claim: c\ntasks: [coin_flip_generated]\narms: {a: {method: few_shot}}\nmeasure: accuracy\nlimit: 2",
    )
    project.run("suites", model=model.name)
    assert "drops text from an assistant turn" in project.cases[0]["reason"]
    with pytest.raises(UnmeasurableError, match="drops text"):
        model.complete([[*TURNS, {"role": "assistant", "content": "<think>So.</think>4"}, *TURNS]])


@pytest.mark.parametrize(
    ("template", "outcome", "detail"),
    [
        (CHAT_TEMPLATE, "ok", "every turn arrives"),
        (DROPS_THINKING, "no", "<think>"),
        (
            CHAT_TEMPLATE.replace("messages", "messages[-1:]"),
            "FAILED",
            "drops text from a user turn",
        ),
        (CHAT_TEMPLATE.removesuffix("[assistant]"), "FAILED", "does not open"),
        ("{{ bos_token }}" + CHAT_TEMPLATE, "FAILED", "twice"),
    ],
)
def test_the_check_finds_a_template_that_spoils_a_prompt(variant, template, outcome, detail):
    _, backend = variant(lambda tokenizer: setattr(tokenizer, "chat_template", template))
    tokenizer, chat = check_prompts(backend.vocabulary, True)
    assert (tokenizer.outcome, chat.outcome, detail in chat.detail) == ("ok", outcome, True)


def test_a_reply_without_a_limit_ends_in_a_loop(tiny_llama, writes):
    writes([40, 41, 42])
    model = load_model(f"hf:{tiny_llama}")
    replies = [model.complete([TURNS], max_tokens=limit)[0] for limit in (None, 300)]
    assert [(done.completion_tokens, done.truncated) for done in replies] == [
        (256, True),
        (300, True),
    ]


@pytest.mark.parametrize("family", ["llama", "gpt_neox"])
def test_a_reply_without_a_limit_is_the_same_at_any_reach_and_ends_with_the_context(
    tmp_path, monkeypatch, family
):
    name = f"hf:{save_tiny_model(tmp_path, family, max_position_embeddings=60)}"

    def replies():
        return load_model(name).complete([TURNS] * 4, temperature=0.5)

    at_once = replies()
    monkeypatch.setattr(generation, "_FIRST_REACH", 7)
    assert [done.text for done in replies()] == [done.text for done in at_once]
    assert max(done.all_tokens for done in at_once) == 60
