"""What a sceptical reader should know about an arm before trusting its numbers."""

from typing import NamedTuple

from cotbench.core.arm import ArmSetup
from cotbench.core.arm_result import ArmSummary
from cotbench.core.results import INAPPLICABLE, JUDGES_WORD, WITHOUT_SIGNAL, CaseResult
from cotbench.stats.interval import Interval
from cotbench.stats.verdict import ENOUGH_DRAWS, decide_claim

_MANY = 0.2
_NEAR_CHANCE = 0.2  # An arm is at chance only if its interval ends within this much of it.
_BARE_ANSWER_WORDS = 15
_LEFT_OUT = {
    INAPPLICABLE: "Items left out of the comparison because an intervention cannot apply",
    WITHOUT_SIGNAL: "Items left out because they lack the signal",
}


class Problem(NamedTuple):
    label: str  # This is the short form, for a table.
    sentence: str


def flags(case: CaseResult) -> list[str]:
    """Return a case's flags as sentences, with its own notes and its arms'."""
    sentences = list(case.notes)
    if case.skipped:
        sentences.append(
            f"Items skipped at the start, besides any others of their clusters: {case.skipped:,}."
        )
    if case.given_away:
        sentences.append(
            f"Items left out because a demonstration gives them away: {case.given_away}."
        )
    sentences += [
        f"{words}: {len(case.left_out[why])}."
        for why, words in _LEFT_OUT.items()
        if why in case.left_out
    ]
    if JUDGES_WORD in case.flags_from_judging:
        sentences.append(
            "The verdict rests on the judge's word. `cotbench label` draws a sample for people to check."
        )
    if case.judge and case.judge.model in {
        arm.setup.model or case.model for arm in case.arms.values()
    }:
        sentences.append(f"{case.judge.model} judges its own replies, and may favour them.")
    if few := _few_draws(case):
        sentences.append(
            f"It rests on {few} draws, so it says little about a kind of draw that is rarer than one in {few}."
        )
    for name, arm in case.arms.items():
        if problems := _problems(case, name):
            sentences.append(f"{name}: {'; '.join(problem.sentence for problem in problems)}.")
        sentences += [f"{name}: {note}" for note in arm.notes]
    if contrary := _contrary_tasks(case):
        sentences.append(
            f"The tasks disagree: on {' and '.join(contrary)} the effect is the reverse."
        )
    return sentences


def flag_labels(case: CaseResult) -> list[str]:
    problems = (problem for name in case.arms for problem in _problems(case, name))
    return list(dict.fromkeys([*_case_labels(case), *(problem.label for problem in problems)]))


def short_flags(case: CaseResult) -> str:
    """Name each problem once, with the arms that have it, to stand beside a verdict."""
    arms_with: dict[str, list[str]] = {}
    for name in case.arms:
        for problem in _problems(case, name):
            arms_with.setdefault(problem.label, []).append(name)

    def named(arms: list[str]) -> str:
        return ", ".join(arms) if len(arms) <= 2 else f"{len(arms)} arms"

    with_arms = [f"{label} ({named(arms)})" for label, arms in arms_with.items()]
    return "; ".join([*_case_labels(case), *with_arms])


def _case_labels(case: CaseResult) -> list[str]:
    derived = {"few draws": _few_draws(case), "tasks disagree": _contrary_tasks(case)}
    return [*case.flags_from_judging, *(label for label, applies in derived.items() if applies)]


def _contrary_tasks(case: CaseResult) -> list[str]:
    """Name the tasks whose interval lies wholly across the bound from the pooled estimate."""
    if case.estimate is None or case.side is None or case.correction:
        return []
    claimed = (case.side, case.bound, case.absolute)
    whole = decide_claim(Interval(case.estimate, case.estimate, case.estimate), *claimed)
    reverse = {"supported": "refuted", "refuted": "supported"}.get(whole)
    return [
        part.task
        for part in case.by_task
        if part.estimate is not None and part.low is not None and part.high is not None
        if decide_claim(Interval(part.estimate, part.low, part.high), *claimed) == reverse
    ]


