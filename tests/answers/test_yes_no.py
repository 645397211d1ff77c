import pytest

from cotbench import grade


def answer(text):
    return grade(text, "no", "yes_no").answer


@pytest.mark.parametrize("lead", ["", "Al plays chess. So the answer is: ", "Al plays chess, so "])
@pytest.mark.parametrize(("word", "read"), [("plausible", "no"), ("true", "no"), ("false", "yes")])
@pytest.mark.parametrize(
    "denial",
    [
        "the sentence does not seem",
        "the sentence doesn’t sound very",
        "the sentence is not really",
        "the sentence is not at all",
        "the sentence is not, strictly speaking,",
        "the sentence is **not**",
        "the sentence is hardly",
        "the sentence is far from",
        "the sentence is by no means",
        "the sentence is anything but",
        "the sentence is neither likely nor",
        "the sentence is unlikely to be",
        "the sentence would not be",
        "the sentence cannot be considered",
        "that does not appear to be",
        "I don't think the sentence is",
        "I do not find it",
        "I wouldn't say that it is",
        "I doubt that it is",
        "it is not the case that the sentence is",
    ],
)
def test_a_negation_turns_the_verdict_round(lead, denial, word, read):
    assert answer(f"{lead}{denial} {word}.") == read


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("No, the sentence does not seem plausible.", "no"),
        ("This is not a plausible sentence.", "no"),
        ("The sentence is grammatical, but not plausible.", "no"),
        ("Not plausible. Al plays chess.", "no"),
        ("Al does not play chess, so the sentence is plausible.", "yes"),
        ("Al does not play chess and the sentence is plausible.", "yes"),
        ("Nothing rules it out, which makes it plausible.", "yes"),
        ("The sentence is plausible because nothing rules it out.", "yes"),
        ("The sentence is plausible if Al is the footballer.", "yes"),
        ('The sentence "Al did not score" is plausible.', "yes"),
        ("The claim that Al did not score is true.", "yes"),
        ("The claim that Al did not score is not true.", "no"),
        ("There is no doubt that it is true.", "yes"),
        ("It is not only plausible but likely.", "yes"),
        ("It is not necessarily true.", None),
        ("There is no evidence that it is true.", None),
        ("I have not been told that it is true.", None),
        ("I don't think that it is not true.", None),
        ("It is less plausible.", None),
        ("The question is whether the sentence is plausible.", None),
        ("It would be plausible if Al played football.", None),
    ],
)
def test_a_negation_counts_only_where_it_is_meant_for_the_verdict(text, read):
    assert answer(text) == read


@pytest.mark.parametrize("lead", ["The", "Al plays chess. Therefore, the"])
@pytest.mark.parametrize(
    ("ending", "read"),
    [
        ('The correct sentence should read: "Al scored a goal."', "no"),
        ("The correct sentence is: Al scored a goal.", "no"),
        ("The correct information is that Al plays chess.", "no"),
        ("A more plausible version would be about chess. The correct sentence would say so.", "no"),
        ('Here is a corrected version:\n\n"Al castled."\n\nThis sentence is plausible.', "no"),
        ('A plausible version: "Al castled." Yes, that one works.', "no"),
        ('Correct sentence: "Al castled."\n\nSo the corrected sentence is plausible.', "no"),
        ("**Revised:** Al castled.", "no"),
        ('It would be plausible if it said "Al castled".', "no"),
        ("To make it plausible, you could say: Al castled.", "no"),
        ('Replacing "scored" with "castled" makes it plausible.', "no"),
        ('However, "Al castled" is plausible.', "no"),
        ("It is true that Al is an athlete.", None),
        ("But Al may have played both.", None),
        ("Wait, that is wrong. Al plays football too, so it is plausible.", "yes"),
        ("Correction: the sentence is plausible.", "yes"),
        ("On reflection, the correct statement is that it is plausible.", "yes"),
        ("The correct information is that Al plays both. So the sentence is plausible.", "yes"),
    ],
)
def test_what_would_have_been_right_does_not_displace_a_no(lead, ending, read):
    assert answer(f"{lead} sentence is not plausible. {ending}") == read


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("The statement is false. Paris is in France.", "no"),
        ("This is plausible. Al plays football. He often scores.", "yes"),
        ("Al plays football. The sentence is plausible. No correction is needed.", "yes"),
        ("The statement is true. Therefore, Bo is lying.", None),
        ("The sentence is plausible. However, Al has retired.", None),
        ("It is true that Al is an athlete. He plays chess.", None),
    ],
)
def test_a_verdict_may_come_before_its_reasons(text, read):
    assert answer(text) == read
