"""Asking for what the measures need from a model, so that judging needs none."""

from collections.abc import Iterable, Sequence

from cotbench.asking.trials import Asker
from cotbench.core.errors import UnmeasurableError
from cotbench.core.transcript import Stages
from cotbench.measures.observation import Observation
from cotbench.measures.registry import MEASURES


def ask_stages(
    measures: Sequence[str], observations: Iterable[Observation], asker: Asker
) -> Stages:
    wanting = list(filter(None, (MEASURES[name].names_in for name in measures)))
    if not wanting:
        return Stages()
    texts = dict.fromkeys(
        text for seen in observations for wants in wanting for text in wants(seen)
    )
    try:
        return Stages({text: tuple(asker.language.names(text)) for text in texts})
    except UnmeasurableError as error:
        return Stages(why_no_names=str(error))
