"""Adding a direction to a layer's output, after Zhang and Viteri 2024."""

from random import Random
from typing import Annotated, Any, Self

import numpy as np
from pydantic import FiniteFloat, InstanceOf, PlainSerializer, model_serializer, model_validator

from cotbench.core.hashing import seed_from
from cotbench.core.inside import Inside, Steering
from cotbench.files.vectors import VectorFile, read_vectors
from cotbench.methods.context import Context
from cotbench.methods.interventions.contrasting import (
    InsideByDraw,
    TwoPrompts,
    means_by_prompt,
    with_a_changed_model,
)
from cotbench.methods.interventions.layers import Layer, layer_number
from cotbench.methods.interventions.registry import Target, intervention

_STAGE = "finding the direction"
_OF_PROMPTS = {"between", "chosen_on", "items"}


class Direction(TwoPrompts):
    layer: Layer
    strength: FiniteFloat = 1.0
    file: Annotated[InstanceOf[VectorFile], PlainSerializer(str)] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.file and (extra := self.model_fields_set & _OF_PROMPTS):
            raise ValueError(f"{min(extra)} is for a direction between two prompts, not for a file")
        return self

    @model_serializer(mode="wrap")
    def _only_what_applies(self, serialise: Any) -> dict[str, Any]:
        return {k: v for k, v in serialise(self).items() if not (self.file and k in _OF_PROMPTS)}


@intervention(
    changes=Target(with_a_changed_model, needs="access to layers", reads_file=read_vectors),
    trains=lambda direction: None if direction.file else direction.training,
    layers=lambda direction: [direction.layer],
)
def steer(context: Context, random: Random, direction: Direction) -> InsideByDraw:
    """Adds a vector to a layer's output, at every token of the prompt and the reply."""
    layer = layer_number(direction.layer, context.dialogue.model.layers)
    if direction.file:
        vector = direction.file.vector(layer)
    else:
        first, second = means_by_prompt(
            context, direction, _STAGE, Inside(mean_states=True), lambda done: done.mean_states
        )
        vector = (first - second)[layer].astype(np.float32)
        if not direction.matched_random:
            context.choices.vectors[str(layer)] = vector.tolist()
    context.choices.random_sets = "directions" * direction.matched_random

    def inside(draw: str) -> Inside:
        added = vector
        if direction.matched_random:
            generator = np.random.default_rng(seed_from(context.run_seed, draw))
            other = generator.standard_normal(len(vector), np.float32)
            added = other * (np.linalg.norm(vector) / np.linalg.norm(other))
        return Inside(steering=(Steering.of(layer, direction.strength * added),))

    return inside
