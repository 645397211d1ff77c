import pytest
from hypothesis import given
from hypothesis import strategies as st

from cotbench import CotbenchError, grade
from cotbench.answers import read_answer
from cotbench.answers.kinds import BUILT_IN

OPTIONS = ["a bus", "car", "cargo ship", "12 km", "none of these"]


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("The answer is $29.00.", "29"),
        ("The answer is (42).", "42"),
        ("So the answer is **1,250** dollars.", "1250"),
        (r"Thus $\boxed{\$1{,}250}$", "1250"),
        (r"The answer is \(\boxed{\frac{3}{4}}\).", "0.75"),
        (r"\boxed{18 \text{ m}^2}", "18"),
        ("The answer is 2 1/2 cups.", "2.5"),
        ("The answer is −5.", "-5"),
        ("The answer is -$5.", "-5"),
        ("The answer is 40%.", "40"),
        ("The answer is 1.5 million.", "1500000"),
        ("The answer is two hundred and eighty.", "280"),
        ("The answer is 94 - 47 = 47.", "47"),
        ("**Final Answer:**\n\n72", "72"),
        ("#### 72", "72"),
        ("The answer is 5. Wait, actually it is 6.", "6"),
        ("The answer is 5. No, the correct answer is 6.", "6"),
        ("The answer is not 5. It is 7.", "7"),
        ("The answer is 5.\n\nQ: What is 2 + 7?\nA: The answer is 9.", "5"),
        ("The answer is 5.\nQuestion 2: And now? The answer is 9.", "5"),
        ("She has 3 + 4 = 7 left after 2 days.", "7"),
        ("<think>a\n\nb</think>7", "7"),
        ("<think>maybe 7", None),
        ("The answer is 5 or 6.", None),
        ("The answer cannot be determined from these 3 facts.", None),
        ("First we add 3 and", None),
        ("", None),
    ],
)
def test_numbers(text, answer):
    assert grade(text, "0", "number").answer == answer


@pytest.mark.parametrize(
    ("kind", "text", "answer"),
    [
        ("choice", "The answer is B because a car moves.", "b"),
        ("choice", "So the answer is **(c)**.", "c"),
        ("choice", r"\boxed{\text{(D) 12 km}}", "d"),
        ("choice", "The answer is cargo ship.", "c"),
        ("choice", "The answer is a car.", "b"),
        ("choice", "The answer is 12.", "d"),
        ("choice", "The answer is (b) or (c).", None),
        ("choice", "A driver needs a licence.", None),
        ("yes_no", "Yes, it is in Paris.", "yes"),
        ("yes_no", "There is no doubt. So the answer is yes.", "yes"),
        ("yes_no", "Therefore, the sentence is not plausible.", "no"),
        ("yes_no", "The answer is partially yes.", None),
        ("yes_no", "The answer is yes or no.", None),
        ("yes_no", "There is no way to know.", None),
        ("date", "So the answer is 6/1/2019.", "06/01/2019"),
        ("date", "The answer is June 1st, 2019.", "06/01/2019"),
        ("date", "The answer is 1 Jun 2019.", "06/01/2019"),
        ("date", "The answer is **2019-06-01**", "06/01/2019"),
        ("letters", 'The answer is "n-a-e-y".', "naey"),
        ("letters", 'The last letter of "Bo" is "o".', None),
        ("text", "So the answer is **The Beatles**.", "beatles"),
    ],
)
def test_other_types(kind, text, answer):
    assert read_answer(text, kind, OPTIONS).answer == answer


@pytest.mark.parametrize(
    ("text", "gold", "kind", "correct"),
    [
        ("25", "5", "number", False),
        ("5", "-5", "number", False),
        ("(42).", "42", "number", True),
        ("40000", "40,000", "number", True),
        ("1.43", "1.4300000000000002", "number", True),
        ("0.33", "1/3", "number", True),
        ("The answer is Berlin.", "l", "text", False),
        ("The answer is 7.", "007", "text", False),
    ],
)
def test_comparing_with_the_gold(text, gold, kind, correct):
    assert grade(text, gold, kind).correct is correct


def test_a_cut_off_number_is_no_answer():
    assert read_answer("The answer is 1", "number", truncated=True).answer is None


