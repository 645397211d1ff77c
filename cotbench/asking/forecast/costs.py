"""The time, dollars and memory that the missing requests can be expected to take."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from math import hypot, sqrt
from typing import NamedTuple

from cotbench.asking.forecast.rehearsal import Rehearsal, Round
from cotbench.asking.forecast.samples import Kind, Samples, Shape
from cotbench.asking.forecast.sizes import Prefixes, Sizes
from cotbench.models.owner import Owner
from cotbench.models.pace import Pace

_UNKNOWN = Pace(evidence=0)
_FORCED = ("scores", "totals")
_BYTES_A_TOKEN = 600  # of a reply with its signals, which its case holds until it is judged


@dataclass
class Expected:
    """Of one request."""

    kind: Kind
    place: int  # of the first item that needs it
    prompt_tokens: float
    computed: float  # of the prompt's tokens; a local model has the others in its cache
    completion_tokens: float
    seconds: float = 0
    suites: set[str] = field(default_factory=set)


class Total(NamedTuple):
    requests: int
    prompt_tokens: float
    completion_tokens: float
    dollars: float | None  # None where a price or a pace is unknown
    seconds: float | None


class Costs:
    """Cases are added in the run's order. A request that they share is priced once."""

    def __init__(self, owner: Owner, samples: Samples, sizes: Sizes, workers: int) -> None:
        self.requests: dict[str, Expected] = {}  # by key
        self.of_case: dict[str, list[Expected]] = {}  # what each is the first to ask
        self._owner, self._samples, self._sizes, self._workers = owner, samples, sizes, workers
        self._lengths, self.pace = cache(samples.lengths), cache(owner.pace)
        self._cached: dict[str, float] = defaultdict(float)  # tokens at the peak, by model

    def add(self, case: Rehearsal) -> None:
        new = self.of_case[case.case.name.id] = []
        for model in case.case.every_model:
            own = self._new_requests(case, model)
            self._share_out_the_time(case, model, own)
            new += own.values()

    def _new_requests(self, case: Rehearsal, model: str) -> dict[str, Expected]:
        pace, prefixes, new = self.pace(model) or _UNKNOWN, Prefixes(), dict[str, Expected]()
        stages: dict[Shape, list[Round]] = defaultdict(list)  # the trials go through them together
        for each in (each for each in case.rounds if each.kind.model == model):
            stages[each.kind.shape].append(each)
        held = 0.0
        for rounds in stages.values():
            own = {key: each for r in rounds for key, each in self._price(case, r, prefixes)}
            tokens = sum(each.computed + each.completion_tokens for each in own.values())
            running = tokens * min(1, pace.lanes / max(len(own), 1))
            self._cached[model] = max(self._cached[model], min(running, pace.most_tokens))
            if (held := held + tokens) > pace.kept_tokens:
                held = 0
                prefixes.forget()
            new |= own
        return new

    def _price(
        self, case: Rehearsal, asked: Round, prefixes: Prefixes
    ) -> Iterable[tuple[str, Expected]]:
        lengths = self._lengths(asked.kind)
        usual = lengths.mean if lengths else asked.kind.shape.most_tokens / 2
        for _, key, request, place, _ in asked.wanted:
            if (known := self.requests.get(key)) is None:
                rate, text = self._sizes.rate(asked), request.as_text
                written = usual if request.forced is None else rate * len(request.forced)
                computed = rate * prefixes.unshared(request, text)
                known = Expected(asked.kind, place, rate * len(text), computed, written)
                self.requests[key] = known
                yield key, known
            known.place = min(known.place, place)
            known.suites.add(case.case.name.suite)

    def _share_out_the_time(self, case: Rehearsal, model: str, new: dict[str, Expected]) -> None:
        """A case waits for its lanes to clear, or for its trials' slowest replies, if that is longer."""
        if not (new and (pace := self.pace(model))):
            return
        waits = [_wait(pace, each.kind, each.completion_tokens) for each in new.values()]
        slowest = max(sum(self._slowest(r, new, pace) for r in own.rounds) for own in case.trials)
        waiting = max(sum(waits) / pace.lanes, slowest / self._workers, pace.gap * len(new))
        for each, share in zip(new.values(), _shares(waits), strict=True):
            work = pace.per_prompt_token * each.computed + pace.per_token * each.completion_tokens
            each.seconds = work + share * waiting

    def _slowest(self, asked: Round, new: Collection[str], pace: Pace) -> float:
        if not (count := sum(each.key in new for each in asked.wanted)):
            return 0
        lengths = self._lengths(asked.kind)
        return _wait(pace, asked.kind, lengths.longest_of(count) if lengths else 0)

    def total(self, requests: Iterable[Expected]) -> Total:
        by_model: dict[str, list[Expected]] = defaultdict(list)
        for each in requests:
            by_model[each.kind.model].append(each)
        every = [each for own in by_model.values() for each in own]
        prices = [self._owner.price(model, *_tokens(own)) for model, own in by_model.items()]
        return Total(
            len(every),
            *_tokens(every),
            None if None in prices else sum(filter(None, prices)),
            sum(each.seconds for each in every) if all(map(self.pace, by_model)) else None,
        )

    def doubt(self) -> tuple[float, float]:
        """Two standard errors of the total's dollars and seconds, from the replies' lengths alone."""
        groups: dict[object, list[Kind]] = defaultdict(list)
        counts = Counter(each.kind for each in self.requests.values())
        for kind in counts:  # those that go by the same replies err together
            apart = self._samples.own(kind) or self._samples.kindred(kind)
            groups[kind if apart else (kind.model, kind.shape)].append(kind)
        dollars, seconds = [], []
        for first, *others in groups.values():
            if first.shape.role in _FORCED or not (lengths := self._lengths(first)):
                continue
            replies = len(self._samples.own(first)) + 1
            # A few replies that agree do not show that none runs longer.
            variance = lengths.variance + lengths.mean**2 / replies
            tokens = 2 * sum(counts[each] for each in (first, *others)) * sqrt(variance / replies)
            pace = self.pace(first.model) or _UNKNOWN
            dollars.append(self._owner.price(first.model, 0, tokens) or 0)
            seconds.append(tokens * (pace.per_token + pace.wait_per_token / pace.lanes))
        return hypot(*dollars), hypot(*seconds)

    @property
    def _paces(self) -> dict[str, Pace]:
        models = dict.fromkeys(each.kind.model for each in self.requests.values())
        return {model: pace for model in models if (pace := self.pace(model))}

    @property
    def loading(self) -> float:
        return sum(pace.loading for pace in self._paces.values())

    def memory(self, process: int) -> tuple[float, float]:
        """On the host and the device, with one local model at a time. `process` holds none."""
        replies = sorted(_BYTES_A_TOKEN * _tokens(own)[1] for own in self.of_case.values())
        workers = process * self._workers if self._workers > 1 else 0
        hosts = [process, *(self._host_bytes(model, pace) for model, pace in self._paces.items())]
        device = max((pace.device_bytes for pace in self._paces.values()), default=0)
        return max(hosts) + workers + sum(replies[-self._workers :]), device

    def _host_bytes(self, model: str, pace: Pace) -> float:
        own = (each for each in self.requests.values() if each.kind.model == model)
        kept = min(sum(each.computed + each.completion_tokens for each in own), pace.kept_tokens)
        cached = pace.token_bytes * max(kept, self._cached[model])
        return max(pace.loading_bytes, pace.working_bytes + cached)


def _wait(pace: Pace, kind: Kind, written: float) -> float:
    forced = kind.shape.role in _FORCED  # all its tokens go in one step
    return pace.wait + pace.wait_per_token * (1 if forced else written)


def _shares(amounts: Sequence[float]) -> list[float]:
    whole = sum(amounts)
    return [each / whole if whole else 1 / len(amounts) for each in amounts]


def _tokens(requests: Sequence[Expected]) -> tuple[float, float]:
    return sum(r.prompt_tokens for r in requests), sum(r.completion_tokens for r in requests)
