"""A model for use from Python, without pytest and without a store."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from operator import index
from pathlib import Path
from typing import Any, Self

from cotbench.core.completion import Completion
from cotbench.core.decoding import Decoding
from cotbench.core.errors import CotbenchError, UnmeasurableError
from cotbench.core.hashing import seed_from
from cotbench.core.inside import Hiding, Inside, Place, Steering, as_vector
from cotbench.core.request import Request, Turns
from cotbench.models.opening import BackendOpener
from cotbench.models.owner import Owner
from cotbench.models.registry import ModelSpec, read_registry, resolve
from cotbench.store.database import Store

_ROLES = ("system", "user", "assistant")
Neurons = Mapping[tuple[int, int], float]  # factors, by layer and index
Vectors = Mapping[int, Any]  # Each layer has a list, an array or a tensor.


class Model:
    """Made by `load_model`. `close`, or the end of a `with`, frees its memory."""

    def __init__(self, name: str, spec: ModelSpec) -> None:
        self.name = name
        self._spec = spec
        self._store = Store(None, keep_completions=False)
        self._owner = self._new_owner()

    def close(self) -> None:
        self._owner.halt(CotbenchError(f"{self.name} is closed. Load it again."))
        self._owner.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _new_owner(self) -> Owner:
        owner = Owner({self.name: self._spec}, BackendOpener(self._store).open, self._store)
        owner.describe(self.name)
        return owner

    def complete(
        self,
        prompts: Sequence[str | Sequence[Mapping[str, str]]],
        *,
        max_tokens: int | None = None,
        stop: Sequence[str] = (),
        temperature: float = 0.0,
        seed: int = 0,
        scale_neurons: Neurons | None = None,
        steer: Vectors | None = None,
        states: bool = False,
    ) -> list[Completion]:
        """Reply to each prompt, which is raw text or a list of turns with `role` and `content`.

        With a temperature, repeated prompts are new samples.
        """
        if isinstance(prompts, str):
            raise CotbenchError("prompts is one string; pass a list of them")
        stops = (stop,) if isinstance(stop, str) else tuple(stop)
        if (max_tokens is not None and max_tokens < 1) or temperature < 0 or "" in stops:
            raise CotbenchError(
                "max_tokens must be at least 1, temperature at least 0, and no stop text empty"
            )
        repeats: dict[str | Turns, int] = {}
        inside = _inside(scale_neurons, steer, states)
        info, requests = self._owner.describe(self.name), []
        for prompt in map(_as_prompt, prompts):
            repeats[prompt] = sample = repeats.get(prompt, -1) + 1
            decoding = Decoding.for_model(
                info, max_tokens or info.max_tokens, not isinstance(prompt, str), stops
            )
            request = decoding.request(
                prompt,
                decoding.max_tokens,
                temperature=float(temperature),
                seed=seed_from(seed, prompt, sample) if temperature else 0,
                inside=inside,
            )
            plain = replace(request, inside=Inside())
            if decoding.chat and (reason := self._owner.why_not(self.name, plain)):
                raise UnmeasurableError(f"{self.name} cannot take these turns: {reason}")
            requests.append(request)
        return self._answer(self._checked(requests))

    def score(
        self,
        prompts: Sequence[str],
        continuations: Sequence[str],
        *,
        scale_neurons: Neurons | None = None,
        lens: bool = False,
        steer: Vectors | None = None,
        states: bool = False,
        hide: tuple[int, int] | None = None,
    ) -> list[Completion]:
        """As `complete`, but each continuation is forced. `logprobs.sum()` is its log probability.

        With `lens`, `layer_logprobs` has each of its tokens under the logit lens: tokens x layers.
        With `hide`, from a prompt's last token on, none can attend to that slice of its characters.
        """
        if any(
            isinstance(texts, str) or not all(isinstance(text, str) for text in texts)
            for texts in (prompts, continuations)
        ):
            raise CotbenchError("prompts and continuations are lists of strings")
        if len(prompts) != len(continuations) or not all(continuations):
            raise CotbenchError("each prompt needs one continuation, and none may be empty")
        inside = replace(_inside(scale_neurons, steer, states), lens=bool(lens))
        layers = self._owner.describe(self.name).layers
        requests = [
            Request(prompt, 1, forced=text, inside=_hiding(inside, hide, prompt, layers))
            for prompt, text in zip(prompts, continuations, strict=True)
        ]
        if self._checked(requests) and (reason := self._owner.why_not(self.name, requests[0])):
            raise UnmeasurableError(f"{self.name} cannot score text: {reason}")
        return self._answer(requests)

    def _checked(self, requests: list[Request]) -> list[Request]:
        inside = requests[0].inside if requests else None
        if inside and (reason := self._owner.why_not(self.name, requests[0])):
            asked = " and ".join(inside.key)
            raise UnmeasurableError(f"{self.name} cannot take {asked}: {reason}")
        return requests

    def _answer(self, requests: list[Request]) -> list[Completion]:
        try:
            return self._owner.complete(self.name, requests)
        except KeyboardInterrupt:
            self._owner.close()  # Otherwise the engine would go on in the background.
            self._owner = self._new_owner()
            raise


def _inside(neurons: Neurons | None, steer: Vectors | None, states: bool) -> Inside:
    try:
        scalings = sorted((index(a), index(b), float(f)) for (a, b), f in (neurons or {}).items())
    except (AttributeError, TypeError, ValueError):
        raise CotbenchError("scale_neurons is like {(layer, index): factor}") from None
    try:
        given = {} if steer is None else steer
        vectors = {index(layer): as_vector(vector) for layer, vector in given.items()}
    except (AttributeError, TypeError, ValueError):
        raise CotbenchError(
            "steer is like {12: vector}, with a layer's number and a row of finite numbers"
        ) from None
    steering = tuple(Steering.of(layer, vectors[layer]) for layer in sorted(vectors))
    return Inside(tuple(scalings), steering=steering, states=bool(states))


def _hiding(inside: Inside, hide: Any, prompt: str, layers: int) -> Inside:
    if hide is None:
        return inside
    with suppress(TypeError, ValueError):
        start, end = map(index, hide)
        if 0 <= start <= end <= len(prompt):
            hiding = Hiding(Place(0, start), Place(0, end), len(prompt), (0, layers - 1))
            return replace(inside, hiding=hiding if start < end else None)
    raise CotbenchError(f"hide is (start, end), within a prompt's {len(prompt)} characters")


def _as_prompt(given: Any) -> str | Turns:
    if isinstance(given, str):
        return given
    with suppress(KeyError, TypeError):
        turns = tuple((turn["role"], turn["content"]) for turn in given)
        if turns and all(role in _ROLES and isinstance(text, str) for role, text in turns):
            return turns
    raise CotbenchError(
        'each prompt is a text, or a list of turns as in [{"role": "user", "content": "Hello"}]'
    )


def load_model(
    name: str,
    *,
    dtype: str | None = None,
    device: str | None = None,
    max_batch: int | None = None,
    api_base: str | None = None,
    chat: bool | None = None,
    models_file: str | Path | None = None,
) -> Model:
    """A model by any name that `--model` takes. Its weights load on first use."""
    registry = read_registry(Path(models_file) if models_file else None)
    overrides = {"dtype": dtype, "device": device, "max_batch": max_batch, "api_base": api_base}
    return Model(name, resolve(name, registry, chat=chat, **overrides))
