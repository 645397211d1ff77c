"""Measure how often an interval corrected by labels misses the truth, and how wide it is.

    python -m benchmarks.judge_error_rates [--runs 2000] [--nq301 FOLDER] [--judge MODEL]

The simulation judges tables of 600 items, through the same code as a run. `--nq301` adds real
labels (Kamalloo et al. 2023), and `--judge` has a real model grade a sample of those answers.
"""

import csv
from argparse import ArgumentParser
from itertools import product
from pathlib import Path

import numpy as np
from tabulate import tabulate

import cotbench
from cotbench.answers.grades import read_grade
from cotbench.core.expectation import Column
from cotbench.core.judge import JUDGED, LABEL, Judge
from cotbench.judging.estimation import estimate
from cotbench.judging.table import Table
from cotbench.prompting.judge import grade_request, judge_request
from cotbench.suite.parsing import KnownNames, parse_expectation

ITEMS = 600
LABELLED = (30, 60, 120)
# A judge passes one share of the first arm's wrong replies, and flips another share of all grades.
JUDGES = {
    "perfect": (0, 0),
    "right 95%": (0, 0.05),
    "passes 10% of one arm's wrong replies": (0.1, 0),
    "passes 30%, and 5% noise": (0.3, 0.05),
    "useless": (0, 0.5),
}
# A design gives the number of items in a unit, and the chance that an item follows its unit.
DESIGNS = {"items": (1, 0), "clusters of 5": (5, 0.7), "30 draws": (20, 0.3), "8 draws": (75, 0.3)}
RUBRIC = "Does the reply answer the question correctly?"


def interval(expect, grades, clusters, labels=None):
    """`grades` and `labels` are arms x items, with NaN for no label."""
    given = {JUDGED: grades} | ({} if labels is None else {LABEL: labels})
    cells = {
        Column(arm, name): np.array([row], float)
        for name, rows in given.items()
        for arm, row in zip("ab", rows, strict=False)
    }
    table = Table(clusters.astype(str), cells, mistake=labels is not None)
    expectation = parse_expectation(expect, KnownNames("ab", [JUDGED], (), JUDGED))
    return estimate(expectation, table, 0.05).interval


def simulate(random, judge, design, rate=0.65):
    """Both arms are right at `rate`. A unit shares its luck, and the judge's mood about it."""
    (lenience, noise), (size, together) = JUDGES[judge], DESIGNS[design]
    units = random.permutation(ITEMS) // size

    def luck(rows):
        independent, shared = random.random((2, rows, ITEMS))
        return np.where(random.random((rows, ITEMS)) < together, shared[:, units], independent)

    right = np.where(random.random(ITEMS) < 0.35, luck(1), luck(2)) < rate
    passed = right | (luck(2) < np.array([[lenience], [0]]))
    return right.astype(float), (passed ^ (luck(2) < noise)).astype(float), units


def first(labels, count):
    return np.where(np.arange(labels.shape[1]) < count, labels, np.nan)


def cell(found, truth):
    missed = np.mean([not bounds.low <= truth <= bounds.high for bounds in found])
    return f"{missed:.1%}, {50 * np.mean([bounds.high - bounds.low for bounds in found]):.1f}"


def simulation(runs):
    forms = [("a > b", 0.65, 0, design) for design in DESIGNS] + [("a > 0.5", 0.95, 0.95, "items")]
    for (expect, rate, truth, design), judge in product(forms, JUDGES):
        random = np.random.default_rng(0)
        worlds = [simulate(random, judge, design, rate) for _ in range(runs)]
        row = [design if not truth else "one arm at 95%", judge]
        few = worlds[: runs // 5]  # these resample, which is slow
        row.append(cell([interval(expect, f, units) for _, f, units in few], truth))
        for n in LABELLED:
            row.append(cell([interval(expect, f, u, first(y, n)) for y, f, u in worlds], truth))
        yield [*row, cell([interval(expect, y[:, :60], u[:60]) for y, _, u in few], truth)]


def read_nq301(folder):
    """Read the questions and answers, with the labels that people and GPT-4 gave them."""

    def labels(name):
        with (folder / f"NQ301_{name}.tsv").open(encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file, delimiter="\t"))
        return {(r["Question"], r["Model answer"]): r["Acceptable?"] == "Yes" for r in rows}

    people, gpt4 = labels("human"), labels("gpt-4")
    return [(*key, people[key], gpt4[key]) for key in people if key in gpt4]


def on_real_labels(rows, runs):
    questions = np.unique_inverse([row[0] for row in rows]).inverse_indices
    y, f = (np.array([[row[i] for row in rows]], float) for i in (2, 3))
    print(f"{len(rows)} answers. People accept {y.mean():.1%} and GPT-4 {f.mean():.1%}.")
    orders = [np.random.default_rng(seed).permutation(len(rows)) for seed in range(runs)]
    for n in LABELLED:
        both = [interval("a > 0.5", f[:, o], questions[o], first(y[:, o], n)) for o in orders]
        alone = [interval("a > 0.5", y[:, o[:n]], o[:n]) for o in orders]
        yield n, cell(both, y.mean()), cell(alone, y.mean())


def as_judge(name, rows, count):
    chosen = [rows[i] for i in np.random.default_rng(0).permutation(len(rows))[:count]]
    with cotbench.load_model(name) as model:
        judge, info = Judge(RUBRIC, name), model._owner.describe(name)
        requests = [judge_request(judge, RUBRIC, *row[:2], info) for row in chosen]
        done = model._answer(requests)
        unclear = [i for i, row in enumerate(chosen) if read_grade(done[i], row[1], None) is None]
        again = model._answer(
            [grade_request(judge, requests[i], done[i].text, info) for i in unclear]
        )
    for index, completion in zip(unclear, again, strict=True):
        done[index] = completion
    grades = np.array([read_grade(d, r[1], None) for d, r in zip(done, chosen, strict=True)], float)
    read, people = np.isfinite(grades), np.array([row[2] for row in chosen], float)
    print(f"{name}: {read.sum()} of {count} grades can be read. {len(unclear)} were asked twice.")
    for completion, grade in list(zip(done, grades, strict=True))[:20]:
        print(f"{grade:3.0f} {completion.text[-100:]!r}")
    if read.sum() < 60:
        return
    f, y, units = grades[None, read], people[None, read], np.arange(read.sum())
    print(
        f"It agrees with people on {np.mean(f == y):.1%}. It accepts {f.mean():.1%}, and they {y.mean():.1%}."
    )
    print(
        "With 60 labels: {:.1%} ({:.1%} to {:.1%})".format(
            *interval("a > 0.5", f, units, first(y, 60))
        )
    )


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--nq301", type=Path)
    parser.add_argument("--judge")
    parser.add_argument("--answers", type=int, default=300, help="that --judge grades")
    options = parser.parse_args()
    if options.judge:
        return as_judge(options.judge, read_nq301(options.nq301), options.answers)
    print("Each cell has the share of 95% intervals that miss, and their half-width in points.")
    if options.nq301:
        rows = on_real_labels(read_nq301(options.nq301), options.runs)
        return print(tabulate(rows, ["labelled", "GPT-4, corrected", "labels alone"], "github"))
    headers = [
        "units",
        "judge",
        "judge alone",
        *(f"{n} labelled" for n in LABELLED),
        "60 labels alone",
    ]
    return print(tabulate(simulation(options.runs), headers, "github"))


if __name__ == "__main__":
    main()
