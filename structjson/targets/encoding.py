"""Values as JSON that loses nothing and validates again as the same type."""

import json
from collections.abc import Callable
from decimal import Decimal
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
    paths: dict[str, list[Any]] = {}
    schema = _keyed_as_input(TypeAdapter(target.spec).core_schema, paths)
    serializer = SchemaSerializer(schema, _use_prebuilt=False)

    def encode_in_steps(value: Any) -> bytes:
        plain = serializer.to_python(value, mode="json", by_alias=True, round_trip=True, warnings=False)
        return encode(_nested(plain, paths))

    def encode_at_once(value: Any) -> bytes:
        try:
            return serializer.to_json(value, by_alias=True, round_trip=True, warnings=False)
        except PydanticSerializationError:
            return encode_in_steps(value)

    return encode_in_steps if paths else encode_at_once


def _keyed_as_input(node: Any, paths: dict[str, list[Any]], by_alias: bool = True) -> Any:
    """A copy of a core schema in which no field is excluded from the output or renamed for it.

    A serializer cannot write to a path, so such a field gets a stand-in key, which is entered in `paths`.
    """
    if type(node) in (list, tuple):
        return type(node)(_keyed_as_input(item, paths, by_alias) for item in node)
    if not isinstance(node, dict):
        return node
    if not isinstance(kind := node.get("type"), str):
        return {key: _keyed_as_input(item, paths, by_alias) for key, item in node.items()}
    if "config" in node:
        by_alias = node["config"].get("validate_by_alias", True)
    copy = {
        key: item if key in _NOT_SCHEMAS else _keyed_as_input(item, paths, by_alias)
        for key, item in node.items()
    }
    if kind in ("model-field", "dataclass-field", "typed-dict-field"):
        for key in ("serialization_alias", "serialization_exclude", "serialization_exclude_if"):
            copy.pop(key, None)
        if by_alias and (path := _path_read(node.get("validation_alias"))):
            copy["serialization_alias"] = f"\0{path}" if path[1:] else path[0]
            if path[1:]:
                paths[copy["serialization_alias"]] = path
        if _is_beyond_json(default := node["schema"].get("default")):
            copy["serialization_exclude_if"] = lambda value: value is default or value == default
    return copy


def _path_read(alias: Any) -> list[Any] | None:
    """The shortest choice of a validation alias. An index from a list's end names no place to write."""
    if not isinstance(alias, list):
        return [alias] if alias else None
    choices = alias if isinstance(alias[0], list) else [alias]
    writable = [path for path in choices if all(isinstance(step, str) or step >= 0 for step in path)]
    return min(writable, key=len, default=None)


def _is_beyond_json(value: Any) -> bool:
    """Whether a value is, or holds, an infinity or NaN."""
    if isinstance(value, list | tuple | dict):
        return any(map(_is_beyond_json, value.values() if isinstance(value, dict) else value))
    return isinstance(value, float | Decimal) and not Decimal(value).is_finite()


def _nested(value: Any, paths: dict[str, list[Any]]) -> Any:
    """The value with what stands under each stand-in key moved to its path."""
    if isinstance(value, list):
        return [_nested(item, paths) for item in value]
    if not isinstance(value, dict):
        return value
    members = {key: _nested(item, paths) for key, item in value.items() if key not in paths}
    for key, item in value.items():
        # A field that holds the whole of the path's first step has this part already.
        if key in paths and paths[key][0] not in value:
            _place(members, paths[key], _nested(item, paths))
    return members


def _place(holder: Any, path: list[Any], value: Any) -> Any:
    if not path:
        return value
    step = path[0]
    if isinstance(step, str):
        holder = holder if isinstance(holder, dict) else {}
        holder.setdefault(step)
    else:
        holder = holder if isinstance(holder, list) else []
        holder += [None] * (step + 1 - len(holder))
    holder[step] = _place(holder[step], path[1:], value)
    return holder
