"""The items whose score differs from the baseline's, as tables."""

from collections.abc import Iterator

from cotbench.core.results import CaseResult
from cotbench.report.gating import Gated
from cotbench.report.markdown import Markdown, escape, table
from cotbench.report.runs import Answers, StoredRun

_MOST_SHOWN = 50  # Each arm's table has at most this many rows.


def flip_tables(gated: Gated, quoted: StoredRun | None) -> Iterator[Markdown]:
    """Yield a title and a table for each arm's flips.

    Suites share arms, so the same flips are shown once. Questions and answers are quoted only if
    there is a run to quote.
    """
    shown = set()
    for outcome in sorted(gated.comparison.cases, key=lambda change: not change.regressed):
        scores = [arm.pairs for arm in outcome.arms if arm.pairs.is_score and arm.pairs.is_whole]
        if not (outcome.old and any((pairs.old != pairs.new).any() for pairs in scores)):
            continue
        questions = {row.item: row.question for row in quoted.rows(outcome.case)} if quoted else {}
        old_answers = (gated.baseline or quoted).answers(outcome.old) if quoted else {}
        new_answers = quoted.answers(outcome.case) if quoted else {}
        for pairs in scores:
            before = _in_words(
                outcome.old, outcome.old_names[pairs.arm], pairs.measure, old_answers
            )
            now = _in_words(outcome.case, pairs.arm, pairs.measure, new_answers)
            words = ("worse", "better") if pairs.kind.graded else ("wrong", "right")
            changes = zip(pairs.items, (pairs.new - pairs.old).tolist(), strict=True)
            rose = {item: change > 0 for item, change in changes if change}
            rows = [
                (words[rose[item]], before[item], now[item], questions.get(item, f"item {item}"))
                for item in sorted(rose, key=rose.__getitem__)
            ]
            if rows and (same := (outcome.case.model, *rows)) not in shown:
                shown.add(same)
                gained = sum(rose.values())
                title = (
                    f"{outcome.case.id}, {pairs.arm}: {len(rows) - gained} lost, {gained} gained"
                )
                yield escape(title + (f" (the first {_MOST_SHOWN})" if rows[_MOST_SHOWN:] else ""))
                yield table(
                    rows[:_MOST_SHOWN], ["now", "baseline's answer", "new answer", "question"]
                )


def _in_words(case: CaseResult, arm: str, measure: str, answers: Answers) -> dict[str, str]:
    """Give each item's grade or answer. The results alone say only whether there was an answer."""
    if case.table.type_of(measure).graded:
        grades = zip(case.items, case.table.values(arm, measure), strict=True)
        return {item: f"graded {grade}" for item, grade in grades}
    return {
        item: answers.get((arm, item), "(not shown)" if answered else None) or "(no answer)"
        for item, answered in zip(case.items, case.table.values(arm, "answered"), strict=True)
    }
