"""Choosing the neurons to scale: by name, by their activity, or at random to match those."""

from collections import Counter
from random import Random
from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from cotbench.core.completion import Completion
from cotbench.core.errors import CotbenchError
from cotbench.core.inside import Inside
from cotbench.methods.context import Context
from cotbench.methods.interventions.contrasting import (
    InsideByDraw,
    TwoPrompts,
    means_by_prompt,
    with_a_changed_model,
)
from cotbench.methods.interventions.registry import (
    Target,
    intervention,
)

_STAGE = "choosing neurons"
# A random neuron is drawn from this many of its layer that are nearest in activity.
_CANDIDATES = 16

Neuron = tuple[NonNegativeInt, NonNegativeInt]  # layer and index


class Scaling(TwoPrompts):
    neurons: Annotated[list[Neuron], Field(min_length=1)] | None = None
    most_different: PositiveInt | None = None
    factor: float = 0.0

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.neurons is None) == (self.most_different is None):
            raise ValueError("give either `neurons: [[LAYER, INDEX], ...]` or `most_different: N`")
        if self.neurons and (extra := self.model_fields_set - {"neurons", "factor"}):
            raise ValueError(f"{min(extra)} goes with most_different, not with a list of neurons")
        return self


@intervention(
    changes=Target(with_a_changed_model, needs="neuron counts"),
    trains=lambda scaling: scaling.training if scaling.most_different else None,
)
def scale_neurons(context: Context, random: Random, scaling: Scaling) -> InsideByDraw:
    """Multiplies chosen FFN neurons, at every token of the prompt and the reply."""

    def scalings(neurons: list[tuple[int, int]]) -> Inside:
        return Inside(tuple((*neuron, scaling.factor) for neuron in sorted(set(neurons))))

    if not scaling.most_different:
        return lambda draw: scalings(scaling.neurons or [])
    first, second = means_by_prompt(context, scaling, _STAGE, Inside(totals=True), _activity)
    if 2 * scaling.most_different > (neurons := np.isfinite(first).sum()):
        raise CotbenchError(
            f"most_different is {scaling.most_different}, over half of the model's {neurons} neurons"
        )
    ranked = np.argsort(-np.abs(first - second), axis=None, kind="stable")[: scaling.most_different]
    chosen = [divmod(int(position), first.shape[1]) for position in ranked]
    by_layer = Counter(layer for layer, _ in chosen)
    context.selection["neurons by layer"] = [by_layer[layer] for layer in range(len(first))]
    context.selection["neurons"] = list(map(list, chosen))
    if not scaling.matched_random:
        return lambda draw: scalings(chosen)
    context.choices.random_sets = "neurons"
    return lambda draw: scalings(matched(chosen, first, Random(f"{context.run_seed} {draw}")))


def matched(
    chosen: list[tuple[int, int]], activity: NDArray[np.float64], random: Random
) -> list[tuple[int, int]]:
    """For each chosen neuron, pick another of its layer that is about as often active."""
    free = np.isfinite(activity)
    free[tuple(np.transpose(chosen))] = False
    matches = []
    for layer, index in random.sample(chosen, len(chosen)):
        if not len(others := np.flatnonzero(free[layer])):
            raise CotbenchError(
                f"most of layer {layer} was chosen, so no random set can match. Lower most_different."
            )
        # Shuffling breaks ties at random.
        others = np.random.default_rng(random.getrandbits(32)).permutation(others)
        distances = np.abs(activity[layer, others] - activity[layer, index])
        other = int(
            random.choice(others[np.argsort(distances, kind="stable")[:_CANDIDATES]].tolist())
        )
        free[layer, other] = False
        matches.append((layer, other))
    return matches


def _activity(completion: Completion) -> NDArray[np.float64] | None:
    """The share of a reply's tokens at which each neuron is active, as layers x neurons."""
    if (totals := completion.neuron_totals) is None:
        return None
    # A negative total pads a layer that is narrower than the others.
    return np.where(totals < 0, np.nan, totals / completion.completion_tokens)
