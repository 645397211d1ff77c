"""Recognising a baseline's case under today's names, and saying how the two differ."""

import re
from collections.abc import Iterator
from typing import Any

from cotbench.core.arm import became_levels
from cotbench.core.results import CaseResult


def under_todays_names(old: CaseResult, new: CaseResult) -> CaseResult:
    """Rename the baseline's arms that a sweep has taken over. They keep their order."""
    names = became_levels(
        {name: arm.setup for name, arm in old.arms.items()},
        {name: (arm.setup.method, arm.setup.settings) for name, arm in new.arms.items()},
        {name for name, arm in new.arms.items() if arm.setup.level},
    )
    if not names:
        return old

    def renamed(by_arm: dict[str, Any]) -> dict[str, Any]:
        return {names.get(name, name): value for name, value in by_arm.items()}

    word = rf"(?<![\w.@])(?:{'|'.join(map(re.escape, sorted(names, key=len)[::-1]))})(?![\w@])"
    columns = {
        measure: column.model_copy(
            update={"arms": renamed(column.arms), "seed_means": renamed(column.seed_means)}
        )
        for measure, column in old.table.columns.items()
    }
    return old.model_copy(
        update={
            "arms": renamed(old.arms),
            "table": old.table.model_copy(update={"columns": columns}),
            "statistic": re.sub(word, lambda match: names[match[0]], old.statistic),
            "chosen": old.chosen and names.get(old.chosen, old.chosen),
        }
    )


def have_other_judges(old: CaseResult, new: CaseResult) -> bool:
    """Whether the judge or the rubric differs, if only in a column that the rubric quotes."""
    if not (old.judge and new.judge):
        return False
    before = dict(zip(old.items, old.judge.rubrics, strict=False))
    now = zip(new.items, new.judge.rubrics, strict=False)
    quotes_differ = any(before.get(item, rubric) != rubric for item, rubric in now)
    servers = {old.judge.served_as, new.judge.served_as} - {""}
    return old.judge.digest != new.judge.digest or quotes_differ or len(servers) > 1


def claim_in_words(case: CaseResult) -> str:
    if case.choice:
        return f"the fewest {case.choice.cheapest} within {-case.bound:g} on {case.measure}"
    statistic = f"abs({case.statistic})" if case.absolute else case.statistic
    return f"{statistic} {case.side or 'against'} {case.bound:g} on {case.measure}"


def differences(old: CaseResult, new: CaseResult) -> Iterator[str]:
    if old.items and new.items and set(old.items) != set(new.items):
        common = len(set(old.items) & set(new.items))
        yield f"items: {len(old.items)} in the baseline, {len(new.items)} now, {common} in both"
    if old.items and new.items and old.draws != new.draws:
        yield f"draws: {old.draws} in the baseline, {new.draws} now"
    if (old.side or new.side) and claim_in_words(old) != claim_in_words(new):
        yield f"expectation: {claim_in_words(old)} in the baseline, {claim_in_words(new)} now"
    if old.choice and new.choice and old.chosen != new.chosen:
        yield f"chosen: {old.chosen or 'none'} in the baseline, {new.chosen or 'none'} now"
    if old.judge and new.judge and old.judge.model != new.judge.model:
        yield f"judge: {old.judge.model} in the baseline, {new.judge.model} now"
    names = [case.judge.served_as for case in (old, new) if case.judge and case.judge.served_as]
    if len(set(names)) > 1:
        yield f"the judge's server: {names[0]} in the baseline, {names[1]} now"
    if old.arms and new.arms and bool(old.correction) != bool(new.correction):
        yield f"labels: they correct only {'the baseline' if old.correction else 'this run'}"
    for name in old.arms | new.arms:
        if name not in old.arms or name not in new.arms:
            yield f"{name}: only {'the baseline' if name in old.arms else 'this run'} has answers"
            continue
        then, now = (
            arm.setup.settings
            | arm.setup.model_dump(include={"method", "format", "max_tokens"})
            | {"exemplars": arm.exemplars}
            for arm in (old.arms[name], new.arms[name])
        )
        for key in sorted(then | now):
            if then.get(key) != now.get(key):
                yield f"{name}'s {key}: {then.get(key)!r} in the baseline, {now.get(key)!r} now"
