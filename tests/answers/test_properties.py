"""A value in any supported form is read back, and a changed value never is."""

from datetime import date, timedelta

from hypothesis import given
from hypothesis import strategies as st

from cotbench import grade

FRAMES = st.sampled_from(
    [
        "The answer is @.",
        "Take 3 of the 4. So the answer is **@**",
        "<think>The answer is 1.</think>Answer: @<|im_end|>",
        "<answer>@</answer>\nChecked 2 times.",
        '{"reasoning": "the answer is 1", "answer": "@"}',
        r"\boxed{@}",
        "答案是@。",
        "The answer is @.\n\nQ: And 5?\nA: The answer is 5.",
    ]
)
NUMBER_FORMS = st.sampled_from(
    [
        lambda cents: f"{cents / 100:.2f}",
        lambda cents: f"{cents / 100:,.2f}",
        lambda cents: f"{'-' * (cents < 0)}${abs(cents) / 100:,.2f}",
        lambda cents: f"{cents / 100:,.2f} metres".replace(",", " "),
        lambda cents: f"{cents / 100:,.2f}".translate(str.maketrans(",.-", ".,−")),
        lambda cents: f"{cents}/100",
        lambda cents: f"{cents}e-2",
        lambda cents: f"{cents} × 10^-2",
    ]
)
DATE_FORMS = st.sampled_from(["%m/%d/%Y", "%Y-%m-%d", "%B %d, %Y", "%d %b %Y", "%d-%b-%y"])
CHANGES = st.integers(-999, 999).filter(bool)


def check(frame, written, gold, other, kind, choices=None):
    text = frame.replace("@", written)
    found = [grade(text, answer, kind, choices).correct for answer in (gold, other)]
    assert found == [True, False]


@given(FRAMES, NUMBER_FORMS, st.integers(-(10**10), 10**10), CHANGES)
def test_numbers(frame, form, cents, change):
    check(frame, form(cents), f"{cents / 100:.2f}", f"{(cents + change) / 100:.2f}", "number")


@given(FRAMES, DATE_FORMS, st.dates(date(1931, 1, 1), date(2029, 1, 1)), CHANGES)
def test_dates(frame, form, day, change):
    check(frame, day.strftime(form), str(day), str(day + timedelta(change)), "date")


@given(FRAMES, st.permutations(["mW", "MW", "kW", "watt"]), st.integers(0, 3), st.integers(0, 2))
def test_options(frame, options, place, form):
    letter = "ABCD"[place]
    written = [letter, f"({letter.lower()})", options[place]][form]
    check(frame, written, letter, "ABCD"[place - 1], "choice", options)


@given(FRAMES, st.integers(2, 30), st.integers(2, 30), st.integers(0, 2))
def test_expressions(frame, factor, root, form):
    written = [f"{factor}√{root}", f"sqrt({factor**2 * root})", f"{factor}*{root}^(1/2)"][form]
    check(frame, written, rf"{factor}\sqrt{{{root}}}", rf"{factor}\sqrt{{{root + 1}}}", "math")
