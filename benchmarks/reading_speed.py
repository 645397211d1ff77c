"""Time the answer reader on replies that loop.

Run it from a checkout: python -m benchmarks.reading_speed
"""

import time

from cotbench.answers import read_answer
from cotbench.answers.kinds import BUILT_IN

LOOPS = [
    "answer is ",
    "\\boxed{",
    "The answer is not 8. ",
    "1",
    "1 + ",
    " ",
    "\n",
    '{"a": ',
    "(a) ",
    "You say the answer is 8. ",
    "<thought>",
    "<think>a</think>",
    "\\boxed{1}, ",
    "A is correct. ",
    "\nUser: ",
    "**1** ",
    "It is not true. ",
]


def seconds(text: str, answer_type: str) -> float:
    start = time.perf_counter()
    read_answer(text, answer_type, ["x", "y"])
    return time.perf_counter() - start


if __name__ == "__main__":
    for loop in LOOPS:
        worst = [
            max((seconds(loop * (size // len(loop)), kind), kind) for kind in BUILT_IN)
            for size in (100_000, 1_000_000)
        ]
        print(f"{loop!r}: 100 KB {worst[0][0]:.2f} s, 1 MB {worst[1][0]:.2f} s ({worst[1][1]})")
