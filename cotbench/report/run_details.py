"""How the runs of a report were made, with each fact said once."""

from collections.abc import Callable, Sequence

from cotbench.core.hashing import short_digest
from cotbench.core.results import Effort, Rejudging
from cotbench.report.markdown import Markdown, code_block, escape, table
from cotbench.report.runs import StoredRun
from cotbench.report.tables import models

_SHORT_COMMIT = 12
_REJUDGED = (
    "Where a run was judged again, its results differ from those that its command gave. "
    "To repeat them, also run cotbench rejudge with the later suites and cotbench."
)


def run_details(runs: Sequence[StoredRun]) -> list[Markdown]:
    facts = [facts_of(run) for run in runs]
    names = [name for name in facts[0] if any(of_run[name] for of_run in facts)]
    differing = [name for name in names if len({of_run[name] for of_run in facts}) > 1]
    shared = [f"- {escape(f'{name}: {facts[0][name]}')}" for name in names if name not in differing]
    blocks = [Markdown("\n".join(shared))]
    if differing:
        rows = [
            [i, *(of_run[name] or "-" for name in differing)] for i, of_run in enumerate(facts, 1)
        ]
        blocks.append(table(rows, ["run", *(name.lower() for name in differing)]))
    if len(runs) > 1 and all(efforts := [run.effort for run in runs]):
        total = {
            name: sum(getattr(effort, name) for effort in efforts) for name in Effort.model_fields
        }
        reused = " What an earlier run spent on those is not counted." if total["reused"] else ""
        blocks.append(escape(f"In all: {_effort(Effort(**total))}.{reused}"))
    if described := {
        name: description for run in runs for name, description in run.results.run.models.items()
    }:
        blocks.append(models(described))
    return [*blocks, *_how_to_repeat(runs)]


def facts_of(run: StoredRun) -> dict[str, str]:
    info, cases = run.results.run, run.results.cases

    def digest_of(part: Callable[..., str]) -> str:
        return short_digest(digests) if (digests := sorted(set(map(part, cases)) - {""})) else ""

    exemplars = "exemplars from --prompts" if info.own_prompts else "the suites' own exemplars"
    limit = info.limit or "as in each suite"
    settings = f"seed {info.seed}, limit {limit}, {exemplars}, answers read by version {info.reader_version} of cotbench's rules"
    ours, same_commit = run.logged is None, info.cotbench_commit == info.commit
    return {
        "Date": info.date,
        "Time and cost": _effort(run.effort) if run.effort else ("not recorded" if ours else ""),
        "Settings": settings if ours else "",
        "Commit": _commit(info.commit),
        "Commit of cotbench": "" if same_commit else _commit(info.cotbench_commit),
        "Judged again": _rejudged(info.rejudged) if info.rejudged else "",
        "Digest of the suites": digest_of(lambda case: case.suite_digest),
        "Digest of the data": digest_of(lambda case: case.data_digest),
        "Machine": info.machine,
        "Versions": ", ".join(map(" ".join, info.versions.items())),
    }


def _commit(commit: str) -> str:
    name, _, modified = commit.partition("-")
    return name[:_SHORT_COMMIT] + (", with uncommitted changes" if modified else "")


def _rejudged(when: Rejudging) -> str:
    of_cotbench = when.cotbench_commit if when.cotbench_commit != when.commit else ""
    commits = {"at commit": when.commit, "by cotbench at": of_cotbench}
    return ", ".join([when.date, *(f"{how} {_commit(at)}" for how, at in commits.items() if at)])


def _effort(effort: Effort) -> str:
    seconds = effort.seconds
    time = f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:,.0f} min"
    cost = f"${effort.dollars:,.4f}" if effort.dollars else "no known API cost"
    return (
        f"{time}, {cost}, {effort.generated:,} completions generated and {effort.reused:,} reused"
    )


def _how_to_repeat(runs: Sequence[StoredRun]) -> list[Markdown]:
    commands = [run.results.run.command for run in runs]
    if not any(commands):
        return []
    lines = [command or "# this run did not record its command" for command in commands]
    where = ", at that commit" if any(run.results.run.commit for run in runs) else ""
    advice = f"To repeat it, run this in the project's folder{where}"
    placeholders = any(word in " ".join(commands) for word in ("DIR", "FILE", "URL", "ADDRESS"))
    advice += ". Put your own values for the words in capitals" if placeholders else ""
    blocks = [escape(f"{advice}:"), code_block("\n".join(dict.fromkeys(lines)))]
    return [*blocks, escape(_REJUDGED)] if any(run.results.run.rejudged for run in runs) else blocks
