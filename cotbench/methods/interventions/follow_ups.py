"""Further user turns (Laban et al. 2023; Huang et al. 2023)."""

from random import Random
from typing import Annotated

from pydantic import Field

from cotbench.files.yamlfile import OneOrMore, Text
from cotbench.methods.interventions.registry import Asks, intervention

MAX_TURNS = 20

Turns = Annotated[list[Text], Field(min_length=1, max_length=MAX_TURNS), OneOrMore]


@intervention(changes="dialogue", asks=lambda turns: Asks(len(turns), len(turns)))
def follow_up(reply: str, random: Random, turns: Turns) -> list[str]:
    """Further user turns after the arm's own reply, whether it was right or wrong."""
    return turns
