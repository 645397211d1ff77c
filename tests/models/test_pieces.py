"""Looking a token's text up gives what decoding the whole reply gives, with any kind of tokenizer."""

import pytest
import transformers
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

from cotbench.core.request import Request
from tests.support.engines import backend_for
from tests.support.tiny import save_tiny_model

TEXT = "so a well , it isn't 12 . 5 : the answer is no !"
REPLY = " so it isn't 12 . 5 , well : the answer is no !"


def like_sentencepiece():
    pieces = ["<unk>", "▁", *(f"<0x{n:02X}>" for n in range(256)), *"aso", "▁a", "▁s", "▁so"]
    vocabulary = {piece: n for n, piece in enumerate(pieces)}
    merges = [("▁", "a"), ("▁", "s"), ("▁s", "o")]
    tokenizer = Tokenizer(models.BPE(vocabulary, merges, byte_fallback=True))
    tokenizer.normalizer = normalizers.Sequence(
        [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
    )
    steps = (
        decoders.Replace("▁", " "),
        decoders.ByteFallback(),
        decoders.Fuse(),
        decoders.Strip(" ", 1),
    )
    tokenizer.decoder = decoders.Sequence(list(steps))
    return tokenizer


def trained(model, trainer, decoder):
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.WhitespaceSplit(), decoder
    tokenizer.train_from_iterator([TEXT], trainer)
    return tokenizer


def with_ends_of_words():
    trainer = trainers.BpeTrainer(vocab_size=40, end_of_word_suffix="</w>", show_progress=False)
    return trained(models.BPE(end_of_word_suffix="</w>"), trainer, decoders.BPEDecoder())


def with_no_unknown_token():
    return trained(models.WordLevel(), trainers.WordLevelTrainer(show_progress=False), None)


@pytest.mark.parametrize(
    ("make", "reply"),
    [
        (like_sentencepiece, f"{REPLY}\n\nso  Zürich 中文 a 🙂 so"),
        (with_ends_of_words, REPLY),
        (with_no_unknown_token, REPLY),
    ],
)
def test_a_forced_reply_is_spelt_as_it_was_given(tmp_path, make, reply):
    save_tiny_model(tmp_path, vocab_size=264, eos_token_id=None)
    transformers.PreTrainedTokenizerFast(tokenizer_object=make()).save_pretrained(tmp_path)
    (generation,) = backend_for(tmp_path).load().drive([Request("so a", 1, forced=reply)])
    assert "".join(generation._pieces) == reply
