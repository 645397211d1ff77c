"""`cotbench init`: a project's first files. It overwrites nothing."""

import json
from pathlib import Path

from cotbench.core.errors import CotbenchError
from cotbench.files.text import shipped, write_text
from cotbench.report.exhibits import EXHIBITS
from cotbench.suite.json_schema import json_schema
from cotbench.suite.layers import SUITES_FOLDER

_CONFIGURATION = "[pytest]\naddopts = -p cotbench.plugin\n"
_ALONE = f"{_CONFIGURATION}testpaths = {SUITES_FOLDER}\n"
_IGNORED = ".cotbench/\nreports/latest/\n"
_SIGNS_OF_A_PROJECT = (
    *("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "pyproject.toml", "tox.ini"),
    *("setup.cfg", "*.py", "*/test_*.py", "*/*_test.py", "test", "tests"),
)


def write_starter(folder: Path) -> list[str]:
    """Write the first files of a project, and return what to tell the user."""
    suites = folder / SUITES_FOLDER
    if any(suites.rglob("test_*.py")) or any(suites.rglob("*_test.py")):
        raise CotbenchError(
            f"{suites} holds tests of your own. Choose a new folder, such as evals."
        )
    root_configuration = folder / "pytest.ini"
    alone = root_configuration.is_file() and root_configuration.read_bytes() == _ALONE.encode()
    alone = alone or not any(any(folder.glob(sign)) for sign in _SIGNS_OF_A_PROJECT)
    # Inside suites/, the configuration applies to `pytest suites/` and to no other run.
    files = {root_configuration: _ALONE} if alone else {suites / "pytest.ini": _CONFIGURATION}
    gitignore = folder / ".gitignore"
    has_other_gitignore = gitignore.is_file() and gitignore.read_bytes() != _IGNORED.encode()
    files[gitignore] = _IGNORED
    files[suites / "suite.schema.json"] = json.dumps(json_schema(EXHIBITS), indent=1) + "\n"
    for name in (SUITES_FOLDER, "prompts"):
        for source in sorted(shipped(name).rglob("*.yaml")):
            files[folder / name / source.relative_to(shipped(name))] = source.read_text("utf-8")
    kept = [path for path in files if path.exists() or path.is_symlink()]
    for path in files.keys() - kept:
        write_text(path, files[path])
    lines = [f"Wrote {len(files) - len(kept)} files, and left {len(kept)} that were there already."]
    if has_other_gitignore:
        lines.append(f"Runs write replies, so add {' and '.join(_IGNORED.split())} to .gitignore.")
    if not alone:
        lines.append(
            "The configuration is in suites/pytest.ini, apart from this project's own tests. "
            "Give paths as --option=PATH, or pytest may look for it elsewhere."
        )
    return [*lines, f"Next, in {folder}: pytest suites/ --quick -n 6"]
