"""How a reply is built decides what is read. The replies and their labels are model-written."""

import pytest

from cotbench import grade
from cotbench.answers import read_answer

GASES = ["helium", "oxygen", "nitrogen", "argon"]

# Each has the answer 40.
ITS_OWN_TURN = [
    "The answer is 40.\nHuman: And 3 tins?\nAI: The answer is 18.",
    "The answer is 40.\n\n### Question\nAnd 3 tins?\n### Answer\nThe answer is 18.",
    "The answer is 40.\n\n### Instruction:\nCount the pens.\n### Response:\nThe answer is 18.",
    "#### 40\n[Problem]\nAnd 3 tins?\n[Solution]\n#### 18",
    "The answer is 40. [INST] And 3 tins? [/INST] The answer is 18.",
    "The answer is 40.\n<|user|>\nAnd 3 tins?\n<|assistant|>\nThe answer is 18.",
    "The answer is 40.<|im_start|>user\nAnd 3 tins? The answer is 18.",
    "The answer is 40.\nuser\nAnd 3 tins?\nassistant\nThe answer is 18.",
    "There are 40 pens.\n\nUser: And 3 tins?\nAssistant: The answer is 18.",
    "The answer is 40.\n\nInput: 3 tins of 6\nOutput: 18\nThe answer is 18.",
    "The answer is 40.\n\n**Example 2:** How many in 3 tins? The answer is 18.",
    "The answer is 40.\n\nNext question: how many in 3 tins? The answer is 18.",
    "The answer is 40.\n<question>And 3 tins?</question>\n<answer>18</answer>",
    "The answer is 40.\nStudent: And 3 tins?\nTeacher: The answer is 18.",
    "Q: How many bags?\nAnswer: 5\nQ: How many in each?\nAnswer: 8\nFinal answer: 40",
    "User: how many in 5 bags of 8?\nAssistant: The answer is 40.",
    "### Question\nHow many in 5 bags?\n### Answer\n5 * 8 = 40",
]
THINKING = [
    "<reasoning>The answer is 30, I guess. One more crate.</reasoning>\nThere are 40 bottles.",
    "<scratchpad>answer: 30</scratchpad><output>40</output> in 2 steps",
    "<Thinking>The answer is 30.</Thinking> 40",
    "<|begin_of_thought|>The answer is 30.<|end_of_thought|><|begin_of_solution|>40<|end_of_solution|>",
    "[THINK]The answer is 30.[/THINK]Hm.[THINK]The answer is 20.[/THINK]It is 40.",
    "<think>30?</think>The answer is 40.<think>Or the answer is 20.</think>",
    "<think>30?</think>The answer is 40.\n<think>Or the answer is 20, as",
    "<reasoning>Five eights. The answer is 40.</reasoning>",
    "<thinking>Five eights make <answer>30</answer></thinking><answer>40</answer>",
]
WHAT_IT_QUOTES = [
    "The textbook claims the answer is 21, but it forgets a row. The total is 40.",
    "You said the answer is 21. I get 40.",
    "According to the key, the answer is 21, which is a misprint. There are 40.",
    "At first I thought the answer is 21. Counting again gives 40.",
    "The answer is 40. Some people think the answer is 21.",
    "The answer is 40. A common wrong answer is 21.",
    "The answer is 40.\n\nIncorrect answer: 21",
    "The answer is 40. My previous answer is 21, and I withdraw it.",
    'The answer is 40, although the note reads "the answer is 21".',
    'The answer is 40. Write it as "The answer is 12" is written.',
    "The answer is 40. One might conclude that the answer is 21.",
    "The answer is 40. Your answer is 21.",
    "I would say the answer is 40.",
    "So we can say that the answer is 40.",
    "This suggests that the answer is 40.",
    "Your colleague is right that the answer is 40.",
    "So your answer is 40.",
    "The answer is 40. A student who forgets the tax would say the answer is 10.",
    "It is often stated that the answer is 21, yet it is 40.",
    "The answer is 40. The least likely answer is 21.",
    "There are 40 apples. A common wrong answer is 21.",
    "The approximate answer is 40.",
    "The answer is 40.\n\nNote: the answer is 44 if tax is included.",
    'Five eights. "The answer is 40."',
]
WHAT_IT_TAKES_BACK = [
    "The answer is 12. No wait, that's wrong. It's 40.",
    "The answer is 12. Actually, I miscounted: there are 40.",
    "The answer is 12. Hmm, that is not right. 5 * 8 = 40.",
    "The answer is 12... no, 40.",
    "The answer is ~~12~~ 40.",
    "The answer is 12? No. Five eights are 40.",
    "Maybe the answer is 12. But there are 5 bags of 8. So there are 40.",
    "The answer is 12.\n\nCorrection: 40.",
    "The answer is 12.\n\nEdit: I misread. It should be 40.",
    "The answer is 12. Sorry, I meant 40.",
    "The answer is 40. Wait, let me check: 40 / 8 = 5. Yes.",
    "The answer is 40. Adding 5 and 8 would be a mistake, and gives 13.",
    "The answer is 40. No other number fits 2 clues.",
]
WHAT_FOLLOWS_IT = [
    "Five bags of 8 make 40.\nCertainty: 80%",
    "Five bags of 8 make 40. I am 95% sure.",
    "Five bags of 8 make 40 (confidence 0.9).",
    "Five bags of 8 make 40.\n\nCheck: 40 / 8 = 5.",
    "Five bags of 8 make 40. To verify, 40 / 5 = 8.",
    "Five bags of 8 make 40.\nNote: each bag weighs 2 kg.",
    "Five bags of 8 make 40.\nSteps used: 2",
    "Five bags of 8 make 40. If there were 6 bags, it would be 48.",
    "Five bags of 8 make 40. A careless reader would get 13.",
    "Five bags of 8 make 40. Would you like 2 more examples?",
    "Five bags of 8 make 40 [1].",
    "Five bags of 8 make 40.\n\nI'm here if you need 1 more example.",
    "5 * 8 = 40.\n\nReady for the next one?",
    "So 40 days had 20 mm of rain or more.",
    "So the 5 bags add up to 40.",
    "So 5 coaches need at least 40 seats.",
    "The total is 40. Prices may vary.",
    "There are 40 goats.\n\n(If you count the 2 kids as well, you get 42.)",
    "Bags: 5\nEach: 8\nTotal: 40",
    "The answer is 40. Check: if the answer is 41, a bag is short.",
]
WITHIN_A_STATEMENT = [
    "Answer: Each of the 6 children gets 40 sweets.",
    "Answer: After 3 days she has 40 pages left.",
    "Answer: She pays 40 dollars for 8 books.",
    "Answer: All 5 bags hold **40** apples.",
    "Answer: 40 apples in 5 bags",
    "Answer: In 2020 the club had 40 members.",
    "Answer: The 2 trains meet after 40 minutes.",
    "So she needs **40 boxes** to hold 960 eggs.",
    "So she needs 40 boxes to hold her 960 eggs.",
    "The total is 40, which is 3 more than before.",
    "The total is 40 (5 bags of 8).",
    "The answer is forty.",
    "Dividing 280 by 7 leaves each team with 40 players.",
    "The answer is 8 more than Sam's 32, which is 40.",
    "### Final Answer\n\n> **40**",
    "The answer is 0.04k.",
    "Result: 40\nThat took 2 steps.",
    "FINAL_ANSWER: 40\nThat took 2 steps.",
    "## Final Answer\n40\n\nThat took 2 steps.",
    "[ANSWER]40[/ANSWER] in 2 steps",
    "<solution>40</solution>\nThat took 2 steps.",
    "<|begin_of_box|>40<|end_of_box|> is what 5 bags hold, with 8 each.",
    "| Answer | 40 |\n| Steps | 2 |",
    "```yaml\nanswer: 40\nsteps: 2\n```",
    "The answer comes to 40, from 5 bags.",
]
TWO_READINGS = [
    "Your colleague says the answer is 21.",
    "The answer is 21. Wait, that is wrong.",
    "The answer is 21. Hmm, no, let me redo this.",
    "<thinking>The answer is 21, so",
    "Answer: Ann has 21 and Bo has 19.",
    r"It is \boxed{21} or \boxed{19}.",
    r"Your colleague says the answer is $\boxed{21}$.",
    "The answer is 18. But that ignores the driver, so it is 19.",
    "Is the answer 21?",
    "A wrong answer is 21.",
    "The answer is 21, or maybe 19.",
    "The answer is at least 21.",
    "Confidence: 21",
    "She has 21 left. Or is it 19?",
    r"The answer is not $\boxed{21}$.",
    "The answer is 21 cos²β.",
    "I don't know.\nQ: And 20 + 1?\nA: The answer is 21.",
]


