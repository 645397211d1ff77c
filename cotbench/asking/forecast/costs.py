"""The time, dollars and memory that the missing requests can be expected to take."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from math import hypot, sqrt
from typing import NamedTuple

from cotbench.asking.forecast.rehearsal import Rehearsal, Round
from cotbench.asking.forecast.samples import LOOKING, Kind, Samples, Shape
from cotbench.asking.forecast.sizes import Prefixes, Sizes
from cotbench.models.owner import Owner
from cotbench.models.pace import Pace

_UNKNOWN = Pace(evidence=0)
_FORCED = ("scores", *LOOKING)
# A case holds each reply with its signals until it is judged, at about this size.
_BYTES_A_TOKEN = 600


@dataclass
class Expected:
    """What one missing request is expected to take."""

    kind: Kind
    place: int  # This is the place of the first item that needs it.
    prompt_tokens: float
    computed: float  # A local model computes these prompt tokens, and has the rest in its cache.
    completion_tokens: float
    seconds: float = 0
    suites: set[str] = field(default_factory=set)


class Total(NamedTuple):
    requests: int
    prompt_tokens: float
    completion_tokens: float
    dollars: float | None  # This or `seconds` is None where a price or a pace is unknown.
    seconds: float | None


class Costs:
    """Prices the cases, which are added in the run's order. A shared request is priced once."""

    def __init__(self, owner: Owner, samples: Samples, sizes: Sizes, workers: int) -> None:
        self.requests: dict[str, Expected] = {}  # by key
        # Each request is listed under the first case to ask it.
        self.by_case: dict[str, list[Expected]] = {}
        self._owner, self._samples, self._sizes, self._workers = owner, samples, sizes, workers
        self._lengths, self.pace = cache(samples.lengths), cache(owner.pace)
        self._cached: dict[str, float] = defaultdict(float)  # tokens at the peak, by model

    def add(self, rehearsal: Rehearsal) -> None:
        new = self.by_case[rehearsal.case.name.id] = []
        for model in rehearsal.case.every_model:
            requests = self._new_requests(rehearsal, model)
            self._share_out_the_time(rehearsal, model, requests)
            new += requests.values()

    def _new_requests(self, rehearsal: Rehearsal, model: str) -> dict[str, Expected]:
        pace, prefixes, new = self.pace(model) or _UNKNOWN, Prefixes(), dict[str, Expected]()
        # The trials go through the stages together.
        stages: dict[Shape, list[Round]] = defaultdict(list)
        for round_ in (round_ for round_ in rehearsal.rounds if round_.kind.model == model):
            stages[round_.kind.shape].append(round_)
        tokens_in_cache = 0.0
        for rounds in stages.values():
            priced = {
                key: expected
                for round_ in rounds
                for key, expected in self._price(rehearsal, round_, prefixes)
            }
            tokens = sum(
                expected.computed + expected.completion_tokens for expected in priced.values()
            )
            running = tokens * min(1, pace.lanes / max(len(priced), 1))
            self._cached[model] = max(self._cached[model], min(running, pace.most_tokens))
            if (tokens_in_cache := tokens_in_cache + tokens) > pace.kept_tokens:
                tokens_in_cache = 0
                prefixes.forget()
            new |= priced
        return new

    def _price(
        self, rehearsal: Rehearsal, round_: Round, prefixes: Prefixes
    ) -> Iterable[tuple[str, Expected]]:
        lengths = self._lengths(round_.kind)
        usual = lengths.mean if lengths else round_.kind.shape.guess
        for _, key, request, place, _ in round_.wanted:
            if (expected := self.requests.get(key)) is None:
                rate, text = self._sizes.rate(round_), request.as_text
                written = usual if request.forced is None else rate * len(request.forced)
                computed = rate * prefixes.unshared(request, text)
                expected = Expected(round_.kind, place, rate * len(text), computed, written)
                self.requests[key] = expected
                yield key, expected
            expected.place = min(expected.place, place)
            expected.suites.add(rehearsal.case.name.suite)

    def _share_out_the_time(
        self, rehearsal: Rehearsal, model: str, new: dict[str, Expected]
    ) -> None:
        """Set the seconds of each new request: its own work, and a share of the case's wait.

        A case waits for its lanes to clear, or for its trials' slowest replies if that is longer.
        """
        if not (new and (pace := self.pace(model))):
            return
        waits = [
            _wait_seconds(pace, expected.kind, expected.completion_tokens)
            for expected in new.values()
        ]
        slowest = max(
            sum(self._slowest_wait(round_, new, pace) for round_ in trial.rounds)
            for trial in rehearsal.trials
        )
        waiting = max(sum(waits) / pace.lanes, slowest / self._workers, pace.gap * len(new))
        for expected, share in zip(new.values(), _shares(waits), strict=True):
            work = (
                pace.per_prompt_token * expected.computed
                + pace.per_token * expected.completion_tokens
            )
            expected.seconds = work + share * waiting

    def _slowest_wait(self, round_: Round, new: Collection[str], pace: Pace) -> float:
        if not (count := sum(wanted.key in new for wanted in round_.wanted)):
            return 0
        lengths = self._lengths(round_.kind)
        return _wait_seconds(pace, round_.kind, lengths.longest_of(count) if lengths else 0)

    def total(self, requests: Iterable[Expected]) -> Total:
        by_model: dict[str, list[Expected]] = defaultdict(list)
        for expected in requests:
            by_model[expected.kind.model].append(expected)
        all_requests = [expected for group in by_model.values() for expected in group]
        prices = [self._owner.price(model, *_tokens(group)) for model, group in by_model.items()]
        return Total(
            len(all_requests),
            *_tokens(all_requests),
            None if None in prices else sum(filter(None, prices)),
            sum(expected.seconds for expected in all_requests)
            if all(map(self.pace, by_model))
            else None,
        )

    def doubt(self) -> tuple[float, float]:
        """Two standard errors of the total's dollars and seconds, from reply lengths alone."""
        groups: dict[object, list[Kind]] = defaultdict(list)
        counts = Counter(expected.kind for expected in self.requests.values())
        for kind in counts:  # Kinds that are estimated from the same replies err together.
            has_replies = self._samples.of_kind(kind) or self._samples.kindred(kind)
            groups[kind if has_replies else (kind.model, kind.shape)].append(kind)
        dollars, seconds = [], []
        for first, *others in groups.values():
            if first.shape.role in _FORCED or not (lengths := self._lengths(first)):
                continue
            replies = len(self._samples.of_kind(first)) + 1
            # A few replies that agree do not show that none runs longer.
            variance = lengths.variance + lengths.mean**2 / replies
            tokens = (
                2 * sum(counts[member] for member in (first, *others)) * sqrt(variance / replies)
            )
            pace = self.pace(first.model) or _UNKNOWN
            dollars.append(self._owner.price(first.model, 0, tokens) or 0)
            seconds.append(tokens * (pace.per_token + pace.wait_per_token / pace.lanes))
        return hypot(*dollars), hypot(*seconds)

    @property
    def _paces(self) -> dict[str, Pace]:
        models = dict.fromkeys(expected.kind.model for expected in self.requests.values())
        return {model: pace for model in models if (pace := self.pace(model))}

    @property
    def loading(self) -> float:
        return sum(pace.loading for pace in self._paces.values())

    def memory(self, process: int) -> tuple[float, float]:
        """The peak bytes on the host and on the device, with one local model loaded at a time.

        `process` is the size of a process that holds no model.
        """
        replies = sorted(
            _BYTES_A_TOKEN * _tokens(requests)[1] for requests in self.by_case.values()
        )
        workers = process * self._workers if self._workers > 1 else 0
        hosts, devices = [float(process)], [0.0]
        for model, pace in self._paces.items():
            cached = self._cached_tokens(model, pace)
            hosts.append(pace.working_bytes + pace.token_bytes * cached)
            # A GPU's cache doubles as it fills, and takes all of that room at once.
            doubled = min(2 * cached, pace.most_tokens)
            devices.append(pace.device_bytes + pace.device_token_bytes * doubled)
        return max(hosts) + workers + sum(replies[-self._workers :]), max(devices)

    def _cached_tokens(self, model: str, pace: Pace) -> float:
        requests = (expected for expected in self.requests.values() if expected.kind.model == model)
        kept = min(
            sum(expected.computed + expected.completion_tokens for expected in requests),
            pace.kept_tokens,
        )
        return max(kept, self._cached[model])


def _wait_seconds(pace: Pace, kind: Kind, written: float) -> float:
    forced = kind.shape.role in _FORCED  # A forced pass computes all its tokens in one step.
    return pace.wait + pace.wait_per_token * (1 if forced else written)


def _shares(amounts: Sequence[float]) -> list[float]:
    whole = sum(amounts)
    return [amount / whole if whole else 1 / len(amounts) for amount in amounts]


def _tokens(requests: Sequence[Expected]) -> tuple[float, float]:
    return sum(r.prompt_tokens for r in requests), sum(r.completion_tokens for r in requests)
