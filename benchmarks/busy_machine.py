"""How much the engine slows beside busy processes. `--fold 9` leaves it a ninth of the cores."""

import argparse
import os
import subprocess
import sys
import time

import cotbench
from cotbench.tasks.catalogue import builtin_task


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fold", type=int, default=9)
    parser.add_argument(
        "--patience", type=float, default=600, help="seconds, for the busy processes"
    )
    given = parser.parse_args()
    model = cotbench.load_model("smollm2-135m-instruct")
    items = builtin_task("arithmetic_open_generated").load_test()[:12]
    prompts = [f"Q: {item.question.text}\nA: Let's think step by step." for item in items]

    def timed() -> float:
        start = time.perf_counter()
        model.complete(prompts, max_tokens=16)
        return time.perf_counter() - start

    idle = min(timed() for _ in range(4))
    spin = f"import time\nend = time.time() + {given.patience}\nwhile time.time() < end: pass"
    count = (given.fold - 1) * (os.cpu_count() or 1)
    others = [subprocess.Popen([sys.executable, "-c", spin]) for _ in range(count)]
    try:
        busy = timed()
    finally:
        for process in others:
            process.kill()
    print(f"idle {idle:.2f} s, beside {count} busy processes {busy:.1f} s: {busy / idle:.1f} times")


if __name__ == "__main__":
    main()