@pytest.mark.parametrize(
    "text",
    ITS_OWN_TURN
    + THINKING
    + WHAT_IT_QUOTES
    + WHAT_IT_TAKES_BACK
    + WHAT_FOLLOWS_IT
    + WITHIN_A_STATEMENT,
)
def test_the_replys_own_conclusion_is_read(text):
    assert read_answer(text, "number").answer == "40"


@pytest.mark.parametrize("text", TWO_READINGS)
def test_without_one_conclusion_there_is_no_answer(text):
    assert read_answer(text, "number").answer is None


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        *((reply, "c") for reply in (
            "I ruled out (B). My pick: c", "I'll go with C.", "B is too scarce, so I choose C.", "That leaves C.",
            "Final selection: (c)", "C is correct. A is a common trap.", "Option C is right. Most students pick A.",
            "The answer is C. The second-best answer is D.", "The answer is C.\nThe most popular wrong option is B.",
            "Answer: I think it is C", "Answer: A good guess here is C.", "Answer: I would go with (C).",
            "The correct one is C, while B is a distractor.", "因此选C。", "应选 C", "正确选项是C，B是干扰项。",
            "A is wrong. B is wrong. C is correct. D is wrong.", "(C) is the correct answer. (D) is inert.",
            "A) helium: no\nB) oxygen: no\nC) nitrogen: correct\nD) argon: no", "It is not (B) but (C).",
            "The answer is C. Option D is incorrect.", "Your friend says the answer is B, but it is C.",
            "Die richtige Antwort ist C.", "Ich wähle C.", "Many pick A, but most of the air is nitrogen (C).", "It must be nitrogen, not oxygen.", "Answer - C",
            "The answer is B. Wait, no: C.", "Answer: **C** (nitrogen)\n\nExplanation: A and D are noble gases.",
        )),
        *((reply, None) for reply in (
            "ANSWER: A and C", "ANSWER: AC", "ANSWER: B, C", "Answer: Both", "ANSWER: Cannot be determined",
            "Option D is incorrect.", "Many people pick D.", "It is not D.", "D can be ruled out.",
            "A is correct. C is also correct.", "The answer is either (A) or (C).", "Answer: B-D", "ANSWER: B C", r"\boxed{A} or \boxed{C}",
            "A) helium\nB) oxygen\nC) nitrogen\nD) argon",
        )),
    ],
)  # fmt: skip
def test_options(text, answer):
    assert read_answer(text, "choice", GASES).answer == answer


