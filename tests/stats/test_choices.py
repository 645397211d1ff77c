"""Choices among arms, trends, and means over subsets of samples."""

import json
from collections import Counter
from itertools import combinations
from random import Random
from statistics import fmean

import numpy as np
import pytest

from cotbench.core.completion import Completion
from cotbench.core.transcript import Origin
from cotbench.report.exhibits import EXHIBITS
from cotbench.running.case import settle
from cotbench.stats.subsets import chance_of_any, chance_to_win
from cotbench.suite.expansion import expand
from cotbench.suite.options import Expansion
from tests.laws.world import World
from tests.support.choice_simulation import chosen, just_outside, trend_verdict


def test_an_arm_outside_the_margin_is_rarely_chosen_and_an_equal_one_is_found():
    random = np.random.default_rng(0)
    picks = Counter(chosen(random, just_outside(6), 600) for _ in range(120))
    assert sum(picks[place] for place in range(5)) <= 6 < picks[5]
    assert chosen(random, [0.5, 0.7, 0.6, 0.7], 4000) == 1
    assert chosen(random, [0.7] * 6, 20) is None


def test_a_flat_trend_rarely_gets_a_verdict_and_a_slope_is_found():
    random = np.random.default_rng(0)
    flat = Counter(trend_verdict(random, [0.7] * 3, 40) for _ in range(200))
    assert flat["inconclusive"] >= 184
    assert trend_verdict(random, [0.3, 0.5, 0.7], 100) == "supported"
    assert trend_verdict(random, [0.7, 0.5, 0.3], 100) == "refuted"


@pytest.mark.parametrize("seed", range(12))
def test_the_chances_are_the_means_over_all_subsets(seed):
    random = Random(seed)
    samples = ["a", *random.choices(["a", "b", "b", "c", "d", None], k=random.randrange(11))]
    counts, n = Counter(filter(None, samples)), len(samples)

    def credit(subset):
        votes = Counter(filter(None, subset))
        winners = [answer for answer in votes if votes[answer] == max(votes.values())]
        return ("a" in winners) / max(len(winners), 1)

    rivals = tuple(count for answer, count in counts.items() if answer != "a")
    for k in range(1, n + 1):
        subsets = list(combinations(samples, k))
        assert chance_to_win(counts["a"], rivals, n, k) == pytest.approx(
            fmean(map(credit, subsets))
        )
        assert chance_of_any(counts["a"], n, k) == pytest.approx(fmean("a" in s for s in subsets))


def test_many_samples_overflow_nothing():
    assert chance_to_win(1000, (1000,), 2000, 1200) == pytest.approx(0.5)


class Recorded(World):
    """Gives each puzzle's recorded outcomes in turn."""

    def __init__(self, rows):
        self.left = {(row["prompt"], row["puzzle"]): iter(row["correct"]) for row in rows}

    def reply(self, request):
        outcome = next(self.left[request.stop[0], int(request.prompt.split()[2])])
        return Completion(" The answer is 24." if outcome == "1" else " The answer is 0.")


def test_two_prompts_change_places_on_the_game_of_24(data_dir, tmp_path):
    lines = (data_dir / "game24/correct.jsonl").read_text().splitlines()
    rows = list(map(json.loads, lines))
    prompts = list(dict.fromkeys(row["prompt"] for row in rows))
    puzzles = "".join(f"Puzzle {n} is next.,24\n" for n in sorted({row["puzzle"] for row in rows}))
    (tmp_path / "puzzles.csv").write_text(f"question,answer\n{puzzles}")
    arms = {name: {"method": "self_consistency", "samples": 100, "stop": name} for name in prompts}
    suite = {
        "claim": "c",
        "tasks": {"name": "t", "file": "puzzles.csv", "answer_type": "number"},
        "arms": arms,
    }
    suite |= {"measure": "pass_at_10", "show": "curve"}
    (path := tmp_path / "s.yaml").write_text(json.dumps(suite))
    (case,) = expand(path, Expansion(["m"], exhibits=EXHIBITS))
    found = settle(case, Origin("", ""), Recorded(rows))[1].result
    assert [
        [round(point.estimate, 4) for point in line.points if point.label in ("1", "10", "100")]
        for line in found.lines
    ] == [[0.0403, 0.2148, 0.49], [0.0734, 0.1789, 0.33]]
