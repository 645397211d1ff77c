import re
from random import Random

import pytest

from cotbench.core.errors import UnmeasurableError
from cotbench.core.reply import Exemplar
from cotbench.methods import METHODS
from cotbench.methods.pools import characterise, fill_pools
from cotbench.tasks.task import make_item
from tests.support.contexts import context_for


def items(numbers):
    return [make_item(f"Item {number}?", 1, "number") for number in numbers]


def model(knows):
    """`knows(asked, shown)` takes the numbers of the question and of its demonstrations."""

    def script(request):
        *shown, asked = map(int, re.findall(r"Q: Item (\d+)", request.prompt))
        return f" Thinking of {asked}. The answer is {int(knows(asked, shown))}."

    return script


def test_stage_1_keeps_the_first_right_and_the_first_wrong():
    context = context_for(model(lambda asked, shown: asked % 4 != 3), items(range(100)))
    pools = fill_pools(context, 4, 2, 100)
    assert [demonstration.question for demonstration in pools.appropriate] == [
        f"Item {n}?" for n in (0, 1, 2, 4)
    ]
    assert pools.challenges == items([3, 7])
    assert (
        pools.appropriate[3].answer == "Let's think step by step. Thinking of 4. The answer is 1."
    )


def test_stage_2_on_a_worked_example():
    # Candidate 1 corrects challenge 10. Candidate 2 corrects nothing, and is dropped. Once
    # corrected, 10 corrects 11; 11 corrects 10; and nothing corrects 12.
    corrects = {(1, 10), (10, 11), (11, 10)}
    context = context_for(model(lambda asked, shown: (*shown, asked) in corrects))
    candidates = [Exemplar(f"Item {n}?", "The answer is 1.") for n in (1, 2)]
    pool = characterise(context, candidates, items([10, 11, 12]))
    assert [demonstration.question for demonstration in pool.demonstrations] == [
        f"Item {n}?" for n in (1, 10, 11, 12)
    ]
    assert pool.features.tolist() == [[1, 0, 0], [0, 1, 0], [1, 0, 0], [0, 0, 1]]
    assert (pool.corrected, len(context.requests)) == (2, 6 + 2 + 2 + 1)
    assert "correct answer is 1" in context.requests[-1].prompt
    assert all(
        demonstration.answer.endswith("The answer is 1.") for demonstration in pool.demonstrations
    )


def test_it_finds_the_hidden_skills_that_the_wording_does_not_show():
    def skill(number):
        return number * 7 % 11 % 4

    def knows(asked, shown):
        return asked % 3 == 0 or skill(asked) in map(skill, shown)

    context = context_for(model(knows), items(range(200)))
    questions = [item.question for item in items(range(300, 340))]
    replies = METHODS["learningscape"].run(context, questions, m=12, n=10, k=3)
    for chosen in context.choices.chosen_sets:
        assert {skill(int(demonstration.question[5:-1])) for demonstration in chosen} == {
            0,
            1,
            2,
            3,
        }
    assert [reply.answer for reply in replies] == ["1"] * 40


@pytest.mark.parametrize(
    ("right", "counts"), [(True, "400 right and 0"), (False, "0 right and 400")]
)
def test_a_model_that_is_always_right_or_wrong_is_unmeasurable(right, counts):
    context = context_for(model(lambda asked, shown: right), items(range(5000)))
    with pytest.raises(UnmeasurableError, match=counts):
        METHODS["learningscape"].run(context, [])
    assert len(context.requests) == 400


def test_a_smaller_k_reuses_the_completions_of_a_larger():
    def prompts(k):
        knows = model(lambda asked, shown: Random(str((asked, shown))).random() < 0.4)
        context = context_for(knows, items(range(200)))
        METHODS["learningscape"].run(context, [items([300])[0].question], k=k, build=20)
        return set(context.requests)

    assert prompts(3) < prompts(5) < prompts(20)


def test_random_demonstrations_all_end_on_their_gold():
    context = context_for(model(lambda asked, shown: asked % 2), items(range(50)))
    METHODS["random_demonstrations"].run(context, [items([99])[0].question])
    assert [len(chosen) for chosen in context.choices.chosen_sets] == [3] * 10
    assert all(e.answer.endswith("is 1.") for chosen in context.choices.chosen_sets for e in chosen)
