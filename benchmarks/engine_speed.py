"""Time the local engine, and its peers one after another, on the same work.

Run it from a checkout: python -m benchmarks.engine_speed
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

from transformers import AutoTokenizer

from benchmarks.workloads import Workload, workloads
from cotbench import load_model
from cotbench.files.text import shipped

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--dtype", default="float32", help="ours. The peers run in float32")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--task", default="gsm8k")
    parser.add_argument("--work", nargs="*", help="names from workloads.py. The default is all")
    parser.add_argument("--prompts", type=Path, default=shipped("prompts"))
    parser.add_argument("--data-dir", type=Path)
    parser.add_argument(
        "--peers",
        nargs="*",
        default=["openvino_genai"],
        help="lm_eval:BATCH, openvino_genai[:EXPORT]",
    )
    parser.add_argument("--peer-python", default=sys.executable)
    return parser.parse_args()


def time_ours(arguments: argparse.Namespace, work: Workload) -> tuple[float, list[Any]]:
    """Each work gets a model of its own, so that none finds another's prefixes."""
    with load_model(
        f"hf:{arguments.model}", dtype=arguments.dtype, device=arguments.device
    ) as model:
        model.complete([[{"role": "user", "content": "Warm up."}]], max_tokens=4, temperature=1)
        start = time.perf_counter()
        done = model.complete(
            work.prompts * work.samples,
            max_tokens=work.max_tokens,
            stop=work.stop,
            temperature=0.7 * (work.samples > 1),
        )
        return time.perf_counter() - start, done


def time_peer(arguments: argparse.Namespace, peer: str, work: Workload) -> dict[str, Any]:
    as_text = partial(
        AutoTokenizer.from_pretrained(arguments.model).apply_chat_template,
        tokenize=False,
        add_generation_prompt=True,
    )
    texts = [prompt if isinstance(prompt, str) else as_text(prompt) for prompt in work.prompts]
    job = work._asdict() | {"prompts": texts, "model": arguments.model, "device": arguments.device}
    with tempfile.TemporaryDirectory() as folder:
        asked, answered = Path(folder, "job.json"), Path(folder, "result.json")
        asked.write_text(json.dumps(job), encoding="utf-8")
        script = Path(__file__).with_name("peers.py")
        subprocess.run([arguments.peer_python, script, asked, peer, answered], check=True)
        return json.loads(answered.read_text(encoding="utf-8"))


def main() -> None:
    arguments = read_arguments()
    tokenizer = AutoTokenizer.from_pretrained(arguments.model)
    known = workloads(tokenizer, arguments.task, arguments.prompts, arguments.data_dir)
    for name in arguments.work or known:
        seconds, done = time_ours(arguments, known[name])
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        tokens = sum(completion.completion_tokens for completion in done)
        print(f"{name}: {seconds:.2f} s for {tokens} tokens, {peak:.2f} GiB so far", flush=True)
        for peer in arguments.peers:
            result = time_peer(arguments, peer, known[name])
            equal = sum(c.text == text for c, text in zip(done, result["texts"], strict=True))
            print(
                f"  {result['name']}: {result['seconds']:.2f} s, {result['seconds'] / seconds:.2f} "
                f"times ours, {equal} of {len(done)} texts equal",
                flush=True,
            )


if __name__ == "__main__":
    main()
