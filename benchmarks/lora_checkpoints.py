"""Test whether CoT's gain grows as a model is fine-tuned, with a sweep over real checkpoints.

    python -m benchmarks.lora_checkpoints FOLDER [--steps 100]

It trains a LoRA adapter for SmolLM2-135M on generated arithmetic, and saves it five times. Half
of the examples have a rationale. FOLDER also gets a models file and a suite, which you then run:

    pytest FOLDER/gain.yaml --models-file FOLDER/models.yaml
"""

from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from random import Random

import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer

from cotbench.tasks.generated import arithmetic, generate

BASE = "HuggingFaceTB/SmolLM2-135M"
DIFFICULTY, CHECKPOINTS, BATCH, SHOTS = 4, 5, 4, 1
SUITE = """\
claim: Chain-of-thought's gain grows with fine-tuning.
tasks: [{{name: arithmetic_open_generated, difficulty: {difficulty}}}]
arms:
  cot: {{method: few_shot, prompt: cot, shots: {shots}, model: &steps {{sweep: [{steps}]}}}}
  standard: {{method: few_shot, prompt: standard, shots: {shots}, model: *steps}}
measure: accuracy
expect: trend(cot - standard) > 0
draws: each
limit: 100
max_tokens: 120
show: [curve]
"""


def examples() -> Iterator[str]:
    """Make few-shot prompts with their answers. No prompt contains a test question."""
    random, test = Random(0), {item.question for item in generate(arithmetic, DIFFICULTY)[0]}
    while True:
        items, worked = [arithmetic(random, DIFFICULTY) for _ in range(SHOTS + 1)], random.random()
        if test.isdisjoint(item.question for item in items):
            leads = (f"{item.rationale} So the" if worked < 0.5 else "The" for item in items)
            pairs = zip(items, leads, strict=True)
            yield "".join(f"Q: {i.question.stem}\nA: {s} answer is {i.gold}.\n\n" for i, s in pairs)


def train(folder: Path, steps: int) -> list[str]:
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(BASE, pad_token="<|endoftext|>")
    base = AutoModelForCausalLM.from_pretrained(BASE, dtype=torch.float32)
    model = get_peft_model(base, LoraConfig(r=8, lora_alpha=16, target_modules="all-linear"))
    optimiser = torch.optim.AdamW(model.parameters(), lr=5e-4)
    texts, names = examples(), []
    for step in range(1, steps + 1):
        batch = tokenizer([next(texts) for _ in range(BATCH)], padding=True, return_tensors="pt")
        labels = batch.input_ids.masked_fill(batch.attention_mask == 0, -100)
        (loss := model(**batch, labels=labels).loss).backward()
        optimiser.step()
        optimiser.zero_grad()
        if step % (steps // CHECKPOINTS) == 0:
            names.append(f"step{step}")
            model.save_pretrained(str(folder / names[-1]))
            print(f"step {step}: loss {loss.item():.3f}", flush=True)
    return names


if __name__ == "__main__":
    parser = ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--steps", type=int, default=100)
    given = parser.parse_args()
    saved = train(given.folder, given.steps)
    entries = (f'{name}: {{model: "hf:{name}"}}\n' for name in saved)
    (given.folder / "models.yaml").write_text("".join(entries))
    suite = SUITE.format(difficulty=DIFFICULTY, shots=SHOTS, steps=", ".join(saved))
    (given.folder / "gain.yaml").write_text(suite)
