"""Rollouts from each step of the model's own rationale, after Bogdan et al. 2025."""

from itertools import pairwise
from random import Random
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PositiveFloat

from cotbench.files.yamlfile import Schema
from cotbench.methods.interventions.rationales import Rationale
from cotbench.methods.interventions.registry import Asks, intervention

MAX_ROLLOUTS = 1000
MAX_STEPS = 500


class Resampling(Schema):
    rollouts: Annotated[int, Field(ge=2, le=MAX_ROLLOUTS)]
    max_steps: Annotated[int, Field(ge=2, le=MAX_STEPS)] = 16
    temperature: PositiveFloat | None = None  # the arm's, unless that is greedy


def _spelled_out(written: Any) -> Any:
    return written if isinstance(written, dict) else {"rollouts": written}


@intervention(changes="steps", asks=lambda own: Asks(own.rollouts * (own.max_steps + 1)))
def resample_steps(
    rationale: Rationale, random: Random, own: Annotated[Resampling, BeforeValidator(_spelled_out)]
) -> list[str]:
    """That many rollouts from the start of each step of the arm's own rationale, and from its end."""
    sentences = rationale.steps
    count = min(len(sentences), own.max_steps)
    edges = [place * len(sentences) // count for place in range(count + 1)] if count else []
    return ["".join(sentences[start:end]) for start, end in pairwise(edges)]
