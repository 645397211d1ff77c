"""A suite's layers: the suite that it extends, its own keys, and its `quick` block."""

from pathlib import Path
from typing import Any

from cotbench.files.text import shipped
from cotbench.files.yamlfile import Location, Text, YamlFile, read_yaml

SUITES_FOLDER = "suites"
SUITE_SUFFIXES = (".yaml", ".yml")
MAX_BASES = 20
_THE_CLAIM = ("claim", "measure", "expect")


def suites_root(path: Path) -> Path:
    return next((folder for folder in path.parents if folder.name == SUITES_FOLDER), path.parent)


def read_suite(path: Path, heirs: tuple[Path, ...] = ()) -> YamlFile:
    """With what it inherits. Each value keeps the file and line at which it was written."""
    file, heirs = read_yaml(path), (*heirs, path.resolve())
    if not isinstance(file.data, dict) or "extends" not in file.data:
        return file
    found = _find_base(file)
    if found.resolve() in heirs or len(heirs) > MAX_BASES:
        names = " extends ".join(each.name for each in (*heirs, found))
        raise file.error(("extends",), f"{names}: a circle, or more than {MAX_BASES} suites")
    base = read_suite(found, heirs)
    base.validate(dict[str, Any], base.data)
    merged = _changed(base, file, ())
    if isinstance(own := file.data.get("arms"), dict):  # or a misspelt arm would stay
        for name in (name for name, arm in own.items() if arm is None):
            file.check_names(("arms", name), "arm", [name], base.data.get("arms") or ())
    merged.data, merged.bases = _without_blanks(merged.data), (found, *base.bases)
    if isinstance(arms := merged.data.get("arms"), dict):
        merged.data["arms"] = {name: _without_blanks(arm) for name, arm in arms.items()}
    if "quick" not in file.data and isinstance(quick := merged.data.get("quick"), dict):
        merged.data["quick"] = _inherited_quick(quick, file.data)
    return merged


def in_quick_form(file: YamlFile) -> YamlFile:
    return _changed(file, file, ("quick",))


def _find_base(file: YamlFile) -> Path:
    name = file.validate(Text, file.data["extends"], ("extends",))
    names = [name] if name.lower().endswith(SUITE_SUFFIXES) else [name + s for s in SUITE_SUFFIXES]
    for folder in (file.path.parent, suites_root(file.path.absolute()), shipped(SUITES_FOLDER)):
        for path in (folder / each for each in names):
            if len(name) < 250 and path.is_file() and not path.samefile(file.path):
                return path
    raise file.error(
        ("extends",),
        f'there is no other suite "{name:.100}" beside this one, in its suites folder, or shipped',
    )


def _changed(base: YamlFile, other: YamlFile, under: Location) -> YamlFile:
    """The other's keys replace the base's, but arms change key by key. A blank arm is dropped."""
    block = other.data[under[0]] if under else other.data
    data = base.data | block
    replaced: set[Location] = {(key,) for key in block}
    if isinstance(old := base.data.get("arms"), dict) and isinstance(block.get("arms"), dict):
        replaced.remove(("arms",))
        arms = dict(old)
        for name, arm in block["arms"].items():
            joins = isinstance(arm, dict) and isinstance(old.get(name), dict)
            arms[name] = old[name] | arm if joins else arm
            replaced |= {("arms", name, key) for key in arm} if joins else {("arms", name)}
        data["arms"] = _without_blanks(arms)
    kept = {at: p for at, p in base.places.items() if not {at[:1], at[:2], at[:3]} & replaced}
    new = {at[len(under) :]: p for at, p in other.places.items() if at[: len(under)] == under}
    return YamlFile(other.path, data, kept | new, base.bases)


def _without_blanks(keys: Any) -> Any:
    return {k: v for k, v in keys.items() if v is not None} if isinstance(keys, dict) else keys


def _inherited_quick(block: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """It may shrink the heir, but neither undoes its claim nor brings back an arm that it drops."""
    block = {key: value for key, value in block.items() if not (key in _THE_CLAIM and key in own)}
    if isinstance(block.get("arms"), dict) and isinstance(arms := own.get("arms"), dict):
        block["arms"] = {n: a for n, a in block["arms"].items() if arms.get(n, {}) is not None}
    return block
