"""Ask and judge whole cases as a run does, on a model whose CoT gain swings with its exemplars."""

import json
from collections import Counter
from dataclasses import replace
from random import Random

from cotbench.core.completion import Completion
from cotbench.core.model import ModelInfo
from cotbench.core.transcript import Origin
from cotbench.running.case import settle
from cotbench.suite.expansion import expand
from cotbench.suite.options import Expansion

SWINGS = {  # Every swing has a mean of zero.
    "even": lambda random: random.uniform(-0.3, 0.3),
    "one bad draw in ten": lambda random: -0.3 if random.random() < 0.1 else 0.3 / 9,
}
_SUITE = """
claim: Reasoning helps.
tasks: [{{name: t, file: t.csv, answer_type: yes_no}}]
arms:
  standard: {{method: few_shot, prompt: standard}}
  cot: {{method: few_shot, prompt: cot}}
measure: accuracy
expect: cot > standard
{keys}
"""


class SwingingModel:
    """This stands in for the models' owner.

    The exemplars decide the gain, and the question decides how easy the item is.
    """

    def __init__(self, swing, gain, run):
        self._swing, self._gain, self._run = SWINGS[swing], gain, run

    embed = None

    def describe(self, model):
        return ModelInfo(False, {})

    def generations(self, models):
        return ()

    def why_not(self, model, request):
        return None

    def show(self, model, request):
        return ""

    def complete(self, model, requests, case):
        return [
            Completion(f" The answer is {self._answer(request.prompt)}.") for request in requests
        ]

    def _answer(self, prompt):
        shown, _, question = prompt.rpartition("Q: ")
        chance = Random(f"{self._run}{question}").uniform(0.35, 0.55)
        if "Because" in shown:
            chance += self._gain + self._swing(Random(f"{self._run}{shown}"))
        return "yes" if Random(f"{self._run}{prompt}").random() < chance else "no"


def simulate_draws(folder, keys, swing, gain, items, runs):
    """Count the verdicts of simulated runs. `keys` holds further lines for the suite."""
    (folder / "prompts").mkdir(exist_ok=True)
    pools = {
        name: [
            {"question": f"Is {n} fine?", "answer": f"{lead}The answer is yes."} for n in range(40)
        ]
        for name, lead in (("standard", ""), ("cot", "Because. "))
    }
    (folder / "prompts/t.yaml").write_text(json.dumps(pools))
    (folder / "t.csv").write_text(
        "question,answer\n" + "".join(f"Item {n}?,yes\n" for n in range(items))
    )
    (folder / "s.yaml").write_text(_SUITE.format(keys=keys))
    (case,), found = expand(folder / "s.yaml", Expansion(["m"])), Counter()
    for run in range(runs):
        owner = SwingingModel(swing, gain, run)
        found[settle(replace(case, seed=run), Origin("", ""), owner)[1].result.verdict] += 1
    return found
