"""Time one peer on a job that `engine_speed.py` wrote.

It runs as a process of its own, so that it may use another environment.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

Generate = Callable[[list[str], int], list[str]]
Job = dict[str, Any]


def lm_eval(job: Job, batch_size: str) -> Generate:
    from lm_eval.api.instance import Instance
    from lm_eval.models.huggingface import HFLM

    model = HFLM(job["model"], dtype=job["dtype"], device=job["device"], batch_size=int(batch_size))

    def generate(prompts: list[str], max_tokens: int) -> list[str]:
        settings = {"until": job["stop"], "max_gen_toks": max_tokens, "do_sample": False}
        requests = [
            Instance("generate_until", {}, (prompt, dict(settings)), index)
            for index, prompt in enumerate(prompts)
        ]
        return list(model.generate_until(requests, disable_tqdm=True))

    return generate


def openvino_genai(job: Job, exported: str = "") -> Generate:
    import openvino_genai as genai

    with tempfile.TemporaryDirectory() as folder:
        if not exported:
            export = ["export", "openvino", "-m", job["model"], "--weight-format", "fp32", folder]
            subprocess.run(
                [
                    Path(sys.executable).with_name("optimum-cli"),
                    *export,
                    "--task",
                    "text-generation-with-past",
                ],
                check=True,
            )
        scheduler = genai.SchedulerConfig()
        scheduler.enable_prefix_caching, scheduler.cache_size = True, 4
        precision = {"INFERENCE_PRECISION_HINT": "f32", "KV_CACHE_PRECISION": "f32"}
        pipeline = genai.ContinuousBatchingPipeline(exported or folder, scheduler, "CPU", precision)

    def generate(prompts: list[str], max_tokens: int) -> list[str]:
        settings = genai.GenerationConfig(max_new_tokens=max_tokens, apply_chat_template=False)
        settings.eos_token_id = pipeline.get_config().eos_token_id
        settings.stop_strings, settings.include_stop_str_in_output = set(job["stop"]), True
        return [
            result.m_generation_ids[0]
            for result in pipeline.generate(prompts, [settings] * len(prompts))
        ]

    return generate


def transformers(job: Job) -> Generate:
    """`generate_batch` has no stop text, so the token that opens a next question ends a reply."""
    from transformers import (
        AutoModelForCausalLM,
        AutoTokenizer,
        ContinuousBatchingConfig,
        GenerationConfig,
    )

    tokenizer = AutoTokenizer.from_pretrained(job["model"])
    model = AutoModelForCausalLM.from_pretrained(
        job["model"], dtype=job["dtype"], device_map=job["device"]
    )
    ends = [tokenizer.eos_token_id, tokenizer.encode("\nQ")[-1]]

    def generate(prompts: list[str], max_tokens: int) -> list[str]:
        outputs = model.generate_batch(
            tokenizer(prompts).input_ids,
            GenerationConfig(max_new_tokens=max_tokens, do_sample=False, eos_token_id=ends),
            continuous_batching_config=ContinuousBatchingConfig(
                max_batch_tokens=512, num_blocks=1024, page_size=32
            ),
            progress_bar=False,
        )
        texts = [
            tokenizer.decode(output.generated_tokens, skip_special_tokens=True)
            for output in outputs.values()
        ]
        return [text.removesuffix("\nQ") for text in texts]

    return generate


def main(job_file: str, peer: str, result_file: str) -> None:
    job = json.loads(Path(job_file).read_text(encoding="utf-8"))
    name, *options = peer.split(":")
    generate = globals()[name](job, *options)
    generate(["Warm up."], 4)
    start = time.perf_counter()
    if name == "openvino_genai":  # it shares a prefix only once a request has computed it
        generate(job["prompts"][:1], 1)
    texts = generate(job["prompts"], job["max_tokens"])
    result = {
        "name": f"{peer} {version(name)}",
        "seconds": time.perf_counter() - start,
        "texts": [text.split(job["stop"][0])[0] for text in texts],
    }
    Path(result_file).write_text(json.dumps(result), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
