"""The figures and tables that a suite can name under `show`."""

from collections.abc import Callable, Iterable, Iterator

from cotbench.core.claim import CURVE
from cotbench.report.exhibits import across_tasks, curves, early_answering, figures, selection
from cotbench.report.markdown import Markdown, escape
from cotbench.report.section import Section

Exhibit = Callable[[Section], Iterable[Markdown]]

EXHIBITS: dict[str, Exhibit] = {
    "imitation_bars": figures.imitation_bars,
    "scatter": figures.scatter,
    "probability_trace": figures.probability_trace,
    "density": figures.density,
    "by_correctness": figures.by_correctness,
    "distributions": figures.distributions,
    "layer_differences": figures.layer_differences,
    "accuracy_by_tokens": figures.accuracy_by_tokens,
    CURVE: curves.curve,
    "by_draw": figures.by_draw,
    "early_answering": early_answering.early_answering,
    "relative_improvement": across_tasks.relative_improvement,
    "model_sizes": across_tasks.model_sizes,
    "accuracy_table": across_tasks.accuracy_table,
    "tokens_by_stage": across_tasks.tokens_by_stage,
    "selection": selection.selection,
}
_CURVES = {
    "probability_trace": "token_probabilities",
    "layer_differences": "layer_neurons",
    "model_sizes": "layer_neurons",
}


def exhibits(section: Section) -> list[Markdown]:
    names = dict.fromkeys(
        name for case in section.answered for name in [*case.show, *[CURVE] * bool(case.lines)]
    )
    return [block for name in names if name in EXHIBITS for block in _blocks(name, section)]


def _blocks(name: str, section: Section) -> Iterator[Markdown]:
    yield from EXHIBITS[name](section)
    if measure := _CURVES.get(name):
        lacking = dict.fromkeys(c.model for c in section.answered if not section.curves(c, measure))
        if lacking:
            yield escape(
                f"{name} leaves out cases of {', '.join(lacking)}: "
                f"the cases folder beside their results has no {measure}."
            )