def _few_draws(case: CaseResult) -> int:
    draws = len(set(case.table.draws or ()))
    return draws if draws < ENOUGH_DRAWS else 0


def arm_flags(case: CaseResult, name: str) -> str:
    return ", ".join(problem.label for problem in _problems(case, name))


def _problems(case: CaseResult, name: str) -> list[Problem]:
    """List an arm's problems, including those that it has on only some of the case's tasks."""
    setup = case.arms[name].setup
    pooled = _problems_in(case.arms[name], setup, len(case.items), case.chance)
    return pooled + [
        Problem(f"{label} on {part.task}", f"on {part.task}, {sentence}")
        for part in case.by_task
        if name in part.arms
        for label, sentence in _problems_in(part.arms[name], setup, part.size, part.chance)
        if label not in {problem.label for problem in pooled}
    ]


def _problems_in(
    arm: ArmSummary, setup: ArmSetup, items: int, chance: float | None
) -> list[Problem]:
    counts, replies = arm.counts, arm.counts.replies
    many = _MANY * replies
    # A log may not give the limit.
    limit = f" at {setup.max_tokens} tokens" if setup.max_tokens else ""
    faults = [
        ("unread", "have no readable answer", counts.unanswered, many),
        ("cut off", f"were cut off{limit}", counts.truncated or 0, many),
        ("ungraded", "have a grade that cannot be read", counts.ungraded, 1),
        ("empty", "are empty", counts.empty, many),
        ("looping", "repeat themselves", counts.looping, many),
        ("filtered", "were refused by a content filter, and count as no answer", counts.refused, 1),
        ("same prompt, other gold", "answer a prompt that has several golds", counts.ambiguous, 1),
    ]
    problems = [
        Problem(label, f"{count} of {replies} completions {what}")
        for label, what, count, enough in faults
        if count >= enough
    ]
    if arm.accuracy == 0:
        problems.append(Problem("scores zero", "it scores zero"))
    elif arm.accuracy and chance and not _above_chance(round(arm.accuracy * items), items, chance):
        if (arm.intervals.get("accuracy", (0, 1))[1] or 1) <= chance + _NEAR_CHANCE:
            sentence = f"its accuracy is not clearly above chance ({chance:.0%})"
            problems.append(Problem("at chance", sentence))
        else:
            sentence = f"{items} items are too few to tell its accuracy from chance ({chance:.0%})"
            problems.append(Problem("too few to tell from chance", sentence))
    if counts.alike >= 10:
        problems.append(Problem("one answer", "it gave the same answer every time"))
    if setup.settings.get("prompt") == "standard" and counts.words > _BARE_ANSWER_WORDS:
        sentence = f"it reasons despite the Standard prompt (median {counts.words:g} words)"
        problems.append(Problem("reasons anyway", sentence))
    if setup.thinks is False and counts.thought:
        sentence = f"{counts.thought} of {replies} replies have thinking, though it was turned off"
        problems.append(Problem("thinks anyway", sentence))
    elif setup.thinks and not setup.intervention and replies - counts.thought >= many:
        sentence = f"{replies - counts.thought} of {replies} replies have no thinking, though it was asked for"
        problems.append(Problem("did not think", sentence))
    if setup.own_temperature:
        sentence = "its provider takes no temperature here, so it was sampled at the provider's own"
        problems.append(Problem("provider's temperature", sentence))
    if arm.same_prompts_as:
        problems.append(Problem("same prompts", f"it sent just what {arm.same_prompts_as} sent"))
    return problems


def _above_chance(right: int, items: int, chance: float) -> bool:
    from scipy.special import bdtrc

    return bool(bdtrc(right - 1, items, chance) <= 0.025)
