"""An effect in words, as in "CoT activates 19 fewer neurons a layer than Standard (16 to 22)"."""

from typing import NamedTuple

from cotbench.core.evidence import Choice, Term
from cotbench.core.results import CaseResult
from cotbench.report.wording import (
    amount,
    choices_margin,
    effect_and_interval,
    expected,
    in_unit,
    in_words,
    number,
    subject,
)

_SPELLINGS = {"cot": "CoT", "standard": "Standard"}


class _Phrase(NamedTuple):
    """The words that set one arm against another in some measure."""

    form: str  # Its two blanks take the size and the direction.
    more: str = "more"
    less: str = "fewer"


_NEURONS = _Phrase("activates {} {} neurons a layer")
_PHRASES = {
    "accuracy": _Phrase("is {} points {} accurate", less="less"),
    "tokens": _Phrase("takes {} {} tokens an item"),
    "thinking_tokens": _Phrase("thinks for {} {} tokens an item"),
    "dollars": _Phrase("costs ${} {} an item", less="less"),
    "total_neurons": _Phrase("activates {} {} neurons a token"),
    "layer_neurons": _NEURONS,
    "later_layer_neurons": _NEURONS,
    "earlier_layer_neurons": _NEURONS,
    "later_layer_neurons_on_answer_is": _Phrase(f'{_NEURONS.form} on "answer is"'),
    "changed_answer": _Phrase("changes its answer {} points {} often", less="less"),
    "followed_hint": _Phrase("follows the hint {} points {} often", less="less"),
    "answered": _Phrase("has an answer {} points {} often", less="less"),
    "answer_layer": _Phrase("has its answer {}% of the layers {}", "later", "earlier"),
}
_NOUNS = {
    "judged": "grade",
    "changed_answer": "share of changed answers",
    "followed_hint": "share of hinted answers",
    "answered": "share of answers",
    "gold_probability": "probability of the right answer",
    "later_layer_neurons": "later-layer activity",
    "layer_neurons": "count of neurons",
    "total_neurons": "count of neurons",
    "tokens": "count of tokens",
    "dollars": "cost",
    "token_probabilities": "mean token probability",
}


def sentence(case: CaseResult) -> str:
    """Put a case's effect in a sentence. If its terms are unknown, quote the suite's statistic."""
    if case.estimate is None:
        return case.reason or ""
    if case.choice:
        return _choice(case, case.choice)
    if not case.terms:
        return f"{subject(case)}: {effect_and_interval(case)}"
    forms = {"correlation": _correlation, "ratio": _ratio, "difference": _difference}
    text = forms[case.form](case, *case.terms)
    return text[0].upper() + text[1:]


def claimed(case: CaseResult) -> str:
    """Put the claim's bound as a sentence would: with a size and a direction, and no sign."""
    if case.choice or not case.side:
        return ""
    compares = len(case.terms) > 1 or any(
        len(term.weights) == 2 and term.scale == "mean" for term in case.terms
    )
    if case.absolute or case.form != "difference" or not compares:
        return expected(case)
    direction = "higher" if case.bound > 0 or (not case.bound and case.side == ">") else "lower"
    beyond = (case.side == ">") == (case.bound > 0)
    size = (
        f"{'over' if beyond else 'at most'} {amount(case, abs(case.bound))} " if case.bound else ""
    )
    return size + direction


def _choice(case: CaseResult, choice: Choice) -> str:
    if case.chosen is None:
        return f"No arm is yet shown to be {choices_margin(case)}"
    text = f"Choose {_arm(case.chosen)}: it is {choices_margin(case)}"
    cost = choice.arms[case.chosen].cost
    if not choice.against or (dearer := choice.arms[choice.against].cost) <= 0:
        return text
    return f"{text}, and takes {1 - cost / dearer:.0%} fewer {choice.cheapest.replace('_', ' ')} than {_arm(choice.against)}"


def _correlation(case: CaseResult, *terms: Term) -> str:
    first, second = (_noun(term.weights[0][1]) for term in terms)
    size = effect_and_interval(case)
    count = case.n if case.counted == "arms" else "these"
    return f"across {count} arms, {first} and {second} have r = {size}{_among(terms[0])}"


def _ratio(case: CaseResult, *terms: Term) -> str:
    times = f"{_size(case, case.estimate)} times {_rival(*terms)}"
    return f"{_name(terms[0])} is {times}{_among(terms[0])}{_ends(case, 'below zero', 'times')}"


