"""A checkpoint of which only the shape is known."""

import shutil
from dataclasses import replace
from pathlib import Path

from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

from cotbench.core.errors import CotbenchError
from cotbench.models.checkpoint import Checkpoint, find_checkpoint
from cotbench.models.local.weights import empty_model
from cotbench.models.registry import ModelSpec

_SHAPES = Path(__file__).with_name("shapes")
_SHIPPED = {
    "meta-llama/Llama-3.1-8B": "Llama-3.1-8B.json",
    "meta-llama/Llama-3.1-8B-Instruct": "Llama-3.1-8B.json",
    "google/gemma-2-9b": "gemma-2-9b.json",
    "google/gemma-2-9b-it": "gemma-2-9b.json",
}


def random_checkpoint(spec: ModelSpec, folder: Path) -> Checkpoint:
    """Make a checkpoint in `folder` with only the model's shape and a tokenizer of bytes.

    The weights are drawn at random when it is loaded.
    """
    shape, name = _shape_of(spec)
    shutil.copyfile(shape, folder / "config.json")
    # The original is read too, so that an error names that file.
    Checkpoint(shape.parent, name, None).read_json(shape.name)
    checkpoint = Checkpoint(folder, name, None)
    model = empty_model(spec, checkpoint)
    _byte_tokenizer(model.config.get_text_config().vocab_size).save_pretrained(folder)
    return replace(checkpoint, random_parameters=sum(p.numel() for p in model.parameters()))


def _shape_of(spec: ModelSpec) -> tuple[Path, str]:
    if shipped := _SHIPPED.get(spec.location):
        return _SHAPES / shipped, spec.location
    if (folder := Path(spec.location).expanduser()).is_dir():
        if not (folder / "config.json").is_file():
            raise CotbenchError(f"hf:{spec.location} lacks config.json, which gives its shape.")
        return folder / "config.json", folder.resolve().name
    checkpoint = find_checkpoint(spec.location, spec.revision, weights=False)
    return checkpoint.folder / "config.json", checkpoint.name


def _byte_tokenizer(size: int) -> PreTrainedTokenizerFast:
    symbols = sorted(pre_tokenizers.ByteLevel.alphabet())
    if size < len(symbols):
        raise CotbenchError(f"random weights need a vocab_size of {len(symbols)} or more.")
    symbols += [f"w{n}" for n in range(len(symbols), size)]
    tokenizer = Tokenizer(models.BPE({symbol: n for n, symbol in enumerate(symbols)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer)
