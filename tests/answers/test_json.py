import pytest

from cotbench import grade


@pytest.mark.parametrize(
    ("text", "kind", "answer"),
    [
        ('{"reasoning": "so the answer is 7, but no", "answer": 42}', "number", "42"),
        ('{"answer": 42, "reasoning": "the answer is 7"}', "number", "42"),
        ('Sure:\n```json\n{"Final Answer": "$1,250"}\n```\nHope that helps, 9!', "number", "1250"),
        ("{'answer': -3.5, 'why': 'it\\'s 4'}", "number", "-3.5"),
        ('{"answer": 1, "steps": [{"answer": 2}]}', "number", "1"),
        ('{"answer": {"value": 7, "unit": "kg"}}', "number", "7"),
        ('{"reasoning": "I said \\"answer\\": 7", "answer": null}', "number", None),
        ('{"reasoning": "the answer is 7', "number", None),
        ('{"reasoning": "x", "answer": 4', "number", None),
        ('{"answer": 4, "reasoning": "cut o', "number", "4"),
        ('{"answer": [3, 4]}', "number", None),
        ('{"answer": 3} Wait, the answer is 5.', "number", "5"),
        ('The data is {"apples": 3}. So she has 4.', "number", "4"),
        ('{"answer": false}', "yes_no", "no"),
        ('{"answer": "B", "note": "not (a)"}', "choice", "b"),
        ('{"answer": "Caf\\u00e9 is St. Anne"}', "text", "cafe is st anne"),
        ('{"category": "billing", "confidence": 0.9}', "text", "billing"),
        ('{"category": "billing", "team": "sales"}', "text", None),
    ],
)
def test_json_replies(text, kind, answer):
    assert grade(text, "a" if kind == "choice" else "1", kind).answer == answer
