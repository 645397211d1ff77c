"""Time the local engine, and its peers one after another, on the same prompts.

Run it from a checkout: python -m benchmarks.engine_speed
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from transformers import AutoTokenizer

from benchmarks.arithmetic import distinct_tokens, useful_flop
from cotbench import load_model
from cotbench.files.text import shipped
from cotbench.models.local.bench.limits import arithmetic_limit
from cotbench.prompting.exemplars import as_text
from cotbench.prompting.library import ExemplarLibrary
from cotbench.tasks.catalogue import builtin_task

MODEL, STOP, MAX_TOKENS = "HuggingFaceTB/SmolLM2-135M-Instruct", ["\nQ:"], 300
PEERS = ["lm_eval:1", "lm_eval:8", "openvino_genai", "transformers"]


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--task", default="gsm8k")
    parser.add_argument("--questions", type=int, default=64)
    parser.add_argument("--prompt", default="cot", choices=["cot", "standard"])
    parser.add_argument("--prompts", type=Path, default=shipped("prompts"))
    parser.add_argument("--data-dir", type=Path)
    parser.add_argument("--max-batch", type=int)
    parser.add_argument(
        "--peers",
        nargs="*",
        default=PEERS,
        help="lm_eval:BATCH, openvino_genai[:EXPORT], transformers",
    )
    parser.add_argument("--peer-python", default=sys.executable, help="for lm-eval and OpenVINO")
    return parser.parse_args()


def time_ours(arguments: argparse.Namespace, prompts: list[str]) -> tuple[float, list[str]]:
    name, dtype, device = arguments.model, arguments.dtype, arguments.device
    model = load_model(f"hf:{name}", dtype=dtype, device=device, max_batch=arguments.max_batch)
    model.complete(["Warm up."], max_tokens=4)
    start = time.perf_counter()
    done = model.complete(prompts, max_tokens=MAX_TOKENS, stop=STOP)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    read = distinct_tokens(AutoTokenizer.from_pretrained(name)(prompts).input_ids)
    generated = sum(completion.completion_tokens for completion in done)
    throughput = arithmetic_limit(device, getattr(torch, dtype))
    floor = useful_flop(name, read, generated) / throughput
    print(f"cotbench: {seconds:.1f} s, {read} tokens read, {generated} generated, {peak:.2f} GiB")
    print(
        f"  at {throughput / 1e9:.0f} GFLOP/s those need {floor:.1f} s: {floor / seconds:.0%}",
        flush=True,
    )
    return seconds, [completion.text for completion in done]


def time_peers(arguments: argparse.Namespace, prompts: list[str]) -> Iterator[dict[str, Any]]:
    job = {key: getattr(arguments, key) for key in ("model", "dtype", "device")}
    job |= {"prompts": prompts, "stop": STOP, "max_tokens": MAX_TOKENS}
    with tempfile.TemporaryDirectory() as folder:
        asked, answered = Path(folder, "job.json"), Path(folder, "result.json")
        asked.write_text(json.dumps(job), encoding="utf-8")
        script = Path(__file__).with_name("peers.py")
        for peer in arguments.peers:
            python = sys.executable if peer == "transformers" else arguments.peer_python
            subprocess.run([python, script, asked, peer, answered], check=True)
            yield json.loads(answered.read_text(encoding="utf-8"))


def main() -> None:
    arguments = read_arguments()
    prefix = as_text(ExemplarLibrary([arguments.prompts]).find(arguments.prompt, arguments.task))
    items = builtin_task(arguments.task, arguments.data_dir).load_test()[: arguments.questions]
    prompts = [f"{prefix}Q: {item.question.text}\nA:" for item in items]
    seconds, texts = time_ours(arguments, prompts)
    for peer in time_peers(arguments, prompts):
        equal = sum(ours == theirs for ours, theirs in zip(texts, peer["texts"], strict=True))
        print(
            f"{peer['name']}: {peer['seconds']:.1f} s, {peer['seconds'] / seconds:.1f} times ours, "
            f"{equal} of {len(texts)} texts equal",
            flush=True,
        )


if __name__ == "__main__":
    main()
