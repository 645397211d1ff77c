"""A suite's checks, read and tried before any reply is paid for."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from cotbench.core.check import CHECK_PREFIX, PASSES_CHECKS, PLACEHOLDER, Check, fault_in, literally
from cotbench.core.errors import CotbenchError
from cotbench.core.hashing import short_digest
from cotbench.core.item import column_key
from cotbench.files.text import MEBIBYTE, read_text
from cotbench.files.yamlfile import YamlFile
from cotbench.measures.checks import validator_for
from cotbench.suite.reach import Reach
from cotbench.suite.schema import CheckSpec, SuiteSpec
from cotbench.tasks.task import Task


def read_checks(file: YamlFile, spec: SuiteSpec, reach: Reach) -> tuple[Check, ...]:
    return tuple(_check(file, index, given, reach) for index, given in enumerate(spec.checks))


def _check(file: YamlFile, index: int, given: CheckSpec, reach: Reach) -> Check:
    ((kind, value),) = given.model_dump(exclude_none=True).items()
    file.check_whole(here := ("checks", index, kind))
    with file.at(*here):
        if given.json_schema:
            path = file.place(here).path.parent / given.json_schema.file
            reach.check(path, given.json_schema.file)
            schema = _schema(read_text(path, MEBIBYTE), path.name)
            written = f"{kind} {path.name}"
            # With the digest, a gate does not compare replies by two schemas.
            return Check(
                f"{CHECK_PREFIX}{written} {short_digest(schema)[:4]}", written, schema=schema
            )
        if re.search(r"\{\{|\{%", PLACEHOLDER.sub("", value)):
            raise CotbenchError("a check can name a column, as in {{ order }}, and has no filters")
        pattern, written = value if given.regex else literally(value), f'{kind} "{value}"'
        if fault := fault_in(pattern):
            raise CotbenchError(f"it is no regular expression: {fault}")
        if "\b" in value:
            raise CotbenchError("in double quotes, \\b is a backspace. Use single quotes")
        return Check(CHECK_PREFIX + written, written, pattern, negated=bool(given.not_contains))


def _schema(text: str, name: str) -> str:
    from jsonschema import SchemaError
    from referencing.exceptions import Unresolvable

    try:
        validator = validator_for(schema := json.dumps(json.loads(text), sort_keys=True))
        for reference in _references(validator.schema):
            validator._resolver.lookup(reference)
    except SchemaError as error:
        raise CotbenchError(
            f"{name} is no JSON Schema: at {error.json_path}, {error.message}"
        ) from None
    except Unresolvable as error:
        raise CotbenchError(
            f'{name} refers to "{error.ref}", which it does not hold. Nothing is fetched.'
        ) from None
    except (ValueError, RecursionError, AttributeError, TypeError) as error:
        raise CotbenchError(f"{name} is not a JSON object: {error}") from None
    return schema


def _references(part: Any) -> Iterator[str]:
    if isinstance(part, dict) and isinstance(part.get("$ref"), str):
        yield part["$ref"]
    for inner in (
        part.values() if isinstance(part, dict) else part if isinstance(part, list) else ()
    ):
        yield from _references(inner)


def check_columns(checks: Sequence[Check]) -> list[str]:
    names = (name for check in checks for name in PLACEHOLDER.findall(check.pattern or ""))
    return sorted(set(map(column_key, names)))


def check_measures(
    file: YamlFile, used: Sequence[str], checks: Sequence[Check], tasks: Sequence[Task]
) -> list[str]:
    """The measures that a case gets for its checks."""
    names = [*(check.name for check in checks), *(name for task in tasks for name in task.checks)]
    if PASSES_CHECKS in used and not names:
        raise file.error(("measure",), "passes_checks needs `checks`, as in [{contains: TEXT}]")
    return [PASSES_CHECKS, *dict.fromkeys(names)] if names else []
