"""A dry run's forecast, in words."""

import shlex
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from tabulate import tabulate

from cotbench.asking.forecast.bounds import Bound, Bounding, in_all
from cotbench.asking.forecast.costs import Costs, Expected, Total
from cotbench.asking.forecast.rehearsal import Rehearsal
from cotbench.asking.forecast.samples import Samples
from cotbench.asking.forecast.sizes import Sizes
from cotbench.core.text import one_line
from cotbench.models.owner import Owner
from cotbench.plugin.schedule import seconds_to_report
from cotbench.report.wording import duration, span

_SAMPLE = "add --sample, which asks the model for five minutes at most"
_NAMED = 3  # of the suites that take most
_MOSTLY_GUESSED = 0.3  # of the completion tokens
_GIB = 2**30


class Setup(NamedTuple):
    """Of the run that is forecast."""

    workers: int
    process_bytes: int  # of one that holds no model
    max_time: float | None
    files: dict[str, str]  # by suite, as pytest's ids have them


def prompt_lines(rehearsals: Sequence[Rehearsal]) -> Iterator[str]:
    """Of each suite's first case. Suites share arms, so each text comes once."""
    firsts = {(r.case.name.model, r.case.name.suite): r for r in reversed(rehearsals) if r.prompts}
    seen: dict[str, str] = {}
    for _, own in sorted(firsts.items()):
        for arm, text in own.prompts.items():
            name = one_line(f"{own.case.name.id}, {arm}")
            first = seen.setdefault(text, name)
            yield f"--- {name}\n{text}\n" if first == name else f"--- {name}: as in {first}"


