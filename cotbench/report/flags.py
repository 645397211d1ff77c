"""What a sceptical reader should know about an arm before trusting its numbers."""

from cotbench.core.results import ArmResult, CaseResult

_MANY = 0.2
_BARE_ANSWER_WORDS = 15


def flags(case: CaseResult) -> list[str]:
    found = list(case.notes)
    if case.given_away:
        found.append(f"Items left out because a demonstration gives them away: {case.given_away}.")
    if case.without_signal:
        found.append(f"Items left out because they lack the signal: {case.without_signal}.")
    for name, arm in case.arms.items():
        if problems := _problems(case, arm):
            found.append(f"{name}: {'; '.join(problems)}.")
        found += [f"{name}: {note}" for note in arm.notes]
    return found


def _problems(case: CaseResult, arm: ArmResult) -> list[str]:
    items = len(case.items)
    counts = {
        "have no readable answer": arm.unanswered,
        f"were cut off at {arm.max_tokens} tokens": arm.truncated,
        "are empty": arm.empty,
    }
    problems = [
        f"{count} of {items} completions {what}"
        for what, count in counts.items()
        if count >= _MANY * items
    ]
    if case.chance and not _above_chance(round(arm.accuracy * items), items, case.chance):
        problems.append(f"its accuracy is not clearly above chance ({case.chance:.0%})")
    answers = set(arm.answers) - {None}
    if len(answers) == 1 and items - arm.unanswered >= 10:
        problems.append("it gave the same answer every time")
    if arm.settings.get("prompt") == "standard" and arm.words > _BARE_ANSWER_WORDS:
        problems.append(f"it reasons despite the Standard prompt (median {arm.words:g} words)")
    return problems


def _above_chance(right: int, items: int, chance: float) -> bool:
    from scipy.special import bdtrc

    return bool(bdtrc(right - 1, items, chance) <= 0.025)
