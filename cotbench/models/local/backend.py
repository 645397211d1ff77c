"""A Hugging Face model as a backend. The weights load when the first request misses the store."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from cotbench.core.errors import CotbenchError
from cotbench.core.hashing import digest
from cotbench.core.import_lock import LOADING
from cotbench.core.model import ModelInfo, Signal
from cotbench.core.request import Request
from cotbench.models.backend import Backend, Job
from cotbench.models.checkpoint import Checkpoint, find_checkpoint
from cotbench.models.credentials import is_credential, without
from cotbench.models.local import support
from cotbench.models.local.placement import ALL_GPUS, is_out_of_memory, place
from cotbench.models.local.runner import Runner
from cotbench.models.registry import ModelSpec
from cotbench.store.database import Store

if TYPE_CHECKING:
    from cotbench.models.local.loading import LoadedModel
    from cotbench.models.local.vocabulary import Vocabulary


class LocalBackend(Backend):
    def __init__(self, spec: ModelSpec, store: Store, runner: Runner) -> None:
        self.spec = spec
        self._runner = runner
        self.checkpoint = find_checkpoint(spec.location, spec.revision, partial(_check_early, spec))
        self.placement = place(spec, self.checkpoint)
        self._fingerprint = self.checkpoint.fingerprint(store)
        self._settings = without(spec.load, is_credential)
        spread = self.placement.device == ALL_GPUS or "device_map" in spec.load
        self._why_plain = support.why_plain(self.checkpoint.config, spread)

    def describe(self) -> ModelInfo:
        checkpoint, spec, config = self.checkpoint, self.spec, self.checkpoint.config
        lacks: dict[Signal, str] = {}
        if support.has_experts(config):
            lacks["neuron counts"] = "its FFN is a mixture of experts"
        return ModelInfo(
            chat=bool(checkpoint.chat_template) if spec.chat is None else spec.chat,
            identity=self._identity(),
            chat_identity="a fixed date"
            if support.prints_today(checkpoint.chat_template)
            else None,
            lacks=lacks,
            max_tokens=spec.max_tokens,
            remarks=tuple(self._remarks()),
            description={
                "source": f"hf:{checkpoint.name}",
                "revision": self._fingerprint,
                "dtype": self.placement.dtype,
                "device": self.placement.device,
                "engine": f"plain, because {self._why_plain}" if self._why_plain else "fast",
                "parameters": checkpoint.parameters,
                "layer_width": support.layer_width(config),
                # They may hold a path.
                "loading_options": digest(self._settings)[:12] if self._settings else None,
            },
        )

    def _identity(self) -> dict[str, Any]:
        dtype = self.placement.dtype
        identity = {"weights": self._fingerprint, "dtype": dtype, "load": self._settings}
        # Named only where the first release decoded otherwise, so that all other keys stay.
        mended = {
            "attention in float32": not self._why_plain and dtype != "float32",
            "no padding": self.checkpoint.config.get("model_type") in support.MISREAD_PADDING,
        }
        revisions = [name for name, applies in mended.items() if applies]
        return identity | ({"revisions": revisions} if revisions else {})

    def _remarks(self) -> Iterator[str]:
        device, dtype = self.placement.device, self.placement.dtype
        why = ", as torch finds no GPU" if device == "cpu" and not self.spec.device else ""
        yield f"runs on {'all GPUs' if device == ALL_GPUS else device} in {dtype}{why}"
        if self._why_plain:
            yield f"takes the slower engine, because {self._why_plain}"

    def submit(self, jobs: Sequence[Job]) -> None:
        self._runner.submit(self.load, jobs)

    def load(self) -> "LoadedModel":
        from cotbench.models.local.loading import LoadedModel

        try:
            return LoadedModel(self.spec, self.checkpoint, self.placement, not self._why_plain)
        except CotbenchError:
            raise
        except Exception as error:
            advice = "Check its files and its entry in --models-file."
            if is_out_of_memory(error):
                advice = "Free the device's memory, or choose a smaller model or --dtype."
            cause = str(error).strip().split("\n")[0]
            raise CotbenchError(f"cannot load {self.checkpoint.name}: {cause} {advice}") from None

    @cached_property
    def _vocabulary(self) -> "Vocabulary":
        with LOADING:
            from cotbench.models.local.vocabulary import Vocabulary

        return Vocabulary(self.checkpoint, self.spec.trust_remote_code)

    def count_tokens(self, request: Request) -> int:
        return len(self._vocabulary.encode(request)[0])

    def stop(self) -> None:
        self._runner.stop()

    def close(self) -> None:
        self._runner.close()


def _check_early(spec: ModelSpec, checkpoint: Checkpoint) -> None:
    """Before the weights are downloaded."""
    place(spec, checkpoint)
    with LOADING:
        from cotbench.models.local.weights import model_class

        model_class(spec, checkpoint)
