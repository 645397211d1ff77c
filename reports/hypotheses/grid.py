"""Writes the grid of README.md from the parts' results: python -m reports.hypotheses.grid"""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from cotbench.core.results import CaseResult
from cotbench.files.results import read_results
from cotbench.report.exhibits import EXHIBITS
from cotbench.suite.expansion import expand
from cotbench.suite.options import Expansion
from reports.hypotheses.selections import pooled

HERE = Path(__file__).parent
MODELS = {
    "smollm2-1.7b": "SmolLM2 1.7B",
    "granite4-350m-instruct": "Granite 4.0 350M",
    "olmo2-1b-instruct": "OLMo 2 1B",
    "granite3.1-1b-a400m-instruct": "Granite 3.1 experts",
}
TASKS = {
    "gsm8k": "GSM8K",
    "bamboogle": "Bamboogle",
    "coin_flip": "Coin Flip",
    "aqua": "AQuA",
    "sports": "Sports",
    "svamp": "SVAMP",
}
FAMILIES = list(MODELS)[:3]
CLOSED = ("coin_flip", "aqua", "sports")
SIGNS = {"gsm8k": "below 0", "bamboogle": "below 0"} | dict.fromkeys(CLOSED, "above 0")
GRANITE = FAMILIES[1:2]
NOT_IN_THE_PAPER = {"gsm8k": ""}
# The suite, its heading, the paper's figure for each task, the planned models and the decimals.
CLAIMS = [
    ("adherence", "Adherence and accuracy, r above 0.5", {"gsm8k": "0.75 to 0.92"}, FAMILIES, 2),
    ("answered_only", "The same among replies with an answer", NOT_IN_THE_PAPER, FAMILIES, 2),
    (
        "cause/regularity",
        "A regular form raises accuracy, points",
        NOT_IN_THE_PAPER,
        FAMILIES[:1],
        1,
    ),
    ("answer_entropy", "CoT lowers entropy, nats", dict.fromkeys(CLOSED, "below 0"), FAMILIES, 2),
    ("later_layers", "Later layers, neurons a layer", SIGNS, list(MODELS), 0),
    ("learningscape", "Learningscape's lead over Auto-CoT, points", {"svamp": "+8"}, GRANITE, 0),
    ("demonstrations/equal_votes", "Over Auto-CoT with ten votes", {"svamp": ""}, GRANITE, 0),
    ("demonstrations/random_sets", "Over random sets with ten votes", {"svamp": "+6"}, GRANITE, 0),
    ("demonstrations/nearest", "Over the nearest questions", {"svamp": ""}, GRANITE, 0),
]


def cell(case: CaseResult | None, decimals: int) -> str:
    if case is None:
        return "not finished"
    if case.estimate is None or case.low is None or case.high is None:
        return f"**{case.verdict}**"
    scale = case.display.factor
    estimate, low, high = (
        signed(scale * each, decimals) for each in (case.estimate, case.low, case.high)
    )
    return f"**{case.verdict}**<br>{estimate} ({low} to {high})"


def signed(value: float, decimals: int) -> str:
    """With enough decimals to show on which side of zero it lies."""
    while value and not round(value, decimals):
        decimals += 1
    return f"{value:+.{decimals}f}".replace("-", "−")


def kept(folders: str) -> list[CaseResult]:
    paths = sorted(HERE.glob(f"{folders}/results.json"))
    return [case for path in paths for case in read_results(path).cases]


def in_pieces() -> Iterator[CaseResult]:
    """Each case that ran a few selections at a time, as far as a cell needs it, once it is whole."""
    pieces_by_suite = defaultdict(list)
    for piece in kept("parts/*/[0-9]*"):
        pieces_by_suite[piece.suite].append(piece)
    for suite, pieces in pieces_by_suite.items():
        (case,) = expand(HERE / f"suites/{suite}.yaml", Expansion(GRANITE, exhibits=EXHIBITS))
        if (found := pooled(case, pieces)) and found.estimate:
            whole = found.estimate.interval._asdict() | {"verdict": found.verdict}
            yield pieces[0].model_copy(update=whole)


def grid() -> str:
    cases = {(c.suite, c.task, c.model): c for c in [*kept("parts/*"), *in_pieces()]}
    rows = [["claim", "dataset", "the paper", *MODELS.values()], ["---"] * (3 + len(MODELS))]
    for suite, heading, figures, planned, decimals in CLAIMS:
        for place, (task, figure) in enumerate(figures.items()):
            found = (cases.get((suite, task, model)) for model in MODELS)
            cells = [
                cell(case, decimals) if model in planned else ""
                for model, case in zip(MODELS, found, strict=True)
            ]
            rows.append([heading if place == 0 else "", TASKS[task], figure, *cells])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


if __name__ == "__main__":
    page = HERE / "README.md"
    text = re.sub(r"^\| claim \| dataset.*\n(\|.*\n)*", grid(), page.read_text("utf-8"), flags=re.M)
    page.write_text(text, "utf-8")
