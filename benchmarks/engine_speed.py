"""Time the local engine, and its peers one after another, on the same GSM8K prompts."""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoTokenizer

from cotbench import load_model
from cotbench.files.text import shipped
from cotbench.models.local.packed_linear import PackedLinear, can_pack
from cotbench.prompting.exemplars import as_text
from cotbench.prompting.library import ExemplarLibrary
from cotbench.tasks.catalogue import builtin_task

STOP, MAX_TOKENS, SERVER_SLOTS = ["\nQ:"], 300, 16


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--questions", type=int, default=64)
    parser.add_argument("--prompt", default="cot", choices=["cot", "standard"])
    parser.add_argument("--prompts", type=Path, default=shipped("prompts"))
    parser.add_argument("--data-dir", type=Path)
    parser.add_argument("--max-batch", type=int)
    parser.add_argument("--lm-eval", type=int, nargs="*", default=[1, 8], metavar="BATCH_SIZE")
    parser.add_argument("--lm-eval-python", default=sys.executable)
    parser.add_argument("--server", metavar="URL", help="an OpenAI-style server, up to /v1")
    return parser.parse_args()


def matrix_throughput(config: Any, dtype: torch.dtype, device: str) -> float:
    """FLOP/s of the model's widest layer on 512 rows, in the best of five rounds."""
    linear = torch.nn.Linear(config.hidden_size, config.intermediate_size, False, device, dtype)
    packed = device == "cpu" and can_pack(dtype)
    layer = PackedLinear(linear) if packed else linear.requires_grad_(False)
    rows = torch.randn(512, config.hidden_size, dtype=dtype, device=device)

    def seconds() -> float:
        start = time.perf_counter()
        for _ in range(50):
            output = layer(rows)
        output[0, 0].item()  # waits for a GPU
        return (time.perf_counter() - start) / 50

    return 2 * 512 * linear.weight.numel() / min(seconds() for _ in range(5))


def useful_flop(config: Any, read: int, generated: int) -> int:
    """The linear layers for each token that any engine must feed, and the head for each choice."""
    hidden = config.hidden_size
    keys = hidden * config.num_key_value_heads // config.num_attention_heads
    layer = hidden * (2 * hidden + 2 * keys + 3 * config.intermediate_size)
    body, head = config.num_hidden_layers * layer, hidden * config.vocab_size
    return 2 * ((read + generated) * body + generated * head)


def time_ours(arguments: argparse.Namespace, prompts: list[str]) -> tuple[float, list[str]]:
    name, dtype, device = arguments.model, arguments.dtype, arguments.device
    model = load_model(f"hf:{name}", dtype=dtype, device=device, max_batch=arguments.max_batch)
    model.complete(["Warm up."], max_tokens=4)
    start = time.perf_counter()
    done = model.complete(prompts, max_tokens=MAX_TOKENS, stop=STOP)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    config = AutoConfig.from_pretrained(name)
    tokens = AutoTokenizer.from_pretrained(name)(prompts).input_ids
    shared = next(i for i, column in enumerate(zip(*tokens, strict=False)) if len(set(column)) > 1)
    read = shared + sum(each.prompt_tokens - shared for each in done)
    generated = sum(each.completion_tokens for each in done)
    throughput = matrix_throughput(config, getattr(torch, dtype), device)
    floor = useful_flop(config, read, generated) / throughput
    print(f"cotbench: {seconds:.1f} s, {read} tokens read, {generated} generated, {peak:.2f} GiB")
    print(f"  at {throughput / 1e9:.0f} GFLOP/s those need {floor:.1f} s: {floor / seconds:.0%}")
    return seconds, [each.text for each in done]


def time_peers(arguments: argparse.Namespace, prompts: list[str]) -> Iterator[dict[str, Any]]:
    job = {key: getattr(arguments, key) for key in ("model", "dtype", "device")}
    job |= {"prompts": prompts, "stop": STOP, "max_tokens": MAX_TOKENS}
    with tempfile.TemporaryDirectory() as folder:
        asked, answered = Path(folder, "job.json"), Path(folder, "result.json")
        asked.write_text(json.dumps(job), encoding="utf-8")
        script = Path(__file__).with_name("lm_eval_peer.py")
        for size in arguments.lm_eval:
            subprocess.run(
                [arguments.lm_eval_python, script, asked, str(size), answered], check=True
            )
            yield json.loads(answered.read_text(encoding="utf-8"))
    if arguments.server:
        yield time_server(arguments.server, arguments.model, prompts)


def time_server(url: str, model: str, prompts: list[str]) -> dict[str, Any]:
    def ask(prompt: str) -> str:
        body = {"prompt": prompt, "max_tokens": MAX_TOKENS, "stop": STOP, "temperature": 0}
        data = json.dumps(body | {"model": model}).encode()
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(f"{url}/completions", data, headers)
        with urllib.request.urlopen(request) as reply:
            return str(json.load(reply)["choices"][0]["text"])

    start = time.perf_counter()
    with ThreadPoolExecutor(SERVER_SLOTS) as pool:
        texts = list(pool.map(ask, prompts))
    return {"name": "server", "seconds": time.perf_counter() - start, "texts": texts}


def main() -> None:
    arguments = read_arguments()
    prefix = as_text(ExemplarLibrary([arguments.prompts]).find(arguments.prompt, "gsm8k"))
    items = builtin_task("gsm8k", arguments.data_dir).load_test()[: arguments.questions]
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
