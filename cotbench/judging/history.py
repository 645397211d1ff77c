"""Many runs' tables, joined on the item: each suite's course, and any drift."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cotbench.core.results import CaseResult, Results
from cotbench.core.table import ColumnType
from cotbench.judging.changes import as_share
from cotbench.stats.drift import Drift, first_drift

ALL_SUITES = "all suites"


class Subject(NamedTuple):
    model: str  # It is empty where each run has one model, whatever its name.
    suite: str
    measure: str


class Course(NamedTuple):
    subject: Subject
    kind: ColumnType
    points: list[tuple[int, float, float, float]]  # Each has a run's place, its mean and interval.
    drift: Drift | None


# A cell is one arm's value on one item. Its key ends on the item.
Cells = dict[tuple[str, ...], dict[int, float]]


def courses(runs: Sequence[Results]) -> list[Course]:
    by_name = any(len({case.model for case in run.cases}) > 1 for run in runs)
    tables: dict[Subject, Cells] = defaultdict(lambda: defaultdict(dict))
    kinds, clusters = {}, dict[str, str]()
    for place, run in enumerate(runs):
        for case in run.cases:
            firsts: dict[int, str] = {}
            for item, cluster in zip(case.items, case.table.clusters or (), strict=False):
                clusters[item] = firsts.setdefault(cluster, item)
            for measure, kind, key, values in _watched_rows(case):
                kinds[subject := Subject(case.model * by_name, case.suite, measure)] = kind
                for item, value in values:
                    tables[subject][*key, item][place] = value
    for subject in list(tables):
        alike = [
            other
            for other in kinds
            if other.suite != ALL_SUITES and other._replace(suite=subject.suite) == subject
        ]
        if len(alike) > 1 and len({kinds[other].better for other in alike}) == 1:
            kinds[together := subject._replace(suite=ALL_SUITES)] = kinds[subject]
            tables[together] |= tables[subject]
    return [
        _course(subject, kinds[subject], cells, clusters, len(runs), len(tables))
        for subject, cells in tables.items()
    ]


def _watched_rows(
    case: CaseResult,
) -> Iterator[tuple[str, ColumnType, tuple[str, ...], list[tuple[str, float]]]]:
    for measure, column in case.table.columns.items() if case.verdict != "error" else ():
        # Two judges' grades are not comparable.
        judge = case.judge.digest if column.graded and case.judge else ""
        for arm in column.arms if column.watched and column.better else ():
            values = as_share(np.array(case.table.values(arm, measure), float), column)
            known = [
                pair for pair in zip(case.items, values.tolist(), strict=True) if pair[1] == pair[1]
            ]
            kind = ColumnType(
                unit=column.unit,
                better=column.better,
                range=(0, 1) if column.graded else column.range,
            )
            yield measure, kind, (case.suite, case.task, arm, judge), known


def _course(
    subject: Subject, kind: ColumnType, cells: Cells, named: dict[str, str], runs: int, series: int
) -> Course:
    scores = np.full((runs, len(cells)), np.nan)
    for column, by_run in enumerate(cells.values()):
        scores[list(by_run), column] = list(by_run.values())
    clusters = np.unique_inverse([named.get(key[-1], key[-1]) for key in cells]).inverse_indices
    points = [
        (place, *_mean_and_interval(row[known], clusters[known], kind))
        for place, row in enumerate(scores)
        if (known := np.isfinite(row)).any()
    ]
    return Course(
        subject,
        kind,
        points,
        first_drift(-scores if kind.better == "lower" else scores, clusters, series),
    )


def _mean_and_interval(
    values: np.ndarray, clusters: np.ndarray, kind: ColumnType
) -> tuple[float, float, float]:
    """A share gets two more units, one at each end, so that its band never has no width."""
    mean = float(values.mean())
    spread = np.square(np.bincount(clusters, values - mean)).sum() / len(values) ** 2
    margin = 1.96 * np.sqrt(spread + kind.is_share * 2 / (len(set(clusters.tolist())) + 2) ** 2)
    least, most = kind.range
    return (
        mean,
        max(mean - margin, -np.inf if least is None else least),
        min(mean + margin, np.inf if most is None else most),
    )


def changes(runs: Sequence[Results]) -> Iterator[tuple[int, str]]:
    """Yield the place of each run that differs from the earlier ones in its setup, and how."""
    last: dict[str, object] = {}
    for place, run in enumerate(runs):
        served = sorted({name.partition(" ")[0] for case in run.cases for name in case.served_by})
        fields = ("source", "revision", "dtype", "endpoint", "parameters")
        models = [[model.get(field) for field in fields] for model in run.run.models.values()]
        now: dict[str, object] = {
            "the model": models,
            "the server's name for the model": served,
            "the seed": run.run.seed,
            "the answer reader": run.run.reader_version,
        }
        for case in (case for case in run.cases if case.arms):
            setups = {name: arm.setup.settings for name, arm in case.arms.items()}
            now[f"the suite {case.suite} on {case.task}"] = case.suite_digest, setups
            now[f"the items of {case.task} in {case.suite}"] = case.data_digest
        for name, value in now.items():
            if value != [] and last.setdefault(name, value) != value:
                last[name] = value
                yield place, f"{name} changed"
