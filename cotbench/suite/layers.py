"""A suite's layers: the suite that it extends, its own keys, and its `quick` block."""

from pathlib import Path
from typing import Any

from cotbench.core.errors import unknown
from cotbench.files.text import shipped
from cotbench.files.yamlfile import Location, Text, YamlFile, read_yaml
from cotbench.methods import METHODS
from cotbench.suite.reach import Reach
from cotbench.suite.schema import ArmSpec, SuiteSpec

SUITES_FOLDER = "suites"
SUITE_SUFFIXES = (".yaml", ".yml")
MAX_BASES = 20
_SIZES = ("limit", "max_tokens")


def suites_root(path: Path) -> Path:
    return next((folder for folder in path.parents if folder.name == SUITES_FOLDER), path.parent)


def read_suite(path: Path, reach: Reach, heirs: tuple[Path, ...] = ()) -> YamlFile:
    """Read a suite with what it inherits.

    Each value keeps the file and line at which it was written.
    """
    file, heirs = read_yaml(path), (*heirs, path.resolve())
    if not isinstance(file.data, dict) or "extends" not in file.data:
        return file
    base_path = _find_base(file)
    with file.at("extends"):
        reach.check(base_path, file.data["extends"])
    if base_path.resolve() in heirs or len(heirs) > MAX_BASES:
        names = " extends ".join(suite.name for suite in (*heirs, base_path))
        raise file.error(("extends",), f"{names}: a circle, or more than {MAX_BASES} suites")
    base = read_suite(base_path, reach, heirs)
    base.validate(dict[str, Any], base.data)
    merged = _overlaid(base, file, ())
    _check_changes(base, file)
    merged.data, merged.bases = _without_blanks(merged.data), (base_path, *base.bases)
    if isinstance(arms := merged.data.get("arms"), dict):
        merged.data["arms"] = {name: _without_blanks(arm) for name, arm in arms.items()}
    if "quick" not in file.data and isinstance(quick := merged.data.get("quick"), dict):
        merged.data["quick"] = _inherited_quick(quick, file.data)
    return merged


def in_quick_form(file: YamlFile) -> YamlFile:
    return _overlaid(file, file, ("quick",))


def _find_base(file: YamlFile) -> Path:
    name = file.validate(Text, file.data["extends"], ("extends",))
    names = [name] if name.lower().endswith(SUITE_SUFFIXES) else [name + s for s in SUITE_SUFFIXES]
    folders = file.path.parent, suites_root(file.path.absolute()), shipped(SUITES_FOLDER)
    for folder in folders:
        for path in (folder / file_name for file_name in names):
            if len(name) < 250 and path.is_file() and not path.samefile(file.path):
                return path
    near = (
        p.relative_to(f)
        for f in folders
        for pattern in ("*.yaml", "*/*.yaml")
        for p in f.glob(pattern)
    )
    others = {suite.with_suffix("").as_posix() for suite in near} - {file.path.stem, name}
    raise file.error(("extends",), unknown("suite", name.removesuffix(".yaml"), sorted(others)))


def _overlaid(base: YamlFile, other: YamlFile, under: Location) -> YamlFile:
    """Lay the keys that `other` has under `under` over those of `base`.

    They replace the base's, but arms change key by key, and a blank arm is dropped.
    """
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
    kept = {
        location: place
        for location, place in base.places.items()
        if not {location[:1], location[:2], location[:3]} & replaced
    }
    new = {
        location[len(under) :]: place
        for location, place in other.places.items()
        if location[: len(under)] == under
    }
    return YamlFile(other.path, data, kept | new, base.bases)


def _without_blanks(keys: Any) -> Any:
    return {k: v for k, v in keys.items() if v is not None} if isinstance(keys, dict) else keys


def _check_changes(base: YamlFile, file: YamlFile) -> None:
    """Check that a suite's changes fit its base.

    A misspelt blank would take nothing away, and a control would then run as its base.
    """
    for key in (key for key, value in file.data.items() if value is None):
        file.check_names((key,), "key", [key], SuiteSpec.model_fields)
    old = _mapping(base.data.get("arms"))
    for name, arm in _mapping(file.data.get("arms")).items():
        if "method" not in _mapping(arm):
            file.check_names(("arms", name), "arm", [name], old)
        inherited, method = _mapping(old.get(name)), METHODS.get(str(_mapping(arm).get("method")))
        for key in (key for key, value in _mapping(arm).items() if value is None):
            file.check_names(("arms", name, key), "key", [key], inherited | ArmSpec.model_fields)
        known = (
            {*ArmSpec.model_fields, *method.settings.model_fields, *arm} if method else inherited
        )
        if stale := [key for key in inherited if key not in known]:
            problem = f"{name} inherits {stale[0]}, which {arm['method']} does not take"
            raise file.error(("arms", name), f"{problem}. Take it away with `{stale[0]}: null`.")


def _mapping(written: Any) -> dict[str, Any]:
    """The value if it is a mapping, or else an empty one. Validation reports a wrong type."""
    return written if isinstance(written, dict) else {}


def _inherited_quick(block: dict[str, Any], heir: dict[str, Any]) -> dict[str, Any]:
    """The part of a base's `quick` block that applies to a suite that extends it.

    The block may shrink the heir, but undoes nothing else that the heir says.
    """

    def not_overridden(keys: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in keys.items() if key in _SIZES or key not in overrides}

    arms = dict(_mapping(block.get("arms")))
    for name, arm in _mapping(heir.get("arms")).items():
        quick = _mapping(arms.pop(name, None))
        if quick and isinstance(arm, dict) and "method" not in arm:
            arms[name] = not_overridden(quick, arm)
    return not_overridden(block, heir) | {"arms": arms}