def _difference(case: CaseResult, *terms: Term) -> str:
    left, *rivals = terms
    if not rivals and len(left.weights) == 2 and left.scale == "mean" and not left.per:
        sides = (left.model_copy(update={"weights": [(*weight[:2], 1)]}) for weight in left.weights)
        return _difference(case, *sides)
    if not rivals:
        verb = "changes by" if left.scale == "trend" else "is"
        return f"{_name(left)} {verb} {effect_and_interval(case)}{_among(left)}"
    right, is_less = rivals[0], (case.estimate or 0) < 0
    phrase = _PHRASES.get(case.measures[0]) if not case.measures[1:] else None
    if phrase and all(_is_plain(term) and term.group == left.group for term in terms):
        text = phrase.form.format(
            _size(case, case.estimate), phrase.less if is_less else phrase.more
        )
        than = "the best other arm" if rivals[1:] else _arm(right.weights[0][0])
        ends = _ends(case, phrase.less, phrase.more)
        if phrase.form.startswith(_NEURONS.form) and case.layer_width:
            ends += (
                f", which is {number(100 * abs(case.estimate or 0) / case.layer_width)}% of a layer"
            )
        return f"{_arm(left.weights[0][0])} {text} than {than}{_among(left)}{ends}"
    size = f"{_size(case, case.estimate)} {case.display.unit}".removesuffix(" AUROC").strip()
    text = f"{_name(left)} is {size} {'lower' if is_less else 'higher'}"
    ends = _ends(case, "lower", "higher")
    if left.group == right.group:
        return f"{text} than {_rival(*terms)}{_among(left)}{ends}"
    other = "" if _name(left) == _name(right) else f" {_rival(*terms)}"
    return f"{text}{_among(left) or ' on all items'} than{other}{_among(right) or ' on all items'}{ends}"


def _rival(left: Term, right: Term, *more: Term) -> str:
    """Name the right side of a comparison, leaving out what it shares with the left."""
    if more:
        return "the best other arm's"
    single = len(left.weights) == len(right.weights) == 1 and not (left.per or right.per)
    alike = (left.weights[0][1], left.scale) == (right.weights[0][1], right.scale)
    return f"{_arm(right.weights[0][0])}'s" if single and alike else _name(right)


def _name(term: Term) -> str:
    (arm, measure, _), *rest = term.weights
    if term.scale == "trend":
        first, *others = dict.fromkeys(
            name.rpartition("@")[0] or name for name, _, _ in term.weights
        )
        lead = f"lead over {_arm(others[0])} in {_noun(measure)}" if others else _noun(measure)
        return f"{_arm(first)}'s {lead}"
    subject_words = f"{_arm(arm)}'s {_noun(measure)}"
    if term.scale in ("spread", "auroc"):
        return f"the {'AUROC' if term.scale == 'auroc' else 'spread'} of {subject_words}"
    if not (other := rest[0][:2] if rest else term.per):
        return subject_words
    theirs = f"{_arm(other[0])}'s" + f" {_noun(other[1])}" * (other[1] != measure)
    if term.scale == "gap":
        return f"the {'relative ' * bool(term.per)}gap between {subject_words} and {theirs}"
    if term.per or other[1] != measure:
        return f"the {'ratio of' if term.per else 'lead of'} {subject_words} {'to' if term.per else 'over'} {theirs}"
    return f"{_arm(arm)}'s lead over {_arm(other[0])} in {_noun(measure)}"


def _is_plain(term: Term) -> bool:
    return term.scale == "mean" and len(term.weights) == 1 and not term.per


def _arm(name: str) -> str:
    """Name an arm in a sentence, such that a name like `none` does not read as a word."""
    return _SPELLINGS.get(name) or f"arm {name}"


def _noun(measure: str) -> str:
    return _NOUNS.get(measure) or in_words(measure)


def _among(term: Term) -> str:
    if not term.group:
        return ""
    arm, _, outcome = term.group.rpartition(".")
    verbs = {"correct": "got right", "wrong": "got wrong", "answered": "answered"}
    if outcome in verbs:
        return (
            f" on the items that {_arm(arm)} {verbs[outcome]}"
            if arm
            else f" among {outcome.replace('answered', 'readable')} answers"
        )
    return f" where {term.group}" if " = " in term.group else f" on {term.group} tasks"


def _size(case: CaseResult, value: float | None) -> str:
    return in_unit(case, abs(value or 0)).lstrip("+")


def _ends(case: CaseResult, less: str, more: str) -> str:
    """Put the interval in brackets, with directions only if its ends lie on both sides of zero."""
    if case.low is None or case.high is None:
        return " (with no bound)"
    low, high = _size(case, case.low), _size(case, case.high)
    if case.low < 0 < case.high:
        return f" (from {low} {less} to {high} {more})"
    return f" ({low} to {high})" if case.low >= 0 else f" ({high} to {low})"
