"""The kinds of work on which the engine and its peers are timed."""

from pathlib import Path
from typing import Any, NamedTuple

from cotbench.prompting.exemplars import as_text
from cotbench.prompting.library import ExemplarLibrary
from cotbench.tasks.catalogue import builtin_task

TOPICS = (
    *("how tides work", "the history of printing", "how to plan a garden", "why bridges fail"),
    *("how vaccines work", "the rules of chess", "how to learn a language", "life in the desert"),
)


class Workload(NamedTuple):
    prompts: list[Any]  # Each is raw text, or a list of turns.
    max_tokens: int
    stop: tuple[str, ...] = ()
    samples: int = 1  # With more than one, the temperature is 0.7.
    shares_a_prefix: bool = False


def workloads(tokenizer: Any, task: str, prompts: Path, data: Path | None) -> dict[str, Workload]:
    prefix = as_text(ExemplarLibrary([prompts]).find("cot", task))
    questions = [item.question.text for item in builtin_task(task, data).load_test()]
    few_shot = [f"{prefix}Q: {question}\nA:" for question in questions]
    essays = [
        [{"role": "user", "content": f"Write a long, detailed guide on {topic}."}]
        for topic in TOPICS
    ]
    long_texts = ("\n".join(questions[start : start + 100]) for start in (100, 200, 300))
    long_prompts = [tokenizer.decode(tokenizer.encode(text)[:3400]) for text in long_texts]
    return {
        "natural": Workload(few_shot[:64], 300, ("\nQ:",), shares_a_prefix=True),
        "short": Workload(few_shot[64:96], 64, shares_a_prefix=True),
        "one": Workload(essays[:1], 200),
        "long_replies": Workload(essays, 1200),
        "long_prompts": Workload(long_prompts, 16),
        "samples": Workload(few_shot[96:97], 100, samples=32),
    }
