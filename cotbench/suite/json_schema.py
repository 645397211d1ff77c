"""The JSON Schema of a suite, for editors: pydantic's, with the registries' names filled in."""

from collections.abc import Iterable
from typing import Any, get_args

from cotbench.answers.kinds import KINDS
from cotbench.core.thinking import Effort
from cotbench.measures import MEASURES
from cotbench.methods import METHODS
from cotbench.methods.interventions import INTERVENTIONS
from cotbench.suite.schema import SuiteSpec
from cotbench.tasks.catalogue import TASK_NAMES
from cotbench.tasks.own.layouts import layouts


def _suggesting(names: Any) -> dict[str, Any]:
    """A schema that suggests the names but takes any text, as a conftest.py can add more."""
    return {"anyOf": [{"enum": list(names)}, {"type": "string"}]}


def _one_or_more(schema: dict[str, Any]) -> dict[str, Any]:
    return {"anyOf": [schema, {"type": "array", "items": schema}]}


def _or_swept(schema: dict[str, Any]) -> dict[str, Any]:
    levels = {"type": "array", "minItems": 2, "items": {"anyOf": [schema, {"type": "null"}]}}
    sweep = {"properties": {"sweep": levels}, "required": ["sweep"], "additionalProperties": False}
    return {"anyOf": [schema, {"type": "object", **sweep}]}


def json_schema(exhibits: Iterable[str]) -> dict[str, Any]:
    schema = SuiteSpec.model_json_schema()
    keys, parts = schema["properties"], schema["$defs"]
    texts = _one_or_more({"type": "string"})
    declared = [{"$ref": f"#/$defs/{name}"} for name in ("BuiltinTaskSpec", "OwnTaskSpec")]
    keys["tasks"] = _one_or_more({"anyOf": [{"enum": list(TASK_NAMES)}, *declared]})
    part = parts["OwnTaskSpec"]["properties"]
    part |= {
        "answer_type": _suggesting(KINDS),
        "layout": {"enum": list(layouts())},
        "config": texts,
    }
    keys["measure"] = _suggesting(MEASURES)
    keys["also"] = _one_or_more(_suggesting(MEASURES))
    keys["show"] = _one_or_more({"enum": list(exhibits)})
    keys["limit"] = {"anyOf": [{"type": "integer", "minimum": 1}, {"const": "all"}]}
    keys["stop"] = keys["marks"] = parts["Columns"]["properties"]["choices"] = texts
    arm = parts["ArmSpec"]
    arm["properties"] |= {"method": _suggesting(METHODS), "stop": texts}
    prose = _one_or_more({"anyOf": [{"type": "string"}, {"$ref": "#/$defs/FileSpec"}]})
    arm["properties"] |= {"system": prose, "template": prose}
    parts["JudgeSpec"]["properties"]["rubric"] = prose["anyOf"][0]
    with_setting = {"type": "object", "minProperties": 1, "maxProperties": 1}
    arm["properties"]["intervention"] = {"anyOf": [_suggesting(INTERVENTIONS), with_setting]}
    efforts = {"enum": list(get_args(Effort))}
    arm["properties"]["thinking"] = {"anyOf": [{"type": ["boolean", "integer"]}, efforts]}
    arm["properties"] = {key: _or_swept(part) for key, part in arm["properties"].items()}
    arm["allOf"] = [
        {
            "if": {"properties": {"method": {"const": name}}, "required": ["method"]},
            "then": {
                "properties": dict.fromkeys(arm["properties"], True)
                | {
                    key: _or_swept(_one_or_more(part) if key == "trigger" else part)
                    for key, part in method.settings.model_json_schema()["properties"].items()
                },
                "additionalProperties": False,
            },
        }
        for name, method in METHODS.items()
    ]
    # A suite that extends another names only what differs.
    needs = {"required": schema.pop("required")}
    needs["properties"] = {"arms": {"additionalProperties": {"required": arm.pop("required")}}}
    schema |= {"if": {"required": ["extends"]}, "else": needs}
    for name, part in keys.items():
        keys[name] = {"anyOf": [part, {"type": "null"}]}
    keys["arms"]["anyOf"][0]["additionalProperties"] = {
        "anyOf": [{"$ref": "#/$defs/ArmSpec"}, {"type": "null"}]
    }
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