class ForecastText:
    def __init__(
        self,
        rehearsals: Sequence[Rehearsal],
        owner: Owner,
        samples: Samples,
        setup: Setup,
    ) -> None:
        self._rehearsals, self._samples, self._setup = rehearsals, samples, setup
        self._suites: dict[tuple[str, str], list[Rehearsal]] = defaultdict(list)
        for each in sorted(rehearsals, key=lambda r: (r.case.name.model, r.case.name.suite)):
            self._suites[each.case.name.suite, each.case.name.model].append(each)
        sizes = Sizes(owner, samples)
        bounding = Bounding(owner, sizes)
        self._bounds = {
            r.case.name.id: bounding.of(r) for own in self._suites.values() for r in own
        }
        self._costs = Costs(owner, samples, sizes, setup.workers)
        self._sampled = not any(each.stopped for each in rehearsals)
        for each in rehearsals if self._sampled else ():
            self._costs.add(each)
        self._requests = list(self._costs.requests.values())

    def lines(self, whole: bool) -> Iterator[str]:
        yield from self._expected(whole) if self._sampled else self._bounded(whole)
        for each in (each for each in self._rehearsals if each.unmeasurable):
            yield one_line(f"{each.case.name.id} would ask nothing: {each.unmeasurable}")
        for each in self._rehearsals:
            if why := next(filter(None, (own.gave_up for own in each.trials)), None):
                doubt = (
                    "If it does not, it takes more" if each.rounds else "Those replies are stored"
                )
                yield one_line(
                    f"{each.case.name.id} is expected to end unmeasurable: {why}. {doubt}."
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
            [*name, *(["failed"] if any(each.error for each in own) else cells(own))]
            for name, own in self._suites.items()
        ]
        rows += [["total", "", *total]] if total else []
        headers = ["suite", "model", *headers]
        padded = [[*map(one_line, row), *[""] * (len(headers) - len(row))] for row in rows]
        return tabulate(padded, headers, disable_numparse=True)

    def _bounded(self, whole: bool) -> Iterator[str]:
        def cells(own: Sequence[Rehearsal]) -> list[str]:
            fewest, most, read, written, dollars = self._bound(own)
            return [span(fewest, most), _count(read), _count(written), _dollars(dollars)]

        headers = ["requests", "most prompt tokens", "most completion tokens", "most cost"]
        yield self._table(headers, cells, cells(self._rehearsals) if whole else None)
        yield "A request that suites share is counted under the first of them."
        yield f"These are bounds. For the expected hours, dollars and memory, {_SAMPLE}."

    def _bound(self, own: Sequence[Rehearsal]) -> Bound:
        return in_all(self._bounds[each.case.name.id] for each in own)

    def _expected(self, whole: bool) -> Iterator[str]:
        def cells(own: Sequence[Rehearsal]) -> list[str]:
            asked = self._asked_by(own)
            alone = self._costs.total(each for each in asked if len(each.suites) == 1)
            return [*_cells(self._costs.total(asked)), _amounts(alone)]

        total = self._in_all(self._requests)
        headers = ["requests", "prompt tokens", "completion tokens", "cost", "time"]
        yield self._table([*headers, "dropping it saves"], cells, _cells(total) if whole else None)
        yield "Suites share requests, which the total counts once. It includes loading and the report."
        if whole and self._requests:
            yield from self._advice(total)

    def _asked_by(self, own: Sequence[Rehearsal]) -> list[Expected]:
        keys = {each.key for case in own for asked in case.rounds for each in asked.wanted}
        return [self._costs.requests[key] for key in keys]

    def _in_all(self, requests: Sequence[Expected]) -> Total:
        total = self._costs.total(requests)
        if total.seconds is None:
            return total
        return total._replace(seconds=total.seconds + self._overhead)

    @property
    def _overhead(self) -> float:
        replies = sum(len(own.trial.places) for each in self._rehearsals for own in each.trials)
        return self._costs.loading + seconds_to_report(len(self._rehearsals), replies)

    def _advice(self, total: Total) -> Iterator[str]:
        bound = self._bound(self._rehearsals)
        most = f", and at most {_dollars(bound.dollars)}" if bound.dollars else ""
        yield f"Whatever the replies are, it takes {span(bound.fewest, bound.most)} requests{most}."
        guessed = [each for each in self._requests if not self._samples.knows_shape(each.kind)]
        share = self._costs.total(guessed).completion_tokens / max(total.completion_tokens, 1)
        if share > _MOSTLY_GUESSED:
            yield f"{share:.0%} of the completion tokens go by replies to other kinds of prompt: {_SAMPLE}."
        if total.seconds is not None:
            host, device = self._costs.memory(self._setup.process_bytes)
            on_a_gpu = f", and {device / _GIB:.1f} GiB on the GPU" if device else ""
            yield f"Peak memory: about {host / _GIB:.1f} GiB{on_a_gpu}."
            yield from self._within_max_time()
        yield from self._largest(total)

    def _within_max_time(self) -> Iterator[str]:
        if seconds := self._setup.max_time:
            each = (sum(r.seconds for r in own) for own in self._costs.of_case.values())
            ended = bisect_right(list(accumulate(each)), seconds - self._overhead)
            yield f"Within --max-time, about {ended} of the {len(self._rehearsals)} cases would end."

    def _largest(self, total: Total) -> Iterator[str]:
        """By dollars where it costs any, or else by time, or else by requests."""
        field = "dollars" if total.dollars else "seconds" if total.seconds else "requests"

        def size(requests: Sequence[Expected]) -> float:
            return float(getattr(self._costs.total(requests), field))

        if not (whole := size(self._requests)):
            return
        names = {suite for suite, _ in self._suites}
        shares = {
            n: size([r for r in self._requests if n in r.suites]) / whole for n in sorted(names)
        }
        ranked = sorted(shares, key=shares.__getitem__, reverse=True)
        if len(ranked) > 1:
            listed = ", ".join(f"{name} ({shares[name]:.0%})" for name in ranked[:_NAMED])
            yield one_line(f"The suites that take most: {listed}.")
        stages: dict[str, list[Expected]] = defaultdict(list)
        for each in (each for each in self._requests if ranked[0] in each.suites):
            stages[each.kind.stage].append(each)
        if len(stages) > 1:
            sizes = sorted(((size(own), name) for name, own in stages.items()), reverse=True)
            parts = (f"{name} {amount / whole:.0%}" for amount, name in sizes)
            yield one_line(f"The stages of {ranked[0]}: {', '.join(parts)} of the whole.")
        ways = [*self._by_dropping(ranked, size, whole / 2), *self._by_limit(size, whole / 2)]
        for option, rest in ways:
            yield one_line(f"To halve it: {option} leaves {_amounts(self._in_all(rest))}.")
        if not ways:
            yield "No --limit halves it, as most of it does not depend on the number of items."

    def _by_dropping(
        self, ranked: list[str], size: Callable[[Sequence[Expected]], float], aim: float
    ) -> Iterator[tuple[str, list[Expected]]]:
        for count in range(1, min(_NAMED + 1, len(ranked))):
            dropped = set(ranked[:count])
            if size(rest := [each for each in self._requests if each.suites - dropped]) <= aim:
                paths = (self._setup.files[name] for name in ranked[:count])
                yield " ".join(shlex.quote(f"--deselect={each}") for each in paths), rest
                return

    def _by_limit(
        self, size: Callable[[Sequence[Expected]], float], aim: float
    ) -> Iterator[tuple[str, list[Expected]]]:
        def within(limit: int) -> list[Expected]:
            return [each for each in self._requests if each.place < limit]

        limits = range(1, max(each.place for each in self._requests) + 1)
        if limit := bisect_right(limits, aim, key=lambda each: size(within(each))):
            yield f"--limit={limit}", within(limit)


def _count(amount: float) -> str:
    return f"{amount:,.0f}"


def _dollars(amount: float | None) -> str:
    return "no known price" if amount is None else f"${amount:,.{4 if amount < 1 else 2}f}"


def _time(seconds: float | None) -> str:
    return "no known pace" if seconds is None else duration(seconds)


def _amounts(total: Total) -> str:
    return f"{_dollars(total.dollars)}, {_time(total.seconds)}".removeprefix("$0.0000, ")


def _cells(total: Total) -> list[str]:
    return [*map(_count, total[:3]), _dollars(total.dollars), _time(total.seconds)]
