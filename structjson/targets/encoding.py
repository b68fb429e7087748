"""Values as JSON that loses nothing and validates again as the same type."""

import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import PydanticSerializationError, SchemaSerializer, to_json

from structjson.targets.target import Target

_NOT_SCHEMAS = ("default", "expected", "members", "metadata")


def encode(value: object) -> bytes:
    """Plain JSON values as compact UTF-8."""
    try:
        return to_json(value)
    except PydanticSerializationError:
        # UTF-8 cannot hold half of a surrogate pair, but JSON can, as an escape.
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        return text.encode(errors="backslashreplace")


@lru_cache(maxsize=16)
def encoder_for(target: Target[Any]) -> Callable[[Any], bytes]:
    """The function that writes values of the target, each field under the key that validation reads."""
    if target.spec is Any or isinstance(target.spec, dict) or hasattr(target.spec, "iter_errors"):
        return encode
    schema = _keyed_as_input(TypeAdapter(target.spec).core_schema)
    serializer = SchemaSerializer(schema, _use_prebuilt=False)

    def encode_value(value: Any) -> bytes:
        try:
            return serializer.to_json(value, by_alias=True, round_trip=True, warnings=False)
        except PydanticSerializationError:
            plain = serializer.to_python(value, mode="json", by_alias=True, round_trip=True, warnings=False)
            return encode(plain)

    return encode_value


def _keyed_as_input(node: Any, by_alias: bool = True) -> Any:
    """A copy of a core schema in which no field is left out of the output or renamed for it."""
    if type(node) in (list, tuple):
        return type(node)(_keyed_as_input(item, by_alias) for item in node)
    if not isinstance(node, dict):
        return node
    if not isinstance(kind := node.get("type"), str):
        return {key: _keyed_as_input(item, by_alias) for key, item in node.items()}
    if "config" in node:
        by_alias = node["config"].get("validate_by_alias", True)
    copy = {
        key: item if key in _NOT_SCHEMAS else _keyed_as_input(item, by_alias) for key, item in node.items()
    }
    if kind in ("model-field", "dataclass-field", "typed-dict-field"):
        for key in ("serialization_alias", "serialization_exclude", "serialization_exclude_if"):
            copy.pop(key, None)
        if by_alias and (key_read := _plain_key(node.get("validation_alias"))):
            copy["serialization_alias"] = key_read
    return copy


def _plain_key(alias: Any) -> str | None:
    """The first choice of a validation alias that is one key, and not a path."""
    if not isinstance(alias, list):
        return alias if isinstance(alias, str) else None
    paths = alias if isinstance(alias[0], list) else [alias]
    return next((path[0] for path in paths if len(path) == 1), None)
