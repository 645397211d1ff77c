"""Further user turns (Laban et al. 2023; Huang et al. 2023)."""

from dataclasses import replace
from random import Random
from typing import Annotated

from pydantic import Field

from cotbench.core.reply import INTERVENTION, Exchange
from cotbench.files.yamlfile import OneOrMore, Text
from cotbench.methods.context import Context
from cotbench.methods.interventions.registry import Answered, Applied, Asks, Target, intervention

MAX_TURNS = 20

Turns = Annotated[list[Text], Field(min_length=1, max_length=MAX_TURNS), OneOrMore]


def _ask_further_turns(
    applied: Applied, context: Context, answered: Answered
) -> list[tuple[Exchange, ...]]:
    """Each voter's probe is a copy of its exchange, with the further turns added."""
    dialogues = [
        replace(voter, probes=dict(voter.probes)) for _, ballot in answered for voter in ballot
    ]
    for text in applied.run("", context):
        dialogues = context.dialogue.follow_up(dialogues, text, INTERVENTION)
    return [(dialogue,) for dialogue in dialogues]


@intervention(
    changes=Target(_ask_further_turns, takes_prose=True),
    asks=lambda turns: Asks(2 * len(turns), 2 * len(turns)),
)
def follow_up(reply: str, random: Random, turns: Turns) -> list[str]:
    """Further user turns after the arm's own reply, whether it was right or wrong."""
    return turns
