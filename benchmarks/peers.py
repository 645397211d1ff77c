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

    model = HFLM(job["model"], dtype="float32", device=job["device"], batch_size=int(batch_size))

    def generate(prompts: list[str], max_tokens: int) -> list[str]:
        settings = {"until": job["stop"], "max_gen_toks": max_tokens, "do_sample": False}
        settings |= {"do_sample": True, "temperature": 0.7} if job["samples"] > 1 else {}
        requests = [
            Instance("generate_until", {}, (prompt, dict(settings)), index)
            for index, prompt in enumerate(prompts * job["samples"])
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
        if job["samples"] > 1:
            settings.do_sample, settings.temperature = True, 0.7
            settings.num_return_sequences = job["samples"]
        results = pipeline.generate(prompts, [settings] * len(prompts))
        return [text for result in results for text in result.m_generation_ids]

    return generate


def main(job_file: str, peer: str, result_file: str) -> None:
    job = json.loads(Path(job_file).read_text(encoding="utf-8"))
    name, *options = peer.split(":")
    generate = globals()[name](job, *options)
    generate(["Warm up."], 4)
    start = time.perf_counter()
    # OpenVINO shares a prefix only once a request has computed it.
    if name == "openvino_genai" and job["shares_a_prefix"]:
        generate(job["prompts"][:1], 1)
    texts = generate(job["prompts"], job["max_tokens"])
    result = {
        "name": f"{name} {version(name)}",
        "seconds": time.perf_counter() - start,
        "texts": [text.split(job["stop"][0])[0] if job["stop"] else text for text in texts],
    }
    Path(result_file).write_text(json.dumps(result), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