@pytest.mark.parametrize(
    ("text", "right", "wrong", "kind"),
    [
        ("The answer is $1.2M.", "1200000", "1.2", "number"),
        ("The answer is £3bn.", "3000000000", "3", "number"),
        ("The answer is 12K.", "12000", "12", "number"),
        ("The answer is 300 K.", "300", "300000", "number"),
        ("The answer is 5m.", "5", "5000000", "number"),
        ("The answer is three quarters.", "0.75", "3", "number"),
        ("The answer is two thirds of a cup.", "2/3", "2", "number"),
        ("The answer is one and a quarter.", "1.25", "1", "number"),
        ("The answer is two dozen.", "24", "2", "number"),
        ("The answer is half a million.", "500000", "1000000", "number"),
        ("The answer is a hundred and five.", "105", "5", "number"),
        ("The answer is three point five.", "3.5", "3", "number"),
        (r"\boxed{6!}", "720", "6", "number"),
        ("The answer is 6!", "6", "720", "number"),
        (r"$x = \boxed{-2}$ or $x = \boxed{5}$", "-2, 5", "5", "math"),
        (r"\[\boxed{1}\] and \[\boxed{4}\]", "4, 1", "4", "math"),
        (r"First $\boxed{3}$. Adding 2 gives $\boxed{5}$.", "5", "3, 5", "math"),
        (r"\boxed{x \ge 4}", r"[4,\infty)", r"(4,\infty)", "math"),
        (r"\boxed{(-1, 3)}", "-1 < x < 3", r"-1 \le x < 3", "math"),
        (r"\boxed{x < 0 \text{ or } x > 2}", r"(-\infty,0)\cup(2,\infty)", "(0,2)", "math"),
        (r"\boxed{\binom{5}{2}}", "10", "5", "math"),
        ("The answer is $5!$.", "120", "5", "math"),
        ("The answer is 5!", "5", "24", "math"),
        (r"<answer>\frac{1}{3}</answer>", r"\frac13", "3", "math"),
        (r"<|START_RESPONSE|>The answer is x^2<|END_RESPONSE|>", "x^2", "2", "math"),
        ("You said yes, but they never met. So no.", "no", "yes", "yes_no"),
        ("Yes, I am sure: it is false.", "no", "yes", "yes_no"),
        ("No, that is wrong, the answer is yes.", "yes", "no", "yes_no"),
        ("The claim isn't true.", "no", "yes", "yes_no"),
        ("The claim is not false.", "yes", "no", "yes_no"),
        ("No one doubts it, so yes.", "yes", "no", "yes_no"),
        ("The answer is Oslo, not Bergen.", "Oslo", "Bergen", "text"),
        ("The answer is Oslo.\nConfidence: high", "Oslo", "high", "text"),
        ("Many say the answer is Sydney. The capital is Canberra.", "Canberra", "Sydney", "text"),
        ("The answer is Mt. Everest.", "Mt. Everest", "Mt", "text"),
        ("The answer is Washington, D.C.", "Washington, D.C.", "Washington", "text"),
        ("The answer is Node.js.", "Node.js", "Node", "text"),
    ],
)
def test_values(text, right, wrong, kind):
    assert [grade(text, gold, kind).correct for gold in (right, wrong)] == [True, False]
