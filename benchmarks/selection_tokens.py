"""Where the tokens of selection/learningscape go, and what its draws share.

It goes by the store's sample, so first run that suite with --dry-run --sample.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

from tabulate import tabulate

from cotbench.asking.forecast.costs import Costs
from cotbench.asking.forecast.rehearsal import rehearse_all
from cotbench.asking.forecast.samples import Samples
from cotbench.asking.forecast.sizes import Sizes
from cotbench.models.opening import BackendOpener
from cotbench.models.owner import Owner
from cotbench.models.registry import read_registry
from cotbench.models.reuse import Policy
from cotbench.report.exhibits import EXHIBITS
from cotbench.store.database import Store
from cotbench.suite.expansion import expand
from cotbench.suite.options import Expansion


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--store", type=Path, default=Path(".cotbench"))
    parser.add_argument("--data-dir", type=Path)
    parser.add_argument("--max-tokens", type=int)
    given = parser.parse_args()
    store = Store(given.store)
    owner = Owner(
        read_registry(), BackendOpener(store, dry_run=True).open, store, policy=Policy(fresh=True)
    )
    options = Expansion(
        [given.model], data_dir=given.data_dir, max_tokens=given.max_tokens, exhibits=EXHIBITS
    )
    cases, samples = expand(Path("suites/selection/learningscape.yaml"), options), Samples(store)
    costs = Costs(owner, samples, Sizes(owner, samples), workers=1)
    stages: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for case in rehearse_all(cases, owner, samples):
        costs.add(case)
        task = case.case.name.task
        for round_ in case.rounds:
            stages[task, round_.kind.stage]["asked"] += len(round_.wanted)
        for cost in costs.by_case[case.case.name.id]:
            stages[task, cost.kind.stage].update(
                sent=1,
                prompt=round(cost.prompt_tokens),
                computed=round(cost.computed),
                written=round(cost.completion_tokens),
            )
    columns = ["asked", "sent", "prompt", "computed", "written"]
    rows = [[*name, *(counts[column] for column in columns)] for name, counts in stages.items()]
    print(tabulate(rows, ["task", "stage", *columns], intfmt=","))


if __name__ == "__main__":
    main()
