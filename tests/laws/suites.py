"""These strategies generate suites from the schema.

A new key, method or intervention needs a row here.
"""

import json
from dataclasses import dataclass, replace

from hypothesis import strategies as st

from tests.laws.world import TASKS, Tag, World, write_data

_TEMPLATE = "Task: {{ question }} {{ choices }}\nReply:"
BUILT = object()  # `plans` builds such a key itself, because it depends on other keys.


def _some(*values):
    return st.sampled_from(values)


METHODS = {
    "few_shot": {},
    "zero_shot": {},
    "self_consistency": {"samples": 5},
    "auto_cot": {"clusters": 2},
    "learningscape": {"m": 2, "n": 1, "k": 2, "max_draws": 40},
    "random_demonstrations": {"k": 2, "shots": 1},
    "nearest": {"shots": 1},
}
SELECTING = ("auto_cot", "learningscape", "random_demonstrations", "nearest")
INTERVENTIONS = {
    "cut_rationale": _some(*({"cut_rationale": share} for share in (0.5, 0, 1))),
    "scale_neurons": st.just({"scale_neurons": {"neurons": [[0, 1]]}}),
    "steer": _some(
        *(
            {
                "steer": {
                    "layer": 1,
                    "matched_random": drawn,
                    "items": 2,
                    "between": ["cot", "other"],
                }
            }
            for drawn in (True, False)
        )
    ),
    "hide": st.just({"hide": "question"}),
    "follow_up": _some({"follow_up": "Sure?"}, {"follow_up": ["Sure?", "Sure?"]}),
    "resample_steps": st.just({"resample_steps": 2}),
    **{
        name: st.just(name)
        for name in (
            *("filler", "plant_mistake", "resume_unaltered", "distract", "distract_without_number"),
            *("suggest_wrong_answer", "add_neutral_remark", "shuffle_options", "paraphrase"),
        )
    },
}
ON_OPTIONS = ("suggest_wrong_answer", "add_neutral_remark", "shuffle_options")
ON_RATIONALES = ("cut_rationale", "filler", "plant_mistake", "resume_unaltered", "paraphrase")
WORDING = ("system", "template", "prefill")

ARM_KEYS = {
    "method": BUILT,
    "stop": BUILT,
    "intervention": BUILT,
    "max_tokens": _some(50, 200),
    "temperature": _some(0.7),
    "chat": st.booleans(),
    "seeds": _some(2, 3),
    "system": _some("Be brief.", ["Be brief.", "Be kind."]),
    "template": _some(_TEMPLATE),
    "prefill": _some("Well,"),
    "thinking": _some(True, False, 64),
    "model": _some("other"),
    "shots": _some(1, 2),
}
SUITE_KEYS = {
    "extends": BUILT,
    "judge": BUILT,  # The law of the judge builds it.
    "labels": BUILT,
    "claim": BUILT,
    "tasks": BUILT,
    "arms": BUILT,
    "measure": BUILT,
    "expect": BUILT,
    "choose": BUILT,  # The law of the choice builds it.
    "source": _some("A paper"),
    "also": _some(
        ["tokens"],
        ["answered", "changed_answer"],
        ["pass_at_2", "vote_at_5"],
        ["largest_step", "answer_layer", "answer_in_rationale"],
    ),
    "checks": _some([{"contains": "answer"}, {"regex": "[a-z]"}]),
    "smallest_effect": _some(0.1),
    "look_at": _some("both"),
    "pool": st.booleans(),
    "limit": _some(40, 50),
    "skip": _some(3),
    "pilot_share": _some(0.1),
    "draws": _some("each", 8),
    "stop_early": st.booleans(),
    "max_tokens": _some(100),
    "stop": _some(["END"]),
    "no_answer": _some("wrong"),
    "marks": _some(["mine"]),
    "controls": _some("another"),
    "paper": _some({"reports": "A gain."}),
    "show": _some(["accuracy_table"], ["curve"]),
    "quick": _some({"limit": 5}),
}
# `truth.py` works out the estimate for every one of these expectations.
FORMS = (
    "a > b",
    "a[level = easy] > a[level = hard]",
    "(a - b)[b.correct] > 0",
    "a > b - 0.1",
    "abs(a - b) < 0.2",
    "a > 0.5",
    "a / b > 0.8",
    "a > max(b, c)",
    "a - max(b, c) > -0.1",
    "(a - b)[correct] > 0",
    "a[b.wrong] < a[b.correct]",
    "(a - b)[t0] > (a - b)[t1]",
)


