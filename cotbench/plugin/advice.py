"""What a forecast's total means: how sure it is, where it goes, and how to halve it."""

import shlex
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from cotbench.asking.forecast.costs import Costs, Expected, Total
from cotbench.asking.forecast.rehearsal import Rehearsal
from cotbench.asking.forecast.samples import Samples
from cotbench.core.text import one_line
from cotbench.plugin.amounts import cost_and_time, money
from cotbench.plugin.schedule import seconds_to_report
from cotbench.report.wording import duration

_NAMED = 3  # This many of the suites that take most are named.
_MOSTLY_GUESSED = 0.3  # Guessing more than this share of the completion tokens is remarked on.
_WORTH_A_WORD = 0.1  # A doubt above this share of the total is remarked on.
_GIB = 2**30


class Setup(NamedTuple):
    """The circumstances of the run that is forecast."""

    workers: int
    start_seconds: float  # This is the time until its first case starts.
    process_bytes: int  # This is the size of a process that holds no model.
    max_time: float | None
    files: dict[str, str]  # Each suite's file is given as pytest's ids have it.


class Advice:
    def __init__(
        self, rehearsals: Sequence[Rehearsal], costs: Costs, samples: Samples, setup: Setup
    ) -> None:
        self._rehearsals, self._costs = rehearsals, costs
        self._samples, self._setup = samples, setup
        self._requests = list(costs.requests.values())
        self.total = self._total_with_overhead(self._requests)

    def _total_with_overhead(self, requests: Sequence[Expected]) -> Total:
        total = self._costs.total(requests)
        if total.seconds is None:
            return total
        return total._replace(seconds=total.seconds + self._overhead)

    @property
    def _overhead(self) -> float:
        replies = sum(
            len(rehearsed.trial.places)
            for rehearsal in self._rehearsals
            for rehearsed in rehearsal.trials
            if not rehearsed.graded
        )
        report = seconds_to_report(len(self._rehearsals), replies)
        return self._setup.start_seconds + self._costs.loading + report

    def lines(self) -> Iterator[str]:
        total = self.total
        yield from self._doubts()
        guessed = [
            expected for expected in self._requests if not self._samples.knows_shape(expected.kind)
        ]
        share = self._costs.total(guessed).completion_tokens / max(total.completion_tokens, 1)
        if share > _MOSTLY_GUESSED:
            yield f"{share:.0%} of the completion tokens go by replies to other kinds of prompt, as the sample has none of theirs."
        if total.seconds is not None:
            host, device = self._costs.memory(self._setup.process_bytes)
            on_a_gpu = f", and {device / _GIB:.1f} GiB on the GPU" if device else ""
            yield f"Peak memory: about {host / _GIB:.1f} GiB{on_a_gpu}."
            yield from self._within_max_time()
        yield from self._ways_to_save(total)

    def _doubts(self) -> Iterator[str]:
        totals = (self.total.dollars, money), (self.total.seconds, duration)
        ranges = [
            # The low end is by a factor, as a length can be many times the expected, but never
            # below 0.
            f"{in_words(total / (1 + doubt / total))} to {in_words(total + doubt)}"
            for (total, in_words), doubt in zip(totals, self._costs.doubt(), strict=True)
            if total and doubt > _WORTH_A_WORD * total
        ]
        if ranges:
            yield f"From so few replies, it could be {', and '.join(ranges)}. Each further --sample narrows that."

    def _within_max_time(self) -> Iterator[str]:
        if seconds := self._setup.max_time:
            seconds_by_case = (
                sum(r.seconds for r in requests) for requests in self._costs.by_case.values()
            )
            ended = bisect_right(list(accumulate(seconds_by_case)), seconds - self._overhead)
            yield f"Within --max-time, about {ended} of the {len(self._rehearsals)} cases would end."

    def _ways_to_save(self, total: Total) -> Iterator[str]:
        """Yield where most of the total goes, and how to halve it.

        It goes by dollars where the run costs any, or else by time, or else by requests.
        """
        field = "dollars" if total.dollars else "seconds" if total.seconds else "requests"

        def size(requests: Sequence[Expected]) -> float:
            return float(getattr(self._costs.total(requests), field))

        if not (whole := size(self._requests)):
            return
        files = self._setup.files
        shares = {
            name: size([r for r in self._requests if name in r.suites]) / whole
            for name in sorted(files)
        }
        ranked = sorted(shares, key=shares.__getitem__, reverse=True)
        if len(ranked) > 1:
            listed = ", ".join(f"{name} ({shares[name]:.0%})" for name in ranked[:_NAMED])
            yield one_line(
                f"The suites that take most: {listed}. Those are shares of the {field}, and overlap."
            )
        stages: dict[str, list[Expected]] = defaultdict(list)
        for expected in (expected for expected in self._requests if ranked[0] in expected.suites):
            stages[expected.kind.stage].append(expected)
        if len(stages) > 1:
            sizes = sorted(
                ((size(requests), name) for name, requests in stages.items()), reverse=True
            )
            parts = (f"{name} {amount / whole:.0%}" for amount, name in sizes)
            yield one_line(f"The stages of {ranked[0]}: {', '.join(parts)} of the whole.")
        ways = [*self._by_dropping(ranked, size, whole / 2), *self._by_limit(size, whole / 2)]
        for option, rest in ways:
            yield one_line(
                f"To halve it: {option} leaves {cost_and_time(self._total_with_overhead(rest))}."
            )
        if not ways:
            yield "No --limit halves it, as most of it does not depend on the number of items."

    def _by_dropping(
        self, ranked: list[str], size: Callable[[Sequence[Expected]], float], aim: float
    ) -> Iterator[tuple[str, list[Expected]]]:
        for count in range(1, min(_NAMED + 1, len(ranked))):
            dropped = set(ranked[:count])
            if (
                size(rest := [expected for expected in self._requests if expected.suites - dropped])
                <= aim
            ):
                paths = (self._setup.files[name] for name in ranked[:count])
                yield " ".join(shlex.quote(f"--deselect={path}") for path in paths), rest
                return

    def _by_limit(
        self, size: Callable[[Sequence[Expected]], float], aim: float
    ) -> Iterator[tuple[str, list[Expected]]]:
        def within(limit: int) -> list[Expected]:
            return [expected for expected in self._requests if expected.place < limit]

        limits = range(1, max(expected.place for expected in self._requests) + 1)
        if limit := bisect_right(limits, aim, key=lambda limit: size(within(limit))):
            yield f"--limit={limit}", within(limit)
