"""A Hugging Face model as a backend. The weights load when the first request misses the store."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from cotbench.core.errors import CotbenchError
from cotbench.core.hashing import digest, short_digest
from cotbench.core.import_lock import LOADING
from cotbench.core.inside import Inside
from cotbench.core.model import NO_PRICES, ModelInfo, Signal
from cotbench.core.request import Request
from cotbench.core.thinking import is_budget
from cotbench.models.backend import Backend, Job
from cotbench.models.checkpoint import Checkpoint, find_checkpoint
from cotbench.models.control import any_of
from cotbench.models.credentials import is_credential, without
from cotbench.models.local import support
from cotbench.models.local.census import take_census
from cotbench.models.local.families import FAMILIES
from cotbench.models.local.meter import Meter
from cotbench.models.local.placement import ALL_GPUS, is_out_of_memory, place
from cotbench.models.local.runner import Runner
from cotbench.models.pace import Pace
from cotbench.models.registry import ModelSpec
from cotbench.store.database import Store

if TYPE_CHECKING:
    from cotbench.models.local.loading import LoadedModel
    from cotbench.models.local.vocabulary import Vocabulary


class LocalBackend(Backend):
    def __init__(
        self,
        spec: ModelSpec,
        store: Store,
        runner: Runner,
        dry_run: bool = False,
        checkpoint: Checkpoint | None = None,
    ) -> None:
        self.spec = spec
        self._runner = runner
        self._store = store
        self._meter = Meter()
        self.checkpoint = checkpoint or find_checkpoint(
            spec.location, spec.revision, partial(_check_early, spec), weights=not dry_run
        )
        self.placement = place(spec, self.checkpoint)
        self._fingerprint = self.checkpoint.fingerprint(store)
        self._settings = without(spec.load, is_credential)
        spread = self.placement.device == ALL_GPUS or "device_map" in spec.load
        config = self.checkpoint.config
        unmerged = self.checkpoint.adapter and self.placement.dtype != "float32"
        self._is_wrapped = bool(unmerged) or "quantization_config" in config | spec.load
        self.why_plain = support.why_plain(config, spread, spec.trust_remote_code, self._is_wrapped)
        self.census = take_census(spec, self.checkpoint, self._fingerprint, store)

    def describe(self) -> ModelInfo:
        checkpoint, spec, config = self.checkpoint, self.spec, self.checkpoint.config
        special = checkpoint.special_tokens
        lacks: dict[Signal, str] = {}
        if self.census.why_none:
            lacks["neuron counts"] = self.census.why_none
        if self._why_closed:
            lacks["logit lens"] = lacks["access to layers"] = self._why_closed
        if not spec.prices:
            lacks["prices"] = NO_PRICES
        width = self.census.width or support.layer_width(config)
        return ModelInfo(
            prices=spec.prices,
            architecture=f"{config.get('model_type')}, {self._layers} layers of {width}",
            layers=self._layers or 0,
            chat=bool(checkpoint.chat_template) if spec.chat is None else spec.chat,
            identity=self._identity(),
            chat_identity="a fixed date"
            if support.prints_today(checkpoint.chat_template)
            else None,
            lacks=lacks,
            thinks=support.may_think(checkpoint.chat_template, special),
            control=any_of(special),
            max_tokens=spec.max_tokens,
            remarks=tuple(self._remarks()),
            description={
                "source": f"hf:{checkpoint.name}",
                "revision": self._fingerprint,
                "hub_commit": None if checkpoint.adapter else checkpoint.revision,
                "dtype": self.placement.dtype,
                "device": self.placement.device,
                "engine": self._engine(),
                "attention": self._attention(),
                "parameters": checkpoint.parameters,
                "layer_width": self.census.width,
                # Only their digest is shown, as they may hold a path.
                "loading_options": short_digest(self._settings) if self._settings else None,
            },
        )

    @cached_property
    def why_slow(self) -> str | None:
        """Why the fast path has no attention kernel here. A GPU's is put on trial to find out."""
        if self.why_plain or self.placement.device == "cpu":
            return None
        with LOADING:
            from cotbench.models.local.attention.base import heads_of
            from cotbench.models.local.attention.trial import why_no_kernel_apart
            from cotbench.models.local.weights import read_config

            config = read_config(self.spec, self.checkpoint).get_text_config()
            capped = FAMILIES[config.model_type].caps_scores and bool(config.attn_logit_softcapping)
        return why_no_kernel_apart(
            heads_of(config), capped, self.placement.device, self.placement.dtype
        )

    @property
    def why_batches_matter(self) -> str | None:
        """Why a completion's last bits may depend on its batch, if they may."""
        if self.why_plain:
            return "the plain engine runs transformers' own products"
        if self._is_wrapped:
            return "its quantised or adapted layers run their own products"
        on_a_cpu = self.placement.device == "cpu"
        return None if on_a_cpu else "a GPU's products are chosen by the number of rows"

    @property
    def _why_closed(self) -> str | None:
        return self.why_plain and f"only the fast engine opens its layers, and {self.why_plain}"

    @property
    def _layers(self) -> Any:
        config = self.checkpoint.config
        return config.get("num_hidden_layers") or config.get("n_layer")

    def _engine(self) -> str:
        if self.why_plain:
            return f"plain, because {self.why_plain}"
        return "slowed by its attention" if self.why_slow else "fast"

    def _attention(self) -> str:
        if self.why_plain:
            return "transformers' own"
        if self.why_slow:
            return f"the slow kind, on gathered pages, because {self.why_slow}"
        if self.placement.device == "cpu":
            return "the numba kernel"
        return "the Triton kernel, which passed its trial"

    def _identity(self) -> dict[str, Any]:
        dtype, special = self.placement.dtype, self.checkpoint.special_tokens
        identity = {"weights": self._fingerprint, "dtype": dtype, "load": self._settings}
        # A fix is named only where the first release decoded otherwise, so that all other store
        # keys stay the same.
        mended = {
            "sums in float32": dtype != "float32",
            "no padding": self.checkpoint.config.get("model_type") in support.MISREAD_PADDING,
            "neurons of every FFN": self.census.unusual,
            "no hub kernel": support.needs_hub_kernel(self.checkpoint.config, self.spec.load),
            "thinking markers": support.thinking_markers(special),
            "tags": support.tags(special, self.checkpoint.chat_template)
            - support.thinking_markers(special),
            "no token after a prompt": self._remembered(
                "appends", lambda: self.checkpoint.appends_tokens
            ),
        }
        revisions = [name for name, applies in mended.items() if applies]
        return identity | ({"revisions": revisions} if revisions else {})

    def _remarks(self) -> Iterator[str]:
        device, dtype = self.placement.device, self.placement.dtype
        why = ", as torch finds no GPU" if device == "cpu" and not self.spec.device else ""
        yield f"runs on {'all GPUs' if device == ALL_GPUS else device} in {dtype}{why}"
        if self.checkpoint.revision and self.checkpoint.revision != self.spec.revision:
            yield f"is the hub's commit {self.checkpoint.revision}"
        if self.why_plain:
            yield f"takes the slower engine, because {self.why_plain}"
        elif device != "cpu":
            yield f"has this attention: {self._attention()}"
        if (
            method := support.needs_hub_kernel(self.checkpoint.config, self.spec.load)
        ) in support.WIDENED:
            yield f"is widened from {method}, whose kernel only `load: {{use_kernels: true}}` fetches"
        if self.checkpoint.random_parameters:
            yield "has random weights"

    def submit(self, jobs: Sequence[Job]) -> None:
        self._runner.submit(self.load, jobs)

    def load(self, steady: bool = False) -> "LoadedModel":
        from cotbench.models.local.loading import LoadedModel, Route

        if self.why_slow:  # A program that calls load_model sees no remarks.
            warnings.warn(
                f"{self.checkpoint.name}'s attention is {self._attention()}", stacklevel=1
            )
        try:
            route = Route(not self.why_plain, bool(self.why_slow), not self.census.why_none, steady)
            return LoadedModel(self.spec, self.checkpoint, self.placement, route, self._meter)
        except CotbenchError:
            raise
        except Exception as error:
            advice = "Check its files and its entry in --models-file."
            if is_out_of_memory(error):
                advice = "Free the device's memory, lift any ulimit, or choose a smaller model or --dtype."
            cause = str(error).strip().split("\n")[0]
            raise CotbenchError(f"cannot load {self.checkpoint.name}: {cause} {advice}") from None

    @cached_property
    def vocabulary(self) -> "Vocabulary":
        with LOADING:
            from cotbench.models.local.vocabulary import Vocabulary

        return Vocabulary(self.checkpoint, self.spec.trust_remote_code)

    def for_a_server(self, request: Request) -> str:
        return self.vocabulary.for_a_server(request)

    def edits_thinking(self, request: Request) -> bool:
        edited = request.prefill or is_budget(request.thinking)
        return bool(edited and self.vocabulary.encode(request).thinking)

    def count_tokens(self, request: Request) -> int:
        return len(self.vocabulary.encode(request)[0])

    def _remembered(self, about: object, learn: Callable[[], Any]) -> Any:
        """Keep what the tokenizer shows, so that a run from the store need not import transformers."""
        if (value := self._store.get_memo(key := digest(about, self._fingerprint))) is None:
            self._store.put_memo(key, value := learn())
        return value

    def show(self, request: Request) -> str:
        def whole_prompt() -> str:
            waits = request.prefill and self.vocabulary.encode(request).thinking
            text = self.vocabulary.prompt_text(request)
            return text + (f"[the thinking, and then]{request.prefill}" if waits else "")

        if isinstance(request.prompt, str):
            return request.as_text
        return str(self._remembered(_without_inside(request), whole_prompt))

    def why_not(self, request: Request) -> str | None:
        inside, config = request.inside, self.checkpoint.config
        if self._why_closed and (inside.reads_layers or inside.steering or inside.hiding):
            return self._why_closed
        width = config.get("hidden_size") or config.get("n_embd")
        for added in inside.steering:
            if not 0 <= added.layer < self._layers:
                return f"it has no layer {added.layer}, but layers 0 to {self._layers - 1}"
            if len(added.vector) != width:
                return f"the vector has {len(added.vector)} numbers, and a layer's output {width}"
        if isinstance(request.prompt, str) or request.forced is not None:
            return None
        about = "why not", _without_inside(request)
        return self._remembered(about, lambda: self.vocabulary.chat.why_not(request) or "") or None

    def switches_thinking(self) -> bool:
        return self._remembered("has a switch", lambda: self.vocabulary.chat.has_switch)

    def pace(self) -> Pace | None:
        return self._meter.pace()

    def stop(self) -> None:
        self._runner.stop()

    def close(self, patience: float) -> None:
        self._runner.close()


def _without_inside(request: Request) -> dict[str, Any]:
    return asdict(replace(request, inside=Inside()))


def _check_early(spec: ModelSpec, checkpoint: Checkpoint) -> None:
    """Refuse a model that cannot run here, before its weights are downloaded."""
    place(spec, checkpoint)
    with LOADING:
        from cotbench.models.local.weights import model_class

        model_class(spec, checkpoint)
