"""A dry run's forecast, as a table of suites."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from tabulate import tabulate

from cotbench.asking.forecast.bounds import Bound, Bounding, in_all
from cotbench.asking.forecast.costs import Costs, Expected
from cotbench.asking.forecast.rehearsal import Rehearsal
from cotbench.asking.forecast.samples import Samples
from cotbench.asking.forecast.sizes import Sizes
from cotbench.core.text import one_line
from cotbench.models.owner import Owner
from cotbench.plugin.advice import Advice, Setup
from cotbench.plugin.amounts import as_cells, cost_and_time, count, money
from cotbench.report.wording import span


def prompt_lines(rehearsals: Sequence[Rehearsal]) -> Iterator[str]:
    """Yield a prompt of each arm of each suite's first case.

    Suites share arms, so each text is shown only once.
    """
    firsts = {(r.case.name.model, r.case.name.suite): r for r in reversed(rehearsals) if r.prompts}
    name_by_text: dict[str, str] = {}
    for _, rehearsal in sorted(firsts.items()):
        for arm, text in rehearsal.prompts.items():
            name = one_line(f"{rehearsal.case.name.id}, {arm}")
            first = name_by_text.setdefault(text, name)
            yield f"--- {name}\n{text}\n" if first == name else f"--- {name}: as in {first}"


class ForecastText:
    def __init__(
        self, rehearsals: Sequence[Rehearsal], owner: Owner, samples: Samples, setup: Setup
    ) -> None:
        self._rehearsals, self._samples, self._setup = rehearsals, samples, setup
        self._suites: dict[tuple[str, str], list[Rehearsal]] = defaultdict(list)
        for rehearsal in sorted(rehearsals, key=lambda r: (r.case.name.model, r.case.name.suite)):
            self._suites[rehearsal.case.name.suite, rehearsal.case.name.model].append(rehearsal)
        sizes = Sizes(owner, samples)
        bounding = Bounding(owner, sizes)
        self._bounds = {
            r.case.name.id: bounding.bound_for(r)
            for of_suite in self._suites.values()
            for r in of_suite
        }
        self._usual = in_all(map(Bounding(owner, sizes, usual=True).bound_for, rehearsals))
        self._costs = Costs(owner, samples, sizes, setup.workers)
        self._sampled = not any(rehearsal.stopped for rehearsal in rehearsals)
        for rehearsal in rehearsals if self._sampled else ():
            self._costs.add(rehearsal)

    def lines(self, whole: bool) -> Iterator[str]:
        yield from self._expected_lines(whole) if self._sampled else self._bound_lines(whole)
        for rehearsal in (rehearsal for rehearsal in self._rehearsals if rehearsal.unmeasurable):
            yield one_line(f"{rehearsal.case.name.id} would ask nothing: {rehearsal.unmeasurable}")
        for rehearsal in self._rehearsals:
            if why := next(filter(None, (trial.gave_up for trial in rehearsal.trials)), None):
                doubt = (
                    "If it does not, it takes more"
                    if rehearsal.rounds
                    else "Those replies are stored"
                )
                yield one_line(
                    f"{rehearsal.case.name.id} is expected to end unmeasurable: {why}. {doubt}."
                )
        if not whole:
            yield "There is no total, as not every case could be counted. The errors are above."

    def _table(
        self,
        headers: list[str],
        cells: Callable[[list[Rehearsal]], list[str]],
        total: list[str] | None,
    ) -> str:
        rows = [
            [
                *name,
                *(
                    ["failed"]
                    if any(rehearsal.error for rehearsal in rehearsals)
                    else cells(rehearsals)
                ),
            ]
            for name, rehearsals in self._suites.items()
        ]
        rows += [["total", "", *total]] if total else []
        headers = ["suite", "model", *headers]
        padded = [[*map(one_line, row), *[""] * (len(headers) - len(row))] for row in rows]
        return tabulate(padded, headers, disable_numparse=True)

    def _bound_lines(self, whole: bool) -> Iterator[str]:
        def cells(rehearsals: Sequence[Rehearsal]) -> list[str]:
            fewest, most, read, written, dollars = self._bound(rehearsals)
            return [span(fewest, most), count(read), count(written), money(dollars)]

        headers = ["requests", "most prompt tokens", "most completion tokens", "most cost"]
        yield self._table(headers, cells, cells(self._rehearsals) if whole else None)
        yield "A request that suites share is counted under the first of them."
        if (
            whole
            and self._usual.completion_tokens < self._bound(self._rehearsals).completion_tokens
        ):
            cost = f", and {money(self._usual.dollars)}" if self._usual.dollars else ""
            yield (
                "Replies may run to their natural end, and few reach the limit. At a tenth of it, "
                f"they take up to {count(self._usual.completion_tokens)} completion tokens{cost}."
            )
        yield "These are bounds. For the expected hours, dollars and memory, add --sample."

    def _bound(self, rehearsals: Sequence[Rehearsal]) -> Bound:
        return in_all(self._bounds[rehearsal.case.name.id] for rehearsal in rehearsals)

    def _expected_lines(self, whole: bool) -> Iterator[str]:
        def cells(rehearsals: Sequence[Rehearsal]) -> list[str]:
            asked = self._asked_by(rehearsals)
            alone = self._costs.total(expected for expected in asked if len(expected.suites) == 1)
            return [*as_cells(self._costs.total(asked)), cost_and_time(alone)]

        advice = Advice(self._rehearsals, self._costs, self._samples, self._setup)
        headers = ["requests", "prompt tokens", "completion tokens", "cost", "time"]
        yield self._table(
            [*headers, "dropping it saves"], cells, as_cells(advice.total) if whole else None
        )
        yield "Suites share requests, which the total counts once. It includes loading and the report."
        if whole and self._costs.requests:
            bound = self._bound(self._rehearsals)
            most = f", and at most {money(bound.dollars)}" if bound.dollars else ""
            yield f"Whatever the replies are, it takes {span(bound.fewest, bound.most)} requests{most}."
            yield from advice.lines()

    def _asked_by(self, rehearsals: Sequence[Rehearsal]) -> list[Expected]:
        keys = {
            wanted.key
            for rehearsal in rehearsals
            for round_ in rehearsal.rounds
            for wanted in round_.wanted
        }
        return [self._costs.requests[key] for key in keys]
