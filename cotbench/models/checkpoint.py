"""Finding a model's files, and what they tell without loading it."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from cotbench.core.errors import CotbenchError
from cotbench.core.hashing import digest
from cotbench.files.text import MEBIBYTE, checksum, read_text
from cotbench.store.database import Store

_NEEDED = ["*.json", "*.safetensors", "*.txt", "*.model", "*.jinja", "*.py"]
_TOKENIZERS = ("tokenizer.json", "tokenizer.model", "vocab.json")
_SIXTEEN_BITS = {"BF16": "bfloat16", "F16": "float16"}
_ADAPTER = "adapter_config.json"


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    name: str
    revision: str | None  # None for a folder of the user's
    adapter: Path | None = None  # This is a LoRA adapter's folder. `folder` is then its base's.
    # This counts the parameters of a model that has a shape and no weights.
    random_parameters: int = 0

    @property
    def tokenizer_folder(self) -> Path:
        has_tokenizer = self.adapter and any(
            (self.adapter / name).is_file() for name in _TOKENIZERS
        )
        return self.adapter if has_tokenizer and self.adapter else self.folder

    @cached_property
    def special_tokens(self) -> list[str]:
        tokenizer_files = replace(self, folder=self.tokenizer_folder)
        added = (
            tokenizer_files.read_json("tokenizer_config.json")
            .get("added_tokens_decoder", {})
            .values()
        )
        listed = added or tokenizer_files.read_json("tokenizer.json").get("added_tokens", [])
        return [token["content"] for token in listed if token.get("special")]

    def read_json(self, name: str) -> dict[str, Any]:
        path = self.folder / name
        try:
            settings = json.loads(read_text(path, 64 * MEBIBYTE)) if path.is_file() else {}
        except json.JSONDecodeError as error:
            raise CotbenchError(f"{path}: not valid JSON: {error}") from None
        if not isinstance(settings, dict):
            raise CotbenchError(f"{path}: not a JSON object of settings.")
        return settings

    @cached_property
    def config(self) -> dict[str, Any]:
        config = self.read_json("config.json")
        return config | config.get("text_config", {})

    @cached_property
    def chat_template(self) -> str:
        """The chat template's source, which is empty where there is none."""
        tokenizer_files = replace(self, folder=self.tokenizer_folder)
        if (path := tokenizer_files.folder / "chat_template.jinja").is_file():
            return read_text(path, MEBIBYTE)
        holders = map(tokenizer_files.read_json, ("tokenizer_config.json", "chat_template.json"))
        return str(next(filter(None, (holder.get("chat_template") for holder in holders)), ""))

    @property
    def appends_tokens(self) -> bool:
        """Whether the tokenizer was saved to put a token after every text, as training wants it."""
        tokenizer_files = replace(self, folder=self.tokenizer_folder)
        last = tokenizer_files.read_json("tokenizer.json").get("post_processor") or {}
        templates = filter(None, (step.get("single") for step in last.get("processors", [last])))
        asked = tokenizer_files.read_json("tokenizer_config.json").get("add_eos_token")
        return bool(asked) or any("SpecialToken" in template[-1] for template in templates)

    @cached_property
    def _counts_by_type(self) -> Counter[str]:
        counts = Counter[str]()
        for path in self.folder.glob("*.safetensors"):
            try:
                with safe_open(path, "numpy") as weights:
                    for tensor in map(weights.get_slice, weights.keys()):
                        counts[tensor.get_dtype()] += prod(tensor.get_shape())
            except SafetensorError as error:
                raise CotbenchError(f"{path} is damaged ({error}). Fetch it again.") from None
        return counts

    @property
    def dtype(self) -> str:
        """The narrowest type that holds all the weights. Before they arrive, the config says."""
        saved_as = self.config.get("dtype") or self.config.get("torch_dtype")
        kinds = {_SIXTEEN_BITS.get(kind, kind) for kind in self._counts_by_type} or {str(saved_as)}
        return next((kind for kind in _SIXTEEN_BITS.values() if kinds == {kind}), "float32")

    @cached_property
    def parameters(self) -> int:
        """The number of parameters.

        Before the weights have arrived, it comes from their index, and is 0 if there is none.
        """
        listed = self.read_json("model.safetensors.index.json").get("metadata", {})
        total = self.random_parameters + self._counts_by_type.total()
        return total or listed.get("total_size", 0) // (4 if self.dtype == "float32" else 2)

    def fingerprint(self, store: Store) -> str:
        """The hub revision, or a digest of the folder's contents."""
        if self.adapter:
            parts = [replace(self, adapter=None), Checkpoint(self.adapter, self.name, None)]
            return digest([part.fingerprint(store) for part in parts])[:40]
        if self.revision:
            return self.revision
        paths = sorted(path for pattern in _NEEDED for path in self.folder.glob(pattern))
        return digest([(path.name, _file_digest(path, store)) for path in paths])[:40]


def _file_digest(path: Path, store: Store) -> str:
    # Weights are large, so a file is read again only once it has been written to.
    status = path.stat()
    key = digest(
        "file", str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns
    )
    if (known := store.get_memo(key)) is None:
        store.put_memo(key, known := checksum(path))
    return str(known)