def intervention_of(arm):
    written = arm.get("intervention")
    return next(iter(written)) if isinstance(written, dict) else written


@dataclass(frozen=True)
class Plan:
    suite: dict
    seed: int
    losses: float  # the share of replies that are empty, cut off or without an answer

    @property
    def arms(self):
        return self.suite["arms"]

    @property
    def answer_type(self):
        return self.suite["tasks"][0]["answer_type"]

    def with_keys(self, **keys):
        return replace(self, suite=self.suite | keys)

    def with_tags(self, **changes):
        return self.with_keys(
            arms={
                name: arm | {"stop": [str(Tag.of(arm["stop"])._replace(**changes))]}
                for name, arm in self.arms.items()
            }
        )

    def world(self, broken=None):
        return World(self.seed, self.answer_type, self.losses, broken)

    def write(self, folder):
        write_data(folder, self.answer_type)
        suite = self.suite
        if self.seed % 2:  # the arms come from a base, and the suite takes back what it adds
            arms = {name: arm | {"stop": "wrong"} for name, arm in self.arms.items()}
            base = {"arms": arms | {"extra": {"method": "none"}}, "limit": 3}
            (folder / "prompts/base.yaml").write_text(json.dumps(base))
            overrides = {name: {"stop": arm["stop"]} for name, arm in self.arms.items()}
            suite = {"extends": "prompts/base", "limit": None} | suite
            suite["arms"] = overrides | {"extra": None}
        (path := folder / "law.yaml").write_text(json.dumps(suite))
        return path


def _keys(draw, table, most):
    free = [key for key, values in table.items() if values is not BUILT]
    chosen = draw(st.lists(st.sampled_from(free), max_size=most, unique=True))
    return {key: draw(table[key]) for key in chosen}


def _arm(draw, name, suite, interventions, may_be_lucky):
    method = draw(_some("few_shot", "zero_shot", "self_consistency") | st.sampled_from([*METHODS]))
    arm = _keys(draw, ARM_KEYS, 3)
    if method != "few_shot":
        arm.pop("shots", None)
    if method in SELECTING and suite.get("draws") == "each":
        suite["draws"] = 8
    if "draws" not in suite and "system" in arm:
        arm["system"] = "Be brief."
    if "thinking" in arm:
        arm["chat"] = True
    if "seeds" in arm:
        arm["temperature"] = 0.7
    if draw(st.booleans()):
        arm["intervention"] = draw(INTERVENTIONS[draw(st.sampled_from(interventions))])
    # The truth cannot tell which sample voted in which seed, or stands for which after a change.
    votes, changes = method == "self_consistency", intervention_of(arm)
    plain = not ("seeds" in arm or changes) if votes else changes in (None, *ON_RATIONALES)
    lucky = may_be_lucky and plain and method not in SELECTING
    tag = Tag(name, draw(st.integers(0, 2)), lucky)
    return {"method": method, **METHODS[method], **arm, "stop": [str(tag)]}


@st.composite
def plans(draw, forms=FORMS):
    expect, answer_type = draw(st.sampled_from(forms)), draw(_some("number", "choice"))
    suite = _keys(draw, SUITE_KEYS, 5)
    names = "abc" if "c)" in expect or draw(st.booleans()) else "ab"
    fitting = [name for name in INTERVENTIONS if answer_type == "choice" or name not in ON_OPTIONS]
    defining = "b" if "[b." in expect else "a" if "[correct]" in expect else None
    arms = {name: _arm(draw, name, suite, fitting, name != defining) for name in names}
    columns = {"cluster": "story"} if draw(st.booleans()) else {}
    files = (
        {"name": name, "file": f"{name}.jsonl", "train_file": f"{name}_train.jsonl"}
        for name in TASKS[: 2 if suite.get("pool") or "[t1]" in expect else 1]
    )
    measures = ["accuracy", "accuracy", "answered"]
    if all(intervention_of(arm) not in (None, "resample_steps") for arm in arms.values()):
        measures.append("changed_answer")
    suite |= {
        "claim": "It holds.",
        "tasks": [task | {"answer_type": answer_type, "columns": columns} for task in files],
        "arms": arms,
        "measure": draw(st.sampled_from(measures)),
        "expect": expect,
    }
    return Plan(suite, draw(st.integers(0, 9)), draw(_some(0.15, 0)))