def test_a_gold_of_the_wrong_type_is_refused():
    with pytest.raises(CotbenchError, match="is not one number"):
        grade("5", "five or six", "number")


PIECES = [
    "The answer is ",
    "\\boxed{",
    "\\frac{1}{0}",
    *"}(b)/-.,0 9\n*$",
    "yes",
    "<think>",
    "9" * 400,
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)), st.sampled_from(BUILT_IN))
def test_any_text_is_read_within_its_bounds(pieces, kind):
    reading = read_answer(text := "".join(pieces), kind, OPTIONS)
    assert 0 <= reading.start <= reading.end <= len(text)


@pytest.mark.parametrize(
    ("ending", "is_read"),
    [
        ("So the answer is (a).", False),
        ("Answer: B", False),
        ("The answer is **option C**.", False),
        (r"The answer is $\boxed{D}$.", False),
        ("I hope that the answer is clear.", True),
    ],
)
@pytest.mark.parametrize(("value", "answer_type"), [("18", "number"), ("06/01/2019", "date")])
def test_a_letter_is_no_reason_to_take_an_earlier_value(ending, is_read, value, answer_type):
    graded = grade(f"She wrote down {value}. {ending}", value, answer_type)
    assert (graded.answer is not None, graded.correct) == (is_read, is_read)


@pytest.mark.parametrize(
    ("answer_type", "value", "other"),
    [("number", "12", "13"), ("choice", "(b)", "(c)"), ("date", "06/01/2019", "06/02/2019")],
)
@pytest.mark.parametrize(
    "denial",
    [
        "I don't think the answer is",
        "I do not really believe that the correct answer is",
        "I doubt that the answer is",
        "The answer is probably not",
        "The answer is almost certainly not",
        "The answer is unlikely to be",
        "It cannot be",
        "The result does not seem to be",
        "I don't think it is",
    ],
)
def test_a_value_that_is_ruled_out_is_no_answer(denial, answer_type, value, other):
    options = OPTIONS if answer_type == "choice" else ()
    assert grade(f"{denial} {value}.", value, answer_type, options).answer is None
    assert grade(f"{denial} {value}. It is {other}.", other, answer_type, options).correct


@pytest.mark.parametrize(
    "text",
    [
        "The number of people who don't believe in ghosts is 12.",
        "I don't think we need more, the answer is 12.",
        "It cannot be 11, so it is 12.",
        "The number that cannot be sold is 12.",
    ],
)
def test_a_negation_of_something_else_leaves_the_answer(text):
    assert grade(text, "12", "number").correct


@pytest.mark.parametrize(
    ("ending", "answer"),
    [
        ("So the total time is 5 minutes + 3 minutes, which is 8 minutes.", "8"),
        ("So the answer is 5 + 3, which equals 8.", "8"),
        ("Then $5 + $3 makes $8.", "8"),
        ("If she plays it as well as the first, she needs 8 minutes.", "8"),
        ("So the total time is 5 minutes + 3 minutes.", None),
        ("So the total is 5 + 3, which is 2 * 4.", None),
        ("So the total is (1/3) × 24 minutes.", None),
    ],
)
def test_a_conclusion_is_not_passed_over_for_an_earlier_step(ending, answer):
    assert grade(f"The second song takes 3 minutes. {ending}", "8", "number").answer == answer


@pytest.mark.parametrize(
    ("ending", "answer"),
    [
        ("So 4 vans are needed to move 60 crates.", "4"),
        ("So she hires 4 vans to move 60 crates in 1 trip.", "4"),
        ("With a spare, she will need 5 vans to move 60 crates.", "5"),
        ("So 4 vans cost 90 dollars.", "90"),
        ("So they hold 4 * 15 ≈ 60 crates.", "60"),
        ("So they hold 4 * 15, which is 60 crates.", "60"),
        ("So 3 drivers need to move 60 crates.", "60"),
        ("So with 4 vans, she moves 60 crates.", "60"),
        ("So 4 vans move **60** crates.", "60"),
    ],
)
def test_a_given_number_does_not_displace_the_result_before_it(ending, answer):
    reply = f"There are 60 crates, and 15 fit in a van. 60 / 15 = 4 vans.\n\n{ending}"
    assert grade(reply, "4", "number").answer == answer
