"""JSON schemas from the structs that check the arguments, so that the two cannot drift apart."""

from collections.abc import Mapping
from typing import Any

import msgspec

Schema = dict[str, Any]


def schema_of(kind: type, descriptions: Mapping[str, str]) -> Schema:
    """Only the fields named, and with no `$ref` or `anyOf`, which some models' APIs refuse."""
    whole = msgspec.json.schema(kind)

    def plain(schema: Schema, prefix: str) -> Schema:
        if "$ref" in schema:
            return plain(whole["$defs"][schema["$ref"].rpartition("/")[2]], prefix)
        if "anyOf" in schema:
            return plain(next(s for s in schema["anyOf"] if s.get("type") != "null"), prefix)
        if "enum" in schema:
            return {"type": "string", "enum": schema["enum"]}
        if "items" in schema:
            return {"type": "array", "items": plain(schema["items"], prefix)}
        if "properties" not in schema:
            return {"type": schema["type"]}
        properties = {
            name: plain(field, f"{prefix}{name}.") | _unless_empty("description", description)
            for name, field in schema["properties"].items()
            if (description := descriptions.get(prefix + name)) is not None
        }
        required = _unless_empty("required", schema["required"])
        return {"type": "object", "properties": properties} | required

    return plain(whole, "")


def _unless_empty(keyword: str, value: object) -> Schema:
    return {keyword: value} if value else {}
