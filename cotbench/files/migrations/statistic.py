"""What results of format 1 tell only through the text of a case's statistic."""

import re
from itertools import permutations

from cotbench.files.migrations.arms import Json


def display_of(case: Json, measures_are_shares: bool) -> Json:
    statistic, unit = case.get("statistic", ""), case.get("unit", "")
    signed = " - " in statistic or "trend(" in statistic
    if (is_share := case.get("share")) is None:
        is_relative = re.search(r" / |\b(?:auroc|correlation|relative_gap)\(", statistic)
        is_share = measures_are_shares and not is_relative
    if is_share:
        word = "points" if signed or re.search(r"\b(?:spread|gap)\(", statistic) else "%"
        return {"factor": 100, "unit": f"{word} {unit}".rstrip(), "signed": signed}
    statistic_unit = {"correlation": "r", "auroc": "AUROC"}.get(statistic.partition("(")[0])
    times = "times" if " / " in statistic and not signed else ""
    return {"unit": unit or statistic_unit or times, "signed": signed}


def terms_of(case: Json) -> Json:
    """Return the contrast, form and terms, as far as the text tells them.

    The last release of format 1 stored them, so nothing is added to its cases.
    """
    arms, statistic = case.get("arms"), case.get("statistic", "")
    if "terms" in case or not arms:
        return {}
    measure_names = {
        "accuracy",
        *(measure for arm in arms.values() for measure in arm.get("means", ())),
    }
    measures = "|".join(map(re.escape, measure_names))
    plain = re.sub(rf"\.(?:{measures})\b", "", statistic)
    pairs = (pair for pair in permutations(arms, 2) if plain == " - ".join(pair))
    contrast_field = {"contrast": case.get("contrast") or next(pairs, None)}
    side = r"(\w+)(?:\[(\w+)\])?"
    if match := re.fullmatch(rf"correlation\({side}, {side}\)", statistic):
        terms = [
            {"weights": [(arm, match[at], 1) for arm in arms], "group": match[at + 1]}
            for at in (1, 3)
        ]
        return contrast_field | {"form": "correlation", "terms": terms}
    column = rf"({'|'.join(map(re.escape, arms))})(?:\.({measures}))?"
    side = rf"(?:(spread|auroc)?\()?{column}(?: - {column}(?=\)))?\)?(?:\[([^]]+)\])?"
    if not (match := re.fullmatch(rf"{side}(?: ([-/]) {side})?", statistic)):
        return contrast_field
    parts = match.groups()
    terms = [_term(case, *written) for written in (parts[:6], parts[7:]) if written[1]]
    return contrast_field | {"form": "ratio" if parts[6] == "/" else "difference", "terms": terms}


def _term(case: Json, *parts: str) -> Json:
    scale, arm, measure, other, others_measure, group = parts
    weights = [(arm, measure or case["measure"], 1), (other, others_measure or case["measure"], -1)]
    members = {
        item
        for task in case.get("by_task", ())
        if group in (task["task"], "closed" if task["chance"] else "open")
        for item in task["items"]
    }
    return {
        "weights": weights[: 1 + bool(other)],
        "scale": scale or "mean",
        "group": group,
        "places": [place for place, item in enumerate(case["items"]) if item in members] or None,
    }
