"""A server is asked for logprobs only in a run that reads them."""

import pytest

from cotbench.models.drift import WITNESSES
from tests.support.project import SUITE

PLAIN = SUITE.replace("60", "10")
OWN_MEASURE = """
import cotbench

@cotbench.measure
def sureness(seen):
    return float(seen.completion.logprobs.sum())
"""


def with_logprobs(server):
    return [bool(body.get("logprobs")) for body in server.asked]


def test_accuracy_alone_asks_for_none_and_its_entry_can_insist(project, server, entry):
    project.run(*entry(), model=None)
    assert with_logprobs(server) == [False] * 20
    project.run(*entry(logprobs=True), model=None)
    assert with_logprobs(server)[20:] == [True] * (20 + WITNESSES)


@pytest.mark.parametrize("measure", ["answer_entropy", "sureness"])
def test_one_suite_that_needs_them_has_every_prompt_bought_once(project, server, entry, measure):
    options = entry()
    project.write("conftest.py", OWN_MEASURE)
    project.write("suites/sure.yaml", f"{PLAIN}also: [{measure}]")
    project.run(*options, model=None)
    assert with_logprobs(server) == [True] * 20
    later = project.run(*options, "-k", "helps", model=None)
    assert "\n0 completions generated" in later.output
    assert project.cotbench("rejudge", "reports/latest").status == later.status
