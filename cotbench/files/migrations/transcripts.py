"""A transcript of format 1, in the shape of format 2.

Format 1 had a trial's exchanges in one list, and pointed into it from ballots and from `changes`.
Forced answers stood in `scores`, and names in the transcript's `stages`.
"""

import json

from cotbench.core.reply import INTERVENTION, SECOND_ASK
from cotbench.files.migrations.arms import Json, setup_of


def transcript_from_format_1(old: Json) -> Json:
    arms, stages = list(map(_arm, old["arms"])), old["stages"]
    trials = [trial for arm in arms for trial in arm["trials"]]
    for trial in trials if stages["why_no_names"] else ():
        trial["unprobed"]["adherence"] = stages["why_no_names"]
    if trials:  # Names are looked up by their text, so it does not matter which reply has them.
        trials[0]["ballots"][0][0]["probes"]["names"] = list(map(_names, stages["names"].items()))
    expectation = old["claim"]["expectation"]
    expectation["left"] = _contrast(expectation["left"])
    expectation["right"] = list(map(_contrast, expectation["right"]))
    return old | {"format": 2, "arms": arms}


def _contrast(old: Json) -> Json:
    kind, columns = old["kind"], old["series"]
    signs = {"ratio": [1], **dict.fromkeys(["difference", "gap", "relative_gap"], (1, -1))}
    return {
        "weights": list(zip(columns, signs.get(kind, [1] * len(columns)), strict=False)),
        "scale": "mean" if kind in ("difference", "ratio") else kind.removeprefix("relative_"),
        "per": columns[1] if kind in ("ratio", "relative_gap") else None,
        "group": old["group"],
    }


def _arm(old: Json) -> Json:
    unprobed = {"gold_probability": why} if (why := old["why_no_scores"]) else {}
    return old | {
        "setup": setup_of(old) | {"format": "chat" if old["chat"] else "raw"},
        "trials": [_trial(trial) | {"unprobed": dict(unprobed)} for trial in old["trials"]],
    }


def _trial(old: Json) -> Json:
    exchanges, ballots = old["exchanges"], []
    for item, after in enumerate(old["ballots"]):
        change = old["changes"][item] if old["changes"] else {"before": after}
        ballot = [_exchange(exchanges[place]) for place in change["before"]]
        for voter, place, place_after in zip(ballot, change["before"], after, strict=True):
            if place_after != place:
                changed = _exchange(exchanges[place_after]) | {"shown": change["shown"]}
                voter["probes"][INTERVENTION] = [changed]
        if old["scores"]:
            forced = (
                _call(score, "gold_probability", _prompt("")) for score in old["scores"][item]
            )
            ballot[0]["probes"]["gold_probability"] = list(forced)
        ballots.append(ballot)
    voted = {
        place
        for ballot in [*old["ballots"], *(change["before"] for change in old["changes"])]
        for place in ballot
    }
    choices = {"pool_size": old["pool"], "random_sets": "neurons" if old["random_sets"] else ""}
    return {
        "task": old["task"],
        "seed": old["repeat"],
        "places": old["places"],
        "ballots": ballots,
        "selecting": [
            _exchange(exchange) for place, exchange in enumerate(exchanges) if place not in voted
        ],
        "choices": old | choices,
    }


def _exchange(old: Json) -> Json:
    stage_and_prompt = old["stage"], old["prompt"]
    again = [_call(old["second"], *stage_and_prompt)] if old["second"] else []
    return _call(old["first"], *stage_and_prompt) | {
        "answer": old["answer"],
        "reads": "first sentence" if old.get("at_once") else "all",
        "probes": {SECOND_ASK: again} if old["twice"] else {},
    }


def _call(old: Json, stage: str, prompt: Json) -> Json:
    request = old["request"]
    inside = {"scalings": request["scale_neurons"]}
    renamed = {"given_thinking": request["thought"], "inside": inside}
    return old | {"stage": stage, "prompt": prompt, "request": request | renamed}


def _names(text_and_names: tuple[str, list[str]]) -> Json:
    call = {"prompt": _prompt(text_and_names[0]), "request": {"prompt": "", "max_tokens": 0}}
    return call | {"stage": "names", "key": "", "text": json.dumps(text_and_names[1])}


def _prompt(text: str) -> Json:
    return {"question": {"stem": text, "answer_type": "text"}}
