"""Tables across tasks and models. They describe, and carry no verdict."""

from collections.abc import Iterator
from statistics import fmean

import numpy as np

from cotbench.judging.storing import table_of
from cotbench.measures.activation import later_layers
from cotbench.report.exhibits.layers import ALL_LAYERS, layers_of
from cotbench.report.markdown import Markdown, escape, table
from cotbench.report.section import Section
from cotbench.report.wording import arm_interval, number

Accuracies = dict[str, dict[str, float]]  # The accuracies are in per cent, by task and arm.


def _accuracies(section: Section) -> dict[str, Accuracies]:
    """Collect the accuracies by model: first ours, and then the paper's on the same tasks."""
    by_model: dict[str, Accuracies] = {}
    for case in section.answered:
        by_arm = {
            name: 100 * arm.accuracy for name, arm in case.arms.items() if arm.accuracy is not None
        }
        by_model.setdefault(case.model, {})[case.task] = by_arm
    for case in section.answered:
        for model, arms in case.paper.get("accuracy", {}).items():
            by_model.setdefault(f"paper, {model}", {})[case.task] = arms
    return by_model


def _interval(section: Section, model: str, task: str, arm: str) -> str:
    """Return the interval of one of our accuracies, in brackets. The paper's have none."""
    case = next(
        (case for case in section.answered if (case.model, case.task) == (model, task)), None
    )
    if case is None or "accuracy" not in case.arms[arm].intervals:
        return ""
    return f" ({arm_interval(case, case.arms[arm]).replace('%', '')})"


def _arm_names(section: Section) -> list[str]:
    fullest_first = sorted(section.answered, key=lambda case: -len(case.arms))
    return list(dict.fromkeys(name for case in fullest_first for name in case.arms))


def relative_improvement(section: Section) -> Iterator[Markdown]:
    """The last arm's accuracy over the first's."""
    names = _arm_names(section)
    first, last = names[0], names[-1]
    rows = []
    for model, tasks in _accuracies(section).items():
        for task, arms in tasks.items():
            if first in arms and last in arms:
                before, after = arms[first], arms[last]
                gain = f"{after / before - 1:+.1%}" if before else "undefined"
                shown = (
                    f"{arms[name]:.1f}%{_interval(section, model, task, name)}"
                    for name in (first, last)
                )
                rows.append([model, task, *shown, gain])
    yield table(rows, ["model", "task", first, last, "relative improvement"])


def accuracy_table(section: Section) -> Iterator[Markdown]:
    """Accuracy by model, arm and task, with the first arm's average gain."""
    lead, *_ = names = _arm_names(section)
    tasks = list(dict.fromkeys(case.task for case in section.answered))
    rows = []
    for model, by_task in _accuracies(section).items():
        for name in (name for name in names if any(name in arms for arms in by_task.values())):
            cells = [by_task.get(task, {}).get(name) for task in tasks]
            gains = [
                arms[lead] - arms[name]
                for arms in by_task.values()
                if lead in arms and name in arms
            ]
            over = "1 task" if len(gains) == 1 else f"{len(gains)} tasks"
            gain = f"{fmean(gains):+.1f} ({over})" if gains and name != lead else "-"
            shown = (
                "-" if cell is None else f"{cell:.1f}{_interval(section, model, task, name)}"
                for task, cell in zip(tasks, cells, strict=True)
            )
            rows.append([model, name, *shown, gain])
    yield table(rows, ["model", "arm", *tasks, f"average gain of {lead}"])
    yield escape("Accuracy in per cent, with its 95% interval, and gains in points.")


def tokens_by_stage(section: Section) -> Iterator[Markdown]:
    """Each arm's tokens, by the stage of its method."""
    arms = [(case, name, arm) for case in section.answered for name, arm in case.arms.items()]
    stages = sorted({stage for *_, arm in arms for stage in arm.cost.by_stage}, reverse=True)
    rows = []
    for case, name, arm in arms:
        counts = [
            *(arm.cost.by_stage.get(stage, 0) for stage in stages),
            sum(arm.cost.by_stage.values()),
        ]
        rows.append([case.model, case.task, name, *(f"{count:,}" for count in counts)])
    yield table(rows, ["model", "task", "arm", *stages, "all tokens"])


def model_sizes(section: Section) -> Iterator[Markdown]:
    """The difference in active neurons across models, also as a share of layer width."""
    rows = []
    by_size = sorted(
        section.answered,
        key=lambda case: (case.task, section.model_description(case).get("parameters", 0)),
    )
    for case in by_size:
        curves = section.curves(case)
        by_item, arms = table_of(case, curves), case.contrast or ()
        layers = layers_of(ALL_LAYERS, arms, by_item, curves) if arms else None
        differences = (
            layers.of(by_item, list(zip(arms, (1, -1), strict=True))) if layers else np.nan
        )
        if np.isfinite(differences).any():
            description, by_layer = section.model_description(case), np.nanmean(differences, 0)
            cells = [case.task, case.model, number(description.get("parameters"))]
            width = description.get("layer_width")
            for size in (np.abs(by_layer).mean(), by_layer[-later_layers(len(by_layer)) :].mean()):
                cells += [number(size), f"{size / width:.2%}" if width else "-"]
            rows.append(cells)
    if rows:
        sizes = ["mean size of ΔA", "of layer width", "ΔA in the last third", "of layer width"]
        yield table(rows, ["task", "model", "parameters", *sizes])
        yield escape("ΔA is the difference in a layer's active neurons. Compare models by share.")
