"""The helper models that methods and measures use: a sentence embedder, and spaCy's entities."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cotbench.core.errors import CotbenchError, UnmeasurableError
from cotbench.core.hashing import digest
from cotbench.core.import_lock import LOADING
from cotbench.models.checkpoint import Checkpoint, find_checkpoint, is_cached
from cotbench.models.cores import share_the_cores
from cotbench.store.database import Store

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
EMBEDDING_WIDTH = 384
_EMBEDDER_TOKENS = 256  # It was trained with this many.
_EMBEDDER_BATCH = 64
_PIPELINE = "en_core_web_sm"
_NAME_LABELS = frozenset(
    {"PERSON", "NORP", "ORG", "GPE", "LOC", "FAC", "EVENT", "WORK_OF_ART", "DATE", "TIME"}
)


_spacy_version = cache(lambda: version("spacy"))


class LanguageTools:
    """Embeds texts and finds the names in them.

    Results are kept in the store, so that a repeated run loads neither model.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._locks = {"embeddings": threading.Lock(), "names": threading.Lock()}
        self._last: tuple[list[str], NDArray[np.float64]] = [], np.empty(0)

    def embed(self, texts: Sequence[str]) -> NDArray[np.float64]:
        """Unit vectors, one row for each text."""
        if (last := self._last)[0] != list(texts):  # Each draw of a case asks for the same texts.
            compute = partial(self._embed_in_thread, texts, self._embedder.folder)
            self._last = last = list(texts), np.array(self._remembered(self._key(texts), compute))
        return last[1].copy()

    def has_embedded(self, texts: Sequence[str]) -> bool:
        """Whether `embed` would load nothing."""
        if self._last[0] == list(texts):
            return True
        return is_cached(EMBEDDER) and self._store.get_memo(digest(self._key(texts))) is not None

    def _key(self, texts: Sequence[str]) -> tuple[Any, ...]:
        return "embeddings", self._embedder.fingerprint(self._store), list(texts)

    def names(self, text: str) -> list[str]:
        """The people, places and times that a text names."""
        return self._remembered(
            ("names", _spacy_version(), text),
            lambda: [
                name.text for name in self._pipeline(text).ents if name.label_ in _NAME_LABELS
            ],
        )

    def _remembered(self, key: tuple[Any, ...], compute: Callable[[], Any]) -> Any:
        with self._locks[key[0]]:
            if (value := self._store.get_memo(digest(key))) is None:
                value = compute()
                self._store.put_memo(digest(key), value)
            return value

    @property
    def _embedder(self) -> Checkpoint:
        with self._locks["embeddings"]:
            checkpoint = self._checkpoint
        if isinstance(checkpoint, str):
            raise UnmeasurableError(checkpoint)
        return checkpoint

    @cached_property
    def _checkpoint(self) -> Checkpoint | str:
        """The embedder's checkpoint, or an error message.

        Failures are cached, so an unreachable hub is tried once.
        """
        try:
            return find_checkpoint(EMBEDDER)
        except CotbenchError:
            return (
                f"comparing questions needs {EMBEDDER}, which could not be downloaded from the hub"
            )

    def _embed_in_thread(self, texts: Sequence[str], folder: Path) -> list[list[float]]:
        # A thread that has run torch keeps its OpenMP workers for life. With more workers than
        # cores, OpenMP stops spinning between operations, which slows the engine.
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(self._embed, texts, folder).result()

    def _embed(self, texts: Sequence[str], folder: Path) -> list[list[float]]:
        with LOADING:
            share_the_cores()
            import torch
            from transformers import AutoModel, AutoTokenizer
            from transformers.utils import logging

            logging.disable_progress_bar()
            tokenizer = AutoTokenizer.from_pretrained(folder)
            model = AutoModel.from_pretrained(folder, dtype=torch.float32, use_kernels=False)
        vectors = []
        for start in range(0, len(texts), _EMBEDDER_BATCH):
            batch = tokenizer(
                list(texts[start : start + _EMBEDDER_BATCH]),
                padding=True,
                truncation=True,
                max_length=_EMBEDDER_TOKENS,
                return_tensors="pt",
            )
            with torch.inference_mode():
                states = model(**batch).last_hidden_state * batch["attention_mask"][..., None]
            vectors.append(torch.nn.functional.normalize(states.sum(1)))
        return torch.cat(vectors).double().round(decimals=5).tolist()

    @cached_property
    def _pipeline(self) -> Any:
        with LOADING:
            share_the_cores()  # spaCy imports torch
            import spacy

        try:
            return spacy.load(_PIPELINE, enable=["ner"])
        except OSError:
            raise UnmeasurableError(
                f"names and places need spaCy's {_PIPELINE}: python -m spacy download {_PIPELINE}"
            ) from None
