"""The reader against 7,365 published outputs and their publishers' scoring."""

import json
import re
from itertools import compress

from cotbench import grade
from cotbench.answers import read_answer

_TYPES = dict.fromkeys(["gsm8k", "svamp"], "number")
_TYPES |= dict.fromkeys(["aqua", "csqa", "date"], "choice")
_TYPES |= dict.fromkeys(["sports", "strategyqa", "coin_flip"], "yes_no")
_TYPES["last_letter"] = "letters"


def graded_rows(data_dir):
    for path in sorted((data_dir / "recorded").glob("*.jsonl")):
        for line in path.read_text(encoding="utf-8").rstrip("\n").split("\n"):
            row = json.loads(line)
            gold = str(row["gold"])
            answer_type = "date" if "/" in gold and row["task"] == "date" else _TYPES[row["task"]]
            listed = re.split(r"Answer Choices:|Options:", row["question"])[1:]
            choices = [option.strip() for option in re.split(r"\([A-F]\)", "".join(listed))[1:]]
            yield row, grade(row["text"], gold, answer_type, choices)


def test_it_agrees_with_the_publishers(data_dir):
    rows = list(graded_rows(data_dir))
    agreed = [ours.correct == row["upstream_correct"] for row, ours in rows]
    # The publishers score as wrong whatever their own readers miss, such as "Yes, it is."
    read = [row.get("upstream_pred") not in ("", "[invalid]") for row, _ in rows]
    agreed_where_read = list(compress(agreed, read))
    found = [ours.correct for row, ours in rows if row["upstream_correct"]]
    assert len(rows) == 7365
    assert sum(agreed) / len(agreed) >= 0.986
    assert sum(agreed_where_read) / len(agreed_where_read) >= 0.99
    assert sum(found) / len(found) >= 0.994


def test_it_reads_what_the_publishers_of_recent_replies_read(data_dir):
    differing = []
    for path in sorted((data_dir / "recent").glob("answers-*.jsonl")):
        for row in map(json.loads, path.read_text(encoding="utf-8").rstrip("\n").split("\n")):
            theirs, kind = row["their_answer"], row["answer_type"]
            ours = read_answer(row["text"], kind).answer
            # AIW's reader takes the first number of a reply that has no "### Answer:".
            is_guessed = row["task"] == "aiw" and "### Answer:" not in row["text"][-300:]
            if (
                theirs
                and not is_guessed
                and ours != read_answer(f"<answer>{theirs}</answer>", kind).answer
            ):
                differing.append(row["id"])
    assert differing == ["answers-aiw-154"]  # It declines to answer.
