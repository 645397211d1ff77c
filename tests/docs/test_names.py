"""What the manual names exists, and what exists is named."""

import re

from tests.docs.pages import PAGES, ROOT, text_of

MANUAL = "".join(map(text_of, PAGES))


def test_every_suite_and_option_is_documented(project):
    suites = [f"{path.parent.name}/{path.stem}" for path in ROOT.glob("suites/*/*.yaml")]
    ours = project.run("--help").output.split("\ncotbench:\n")[1].split("\n\n")[0]
    options = re.findall(r"^  (--[\w-]+)", ours, re.M)
    assert "--baseline" in options
    assert [name for name in [*suites, *options] if f"`{name}" not in MANUAL] == []


def test_every_benchmark_has_the_options_that_are_given_it():
    commands = re.findall(r"`python -m benchmarks\.(\w+)([^`]*)`", MANUAL)
    assert len(commands) > 10
    for name, arguments in commands:
        source = (ROOT / f"benchmarks/{name}.py").read_text(encoding="utf-8")
        assert [
            option for option in re.findall(r"--[\w-]+", arguments) if option not in source
        ] == []


def test_every_link_leads_somewhere():
    def anchors(page):
        titles = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
        return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}

    broken = []
    for page in [
        *PAGES.values(),
        *ROOT.glob("reports/replication/**/*.md"),
        *ROOT.glob("reports/hypotheses/**/*.md"),
    ]:
        for name, anchor in re.findall(
            r"(?<!\\)\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text(encoding="utf-8")
        ):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, name, anchor))
    assert broken == []
