"""Time lm-evaluation-harness's `hf` backend on a job that `engine_speed.py` wrote.

It runs as a process of its own, so that it may use another environment.
"""

import json
import sys
import time
from importlib.metadata import version
from pathlib import Path


def main(job_file: str, batch_size: str, result_file: str) -> None:
    from lm_eval.api.instance import Instance
    from lm_eval.models.huggingface import HFLM

    job = json.loads(Path(job_file).read_text(encoding="utf-8"))
    model = HFLM(job["model"], dtype=job["dtype"], device=job["device"], batch_size=int(batch_size))

    def generate(prompts: list[str], max_tokens: int) -> list[str]:
        settings = {"until": job["stop"], "max_gen_toks": max_tokens, "do_sample": False}
        requests = [
            Instance("generate_until", {}, (prompt, dict(settings)), index)
            for index, prompt in enumerate(prompts)
        ]
        return list(model.generate_until(requests, disable_tqdm=True))

    generate(["Warm up."], 4)
    start = time.perf_counter()
    texts = generate(job["prompts"], job["max_tokens"])
    result = {
        "name": f"lm-eval {version('lm_eval')}, batch size {batch_size}",
        "seconds": time.perf_counter() - start,
        "texts": texts,
    }
    Path(result_file).write_text(json.dumps(result), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
