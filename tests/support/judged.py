"""Set up a project with free-text requests, a model with known good replies and a lenient judge."""

import csv
import re
from random import Random

from tests.support.scripted import completion

SUITE = """\
claim: The long prompt is better.
tasks: [{name: support, file: tickets.csv, answer_type: free}]
arms:
  long: {method: zero_shot, system: Reason carefully.}
  short: {method: zero_shot, system: Be brief.}
judge: {rubric: "Is it solved by {{ policy }}?", model: my-judge}
measure: judged
expect: long > short
"""
MODELS = "my-judge: {model: scripted/judge}\nother: {model: scripted/otherjudge}"


def tickets(count):
    rows = (f'"Ticket {n}: é, ""help""?",policy {n},{n // 3}\n' for n in range(count))
    return "question,policy,story\n" + "".join(rows)


def is_good(number, long, skill=60):
    return Random(f"{number} {long}").random() < skill / 100


def script(text, skill=60):
    """The two prompts are equally good, but the judge passes half of the long one's bad replies."""
    number = int(re.findall(r"Ticket (\d+)", text)[-1])
    if "Rubric:" not in text:
        long = "carefully" in text
        return f" {'Good' if is_good(number, long, skill) else 'Bad'}{' at length' * long}."
    reply = re.search(r"<reply-\w+>\n(.*)\n</reply", text, re.S)[1]
    passes = "Good" in reply or ("length" in reply and number % 2)
    return ("5" if passes else "2") if "a number from" in text else "yes" if passes else "no"


def answer(request, skill=60, **planted):
    return completion(script(request.as_text, skill))


def read_sheet(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save_sheet(path, rows, **dialect):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(k for r in rows for k in r)), **dialect)
        writer.writeheader()
        writer.writerows(rows)


def fill_in(path, words=("no", "yes")):
    rows = [row | {"label": words["Good" in row["reply"]]} for row in read_sheet(path)]
    save_sheet(path, rows)
    return rows
