"""Has lm-evaluation-harness and Inspect write the logs in this folder. It needs both installed.

The questions are our generated arithmetic. SmolLM2-135M-Instruct answers them after two exemplars.
"""

import contextlib
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes, match
from inspect_ai.solver import generate, prompt_template

from cotbench.tasks.catalogue import builtin_task

HERE = Path(__file__).resolve().parent
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TASK = builtin_task("arithmetic_open_generated", difficulty=1)
ITEMS = TASK.load_test()[:12]


def exemplars(style):
    return "".join(
        f"Q: {item.question.text}\nA: {(item.rationale + ' ') * (style == 'cot')}The answer is {item.gold}.\n\n"
        for item in TASK.load_train()[:2]
    )


def harness(style):
    def taking(pattern):
        return [{"function": "regex", "regex_pattern": pattern}, {"function": "take_first"}]

    shared = {
        "dataset_path": "json",
        "dataset_kwargs": {"data_files": {"test": "rows.jsonl"}},
        "test_split": "test",
        "description": exemplars(style),
        "doc_to_text": "Q: {{question}}\nA:",
    }
    written = {
        "task": "sums",
        "doc_to_target": "answer",
        "generation_kwargs": {"until": ["\n"], "max_gen_toks": 60},
        "metric_list": [{"metric": "exact_match"}],
        "filter_list": [
            {"name": "strict-match", "filter": taking(r"answer is (\d+)")},
            {"name": "first-number", "filter": taking(r"(\d+)")},
        ],
    }
    chosen = {
        "task": "picks",
        "output_type": "multiple_choice",
        "doc_to_choice": "options",
        "doc_to_target": "label",
        "metric_list": [{"metric": "acc"}, {"metric": "acc_norm"}],
    }
    for task in (written, chosen):
        Path(f"{task['task']}.yaml").write_text(json.dumps(shared | task))
    options = f"--model hf --model_args pretrained={MODEL},dtype=float32 --device cpu --batch_size 12 --tasks sums,picks --include_path . --log_samples --output_path {style}"
    subprocess.run([sys.executable, "-m", "lm_eval", *options.split()], check=True)
    shutil.rmtree(HERE / style, ignore_errors=True)
    (HERE / style).mkdir()
    for path in Path(style).rglob("samples_*.jsonl"):
        shutil.copy(path, HERE / style)


def inspect(style, form):
    task = Task(
        [Sample(item.question.text, target=item.gold) for item in ITEMS[:6]],
        solver=[prompt_template(exemplars(style) + "Q: {prompt}\nA:"), generate()],
        scorer=[match(numeric=True), includes()],
        name="sums",
        epochs=2,
    )
    settings = {"max_tokens": 60, "seed": 0, "temperature": 0.7, "log_model_api": False}
    (log,) = eval(task, f"hf/{MODEL}", log_format=form, display="none", **settings)
    shutil.copy(log.location, HERE / f"{style}.{form}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        rows = (
            {
                "question": item.question.text,
                "answer": item.gold,
                "options": [str(int(item.gold) + shift - place % 3) for shift in range(3)],
                "label": place % 3,
            }
            for place, item in enumerate(ITEMS)
        )
        Path("rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        for style, form in (("standard", "json"), ("cot", "eval")):
            harness(style)
            inspect(style, form)
