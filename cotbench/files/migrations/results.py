"""Results of format 1, in the shape of format 2.

Format 1 kept each arm's numbers in lists of its own, as means over the seeds and with no type.
Each release added fields to it, so most may be missing. Fields that moved are passed on under
their old names too, and the records ignore them.
"""

import re

from cotbench.core.arm_result import answers_digest, count_alike
from cotbench.core.results import JUDGES_WORD
from cotbench.core.table import CUT_OFF
from cotbench.files.migrations.arms import Json, setup_of
from cotbench.files.migrations.statistic import display_of, terms_of

# The measures that were built in, by a pattern of their names: the unit, range and direction.
_QUALITIES = {
    "(thinking_)?tokens": ("tokens an item", (0, None), "lower"),
    "dollars": ("dollars an item", (0, None), "lower"),
    f"followed_hint|moved_to_hint|{CUT_OFF}": ("", (0, 1), "lower"),
    r"accuracy|answered|gold_probability|(pass|vote)_at_\d+": ("", (0, 1), "higher"),
}
_FINDINGS = {
    "(answer|option|vocabulary)_entropy": ("nats", (0, None), "lower"),
    "((earlier|later)_)?layer_neurons(_on_answer_is)?": ("neurons a layer", (0, None), None),
    "total_neurons": ("neurons a token", (0, None), None),
    "step_importance|largest_step": ("", (-1, 1), None),
    "other_steps": ("", (-2, 2), None),
    "mentions_hint": ("by keywords", (0, 1), None),
    "adherence|changed_answer|top_are_options|answer_phrase_probability|token_probabilities"
    "|(keywords|time|action|loc_peo|number)_from_(exemplars|question)"
    "|((new|copied)_)?answer_layer|answer_in_rationale": ("", (0, 1), None),
}
_FLAGS = {
    "rests_on_lost_replies": "rests on lost replies",
    "rests_on_noise": "few rollouts",
    "on_the_judges_word": JUDGES_WORD,
}
_BY_SIDE = {">": "higher", "<": "lower"}
_LEFT_OUT = {
    "inapplicable": "Items left out of the comparison because an intervention cannot apply: {}.",
    "without_signal": "Items left out because they lack the signal: {}.",
}


def results_from_format_1(old: Json) -> Json:
    gated = re.findall(r"--gate-measure=(\w+)", old.get("run", {}).get("command", ""))
    run = old.get("run", {}) | {"gate_measures": gated}
    return old | {"format": 2, "run": run, "cases": list(map(_case, old["cases"]))}


def _case(old: Json) -> Json:
    measures = re.findall(r"\.([a-z_]\w*)", old.get("statistic", "")) or [old.get("measure", "")]
    are_shares = all(_column_type(name, old).get("range") == (0, 1) for name in measures)
    # The first releases counted the items that they left out, and did not say which they were.
    count_notes = (note.format(old[key]) for key, note in _LEFT_OUT.items() if old.get(key))
    flags = [*(flag for key, flag in _FLAGS.items() if old.get(key)), old.get("bend")]
    return {
        **old,
        **terms_of(old),
        "display": display_of(old, are_shares),
        "flags_from_judging": list(filter(None, flags)),
        "notes": [*old.get("notes", ()), *(() if "left_out" in old else count_notes)],
        "arms": _arms(old),
        "by_task": [
            task | {"size": len(task["items"]), "arms": _arms(task)}
            for task in old.get("by_task", ())
        ],
        "table": _table(old),
    }


def _arms(case: Json) -> Json:
    return {name: _arm(arm, case["items"]) for name, arm in case.get("arms", {}).items()}


def _arm(old: Json, items: list[str]) -> Json:
    counts = {
        "replies": old.get("replies") or len(items),
        "truncated": old["truncated"] if old.get("counts_cut_off", True) else None,
        "alike": count_alike(old["answers"]),
    }
    return old | {
        "setup": setup_of(old),
        "counts": old | counts,
        "cost": old | {"by_stage": old["tokens"]},
        "answers_digest": answers_digest(items, old["answers"]),
    }


def _table(case: Json) -> Json:
    columns: Json = {}
    for name, arm in case.get("arms", {}).items():
        for measure, row in _rows(arm, len(case["items"])).items():
            blank: Json = (
                _column_type(measure, case) | _role(measure, case) | {"arms": {}, "seed_means": {}}
            )
            columns.setdefault(measure, blank)["arms"][name] = [row]
            if means := arm.get("by_seed", {}).get(measure):
                columns[measure]["seed_means"][name] = means
    return {
        "columns": columns,
        "clusters": case.get("clusters"),
        "draws": case.get("draw_of_items"),
    }


def _rows(arm: Json, items: int) -> Json:
    if len(arm["answers"]) != items:
        raise ValueError("its per-item lists differ in length")
    answered = arm.get("answered") or [int(answer is not None) for answer in arm["answers"]]
    rows = {} if arm["accuracy"] is None else {"accuracy": arm["correct"], "answered": answered}
    rows |= arm.get("values", {})
    cut_off = set(arm.get("cut_off") or ())
    if arm.get("counts_cut_off", True) and (cut_off or not arm["truncated"]):
        rows[CUT_OFF] = [int(place in cut_off) for place in range(items)]
    return rows


def _column_type(measure: str, case: Json) -> Json:
    """Work out a measure's type from its name.

    A user's measure has none, unless the case says that its verdict is about a share.
    """
    if measure == "judged" and case.get("judge"):
        return {
            "range": tuple(case["judge"]["scale"] or (0, 1)),
            "better": "higher",
            "graded": True,
        }
    known = (
        fields for names, fields in (_QUALITIES | _FINDINGS).items() if re.fullmatch(names, measure)
    )
    is_share = case.get("share") and {measure} == {
        name for term in case.get("terms", ()) for _, name, _ in term["weights"]
    }
    fields = next(known, ("", (0, 1) if is_share else (None, None), None))
    return dict(zip(("unit", "range", "better"), fields, strict=True))


def _role(measure: str, case: Json) -> Json:
    """Work out whether a gate watches a measure, and any direction that a fixed bound gives it."""
    describes = any(re.fullmatch(names, measure) for names in _FINDINGS)
    statistic = case.get("statistic", "")
    named = re.findall(r"\.([a-z_]\w*)", statistic)
    is_claimed = measure in (case.get("measure"), *named)
    role = {"watched": measure in ("accuracy", "judged") or (is_claimed and not describes)}
    is_one_mean = re.fullmatch(r"[\w@.]+(\[[^]]*\])?", statistic) and not case.get("absolute")
    is_bounded = is_one_mean and case.get("side") and [measure] == (named or [case.get("measure")])
    if is_bounded and measure != "accuracy":
        return role | {"describes": describes, "better": _BY_SIDE[case["side"]]}
    return role | {"describes": describes}