def find_checkpoint(
    location: str,
    revision: str | None = None,
    check: Callable[[Checkpoint], object] | None = None,
    weights: bool = True,
) -> Checkpoint:
    """Find a folder or a hub model, which is downloaded unless it is whole in the cache.

    `check` sees the small files, and can refuse a model before its weights are downloaded. Without
    `weights`, only the small files are downloaded.
    """
    folder = Path(location).expanduser()
    if (folder / _ADAPTER).is_file():
        base, base_revision = _base_of(folder)
        base_checkpoint = find_checkpoint(base, revision or base_revision, check, weights)
        return replace(base_checkpoint, name=folder.resolve().name, adapter=folder)
    if folder.is_dir():
        checkpoint = Checkpoint(folder, folder.resolve().name, None)
    elif location.startswith((".", "~")) or folder.is_absolute():
        raise CotbenchError(f"hf:{location}: there is no such folder.")
    elif cached := _cached(location, _commit(location, revision)):
        checkpoint = cached
    else:
        # The small files come first: weights in the cache then mean that nothing is missing.
        small = _download(location, revision, [n for n in _NEEDED if n != "*.safetensors"])
        if not weights:
            return small
        if check:
            check(small)
        checkpoint = _download(location, revision, _NEEDED)
    if missing := _missing_from(checkpoint):
        raise CotbenchError(
            f"hf:{location} lacks {' and '.join(missing)}. "
            "Save the model and its tokenizer with save_pretrained."
        )
    return checkpoint


def _base_of(adapter: Path) -> tuple[str, str | None]:
    config = Checkpoint(adapter, adapter.name, None).read_json(_ADAPTER)
    base, where = config.get("base_model_name_or_path"), adapter / _ADAPTER
    if config.get("peft_type") != "LORA":
        raise CotbenchError(f"{where}: only LoRA adapters run. Merge this one into its base.")
    if not (adapter / "adapter_model.safetensors").is_file():
        raise CotbenchError(
            f"{adapter} lacks adapter_model.safetensors. Save it with save_pretrained."
        )
    if not base:
        raise CotbenchError(f"{where}: set base_model_name_or_path to the base's hub id or folder.")
    folder = next(
        (f for f in (Path(base), adapter / base, adapter.parent / base) if f.is_dir()), None
    )
    if folder and (folder / _ADAPTER).is_file():
        raise CotbenchError(f"{where}: its base is an adapter too. Merge that one first.")
    return str(folder or base), config.get("revision")


def _missing_from(checkpoint: Checkpoint) -> list[str]:
    shards = checkpoint.read_json("model.safetensors.index.json").get("weight_map", {})
    present = {path.name for path in checkpoint.folder.iterdir()}
    required = {
        "config.json": "config.json" in present,
        "a tokenizer": not present.isdisjoint(_TOKENIZERS),
        "safetensors weights": present.issuperset(shards.values() or ["model.safetensors"]),
    }
    return [name for name, is_there in required.items() if not is_there]


def _commit(repository: str, revision: str | None) -> str | None:
    """Return the commit that a revision stands for on the hub, or in the cache if that is silent."""
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repository, "config.json", revision=revision)).parent.name
    except Exception:
        return revision  # If the model is not in the cache either, the download says why.


def is_cached(repository: str) -> bool:
    return _cached(repository, None) is not None


def _cached(repository: str, revision: str | None) -> Checkpoint | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(repository, "config.json", revision=revision)
    except ValueError as error:
        raise CotbenchError(f"hf:{repository} is neither a folder nor a hub id: {error}") from None
    if not isinstance(config, str):
        return None
    checkpoint = Checkpoint(Path(config).parent, repository, Path(config).parent.name)
    return None if _missing_from(checkpoint) else checkpoint


def _download(repository: str, revision: str | None, patterns: list[str]) -> Checkpoint:
    from huggingface_hub import errors, hf_hub_download, model_info
    from huggingface_hub.utils import filter_repo_objects

    # Files are fetched by name, as transformers does, because snapshot_download needs a tree
    # listing that mirrors can lack.
    try:
        folder = Path(hf_hub_download(repository, "config.json", revision=revision)).parent
        names = [
            file.rfilename for file in model_info(repository, revision=folder.name).siblings or []
        ]
        for name in filter_repo_objects(
            names, allow_patterns=patterns, ignore_patterns=["*/*", "consolidated*"]
        ):
            hf_hub_download(repository, name, revision=folder.name)
    except errors.GatedRepoError:
        raise CotbenchError(
            f"{repository} is gated. Accept its licence at https://huggingface.co/{repository}, "
            "then run `hf auth login` or set HF_TOKEN."
        ) from None
    except Exception as error:
        if "No space left" in str(error) or "quota exceeded" in str(error):
            raise CotbenchError(
                f"cannot download {repository}: the disk is full. Free some room, or set HF_HOME."
            ) from None
        raise CotbenchError(
            f"cannot download {repository} ({type(error).__name__}). Check the name and your "
            f"connection. If it is gated or private, get access at https://huggingface.co/"
            f"{repository} and set HF_TOKEN. A copy on disk runs as hf:FOLDER."
        ) from None
    return Checkpoint(folder, repository, folder.name)
