"""A Hugging Face model as a backend. The weights load when the first request misses the store."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from cotbench.core.errors import CotbenchError
from cotbench.core.hashing import digest
from cotbench.core.import_lock import LOADING
from cotbench.core.model import ModelInfo, Signal
from cotbench.core.request import Request
from cotbench.models.backend import Job
from cotbench.models.checkpoint import find_checkpoint
from cotbench.models.local import support
from cotbench.models.local.placement import ALL_GPUS, is_out_of_memory, place
from cotbench.models.local.runner import Loaded, Runner
from cotbench.models.registry import ModelSpec
from cotbench.store.database import Store

if TYPE_CHECKING:
    from cotbench.models.local.vocabulary import Vocabulary


class LocalBackend:
    def __init__(self, spec: ModelSpec, store: Store, runner: Runner) -> None:
        self._spec = spec
        self._runner = runner
        self._checkpoint = find_checkpoint(spec.location, spec.revision, partial(place, spec))
        self._placement = place(spec, self._checkpoint)
        self._fingerprint = self._checkpoint.fingerprint(store)
        spread = self._placement.device == ALL_GPUS or "device_map" in spec.load
        self._why_plain = support.why_plain(self._checkpoint.config, spread)

    def describe(self) -> ModelInfo:
        checkpoint, spec, config = self._checkpoint, self._spec, self._checkpoint.config
        lacks: dict[Signal, str] = {}
        if support.has_experts(config):
            lacks["neuron counts"] = "its FFN is a mixture of experts"
        return ModelInfo(
            chat=checkpoint.has_chat_template if spec.chat is None else spec.chat,
            identity={
                "weights": self._fingerprint,
                "dtype": self._placement.dtype,
                "load": spec.load,
            },
            lacks=lacks,
            max_tokens=spec.max_tokens,
            remarks=(f"took the slower engine, because {self._why_plain}",) * bool(self._why_plain),
            description={
                "source": f"hf:{checkpoint.name}",
                "revision": self._fingerprint,
                "dtype": self._placement.dtype,
                "device": self._placement.device,
                "engine": f"plain, because {self._why_plain}" if self._why_plain else "fast",
                "parameters": checkpoint.parameters,
                "layer_width": support.layer_width(config),
                # They may hold a path or a token.
                "loading_options": digest(spec.load)[:12] if spec.load else None,
            },
        )

    def submit(self, jobs: Sequence[Job]) -> None:
        self._runner.submit(self._load, jobs)

    def _load(self) -> Loaded:
        from cotbench.models.local.loading import LoadedModel

        try:
            return LoadedModel(self._spec, self._checkpoint, self._placement, not self._why_plain)
        except CotbenchError:
            raise
        except Exception as error:
            advice = "Check its files and its entry in --models-file."
            if is_out_of_memory(error):
                advice = "Free the device's memory, or choose a smaller model or --dtype."
            cause = str(error).strip().split("\n")[0]
            raise CotbenchError(f"cannot load {self._checkpoint.name}: {cause} {advice}") from None

    @cached_property
    def _vocabulary(self) -> "Vocabulary":
        with LOADING:
            from cotbench.models.local.vocabulary import Vocabulary

        return Vocabulary(self._checkpoint, self._spec.trust_remote_code)

    def count_tokens(self, request: Request) -> int:
        return len(self._vocabulary.encode(request)[0])

    def price(self, prompt_tokens: int, completion_tokens: int) -> float:
        return 0.0

    def close(self) -> None:
        self._runner.close()
