"""Simulate whole runs of 20 cases with two arms each, and compare them with the real gate."""

import numpy as np

from cotbench.core.arm import ArmSetup
from cotbench.core.arm_result import ArmResult, ReplyCounts
from cotbench.core.results import CaseResult, Results, RunInfo, TaskResult
from cotbench.core.table import StoredColumn, StoredTable
from cotbench.judging.gate import Baseline, Gate

CASES, ARMS = 20, 2
_ARM = ArmResult(
    accuracy=0,
    counts=ReplyCounts(replies=0),
    setup=ArmSetup(method="m", settings={}, format="raw", max_tokens=0),
)


def _case(suite, correct):
    column = StoredColumn.model_construct(
        range=(0, 1),
        better="higher",
        watched=True,
        arms={str(arm): [row] for arm, row in enumerate(correct)},
    )
    return CaseResult.model_construct(
        id=suite,
        suite=suite,
        model="m",
        task="t",
        verdict="measured",
        items=[f"{suite}-{item}" for item in range(len(correct[0]))],
        arms=dict.fromkeys(column.arms, _ARM),
        table=StoredTable(columns={"accuracy": column}),
    )


def _results(correct):
    cases = [_case(str(suite), arms) for suite, arms in enumerate(correct.astype(int).tolist())]
    return Results.model_construct(
        run=RunInfo(date="", complete=True, reader_version=1), cases=cases
    )


def simulate(runs, items, lost=0.1, gained=0.1):
    """Return the share of runs that fail, and the share that find the first arm's drop.

    In that arm, `lost` and `gained` of the items flip. In all the others, a tenth flips each way.
    """
    random, failed, found = np.random.default_rng(items), 0, 0
    down, up = np.full((2, CASES, ARMS, 1), 0.1)
    down[0, 0], up[0, 0] = lost, gained
    for _ in range(runs):
        draw = random.random((CASES, ARMS, items))
        stays_right = draw > 0.5
        old, new = (draw < down) | stays_right, ((draw >= down) & (draw < down + up)) | stays_right
        comparison = Baseline(_results(old), ["m"], Gate()).compare(_results(new))
        failed += bool(comparison.failures)
        found += comparison.cases[0].arms[0].change == "regressed"
    return failed / runs, found / runs


def simulate_broad_drop(runs, items=32, cases=CASES, arms=ARMS):
    """Return the share of runs that fail when every arm loses five points.

    A further tenth of the items flips each way.
    """
    random, failed = np.random.default_rng(items), 0
    for _ in range(runs):
        draw = random.random((cases, arms, items))
        old, new = (draw < 0.15) | (draw > 0.5), ((draw >= 0.15) & (draw < 0.25)) | (draw > 0.5)
        failed += bool(Baseline(_results(old), ["m"], Gate()).compare(_results(new)).failures)
    return failed / runs


def _pool(random, suite, items):
    """A case of two tasks and two arms, with an accuracy, a grade that is often lost, and a cost."""
    makers = {
        "accuracy": ({"range": (0, 1), "better": "higher"}, lambda: random.binomial(1, 0.6, items)),
        "judged": (
            {"range": (1, 5), "better": "higher", "graded": True},
            lambda: np.where(random.random(items) < 0.1, None, random.integers(1, 6, items)),
        ),
        "tokens": ({"range": (0, None), "better": "lower"}, lambda: random.lognormal(5, 1, items)),
    }
    columns = {
        name: StoredColumn(**kind, watched=True, arms={arm: [make().tolist()] for arm in "01"})
        for name, (kind, make) in makers.items()
    }
    tasks = [
        TaskResult(task="few", size=items // 4),
        TaskResult(task="many", size=items - items // 4),
    ]
    case = _case(suite, np.zeros((ARMS, items)).tolist())
    return case.model_copy(update={"table": StoredTable(columns=columns), "by_task": tasks})


def simulate_pools(runs, items, cases=3):
    """The share of runs that fail, where both are independent draws from one model."""
    random, failed, info = (
        np.random.default_rng(items),
        0,
        RunInfo(date="", complete=True, reader_version=1),
    )
    for _ in range(runs):
        old, new = (
            Results(run=info, cases=[_pool(random, str(suite), items) for suite in range(cases)])
            for _ in range(2)
        )
        failed += bool(Baseline(old, ["m"], Gate()).compare(new).failures)
    return failed / runs
