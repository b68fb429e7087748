"""Targets that a JSON Schema validator judges: our own for a dict, or the user's object."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import quote

import jsonschema_rs

from structjson.errors import ConfigError
from structjson.targets.schema_shapes import SchemaShapes
from structjson.targets.shape import Json, Path, Shape
from structjson.targets.target import Misfit, Target

_BASE = "urn:structjson:target"
_LONGEST_MESSAGE = 200


def compile_schema(schema: dict[str, Any], validator: Any = None) -> Target[Any]:
    """The target for `schema`, judged by `validator` if the user brought one."""
    try:
        judge = validator or _validator(schema)
        if validator:
            validator.check_schema(schema)
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise ConfigError(f"The target is not a usable JSON Schema: {cause}") from error
    try:
        return SchemaTarget(validator or schema, SchemaShapes(schema).shape(((),)), schema, judge)
    except RecursionError:
        raise ConfigError("The target's schema nests too deeply; flatten its references.") from None


def _validator(schema: dict[str, Any], **options: Any) -> Any:
    # Offline, or a `$ref` could read files. Formats only annotate, as in the specification.
    return jsonschema_rs.validator_for(schema, offline=True, validate_formats=False, **options)


class SchemaTarget(Target[Any]):
    def __init__(self, spec: Any, shape: Shape, schema: dict[str, Any], validator: Any) -> None:
        super().__init__(spec, shape)
        self._schema = schema
        self._validator = validator
        self._is_valid: Callable[[Json], bool] = validator.is_valid

    @property
    def schema(self) -> dict[str, Any]:
        return self._schema

    def validate(self, value: Json, encoded: bytes | None, context: Any, as_python: bool = False) -> Any:
        try:
            if self._is_valid(value):
                return value
            raise _misfit(self._validator.iter_errors(value))
        except OverflowError:
            raise Misfit([((), "a number is too large for its validator")]) from None
        except UnicodeError as error:
            raise Misfit([((), f"not valid Unicode text: {error}")]) from None

    def _compile_part(self, source: tuple[Path, ...] | None, shape: Shape) -> Target[Any]:
        pointers = [_pointer(path) for path in source or ()]
        if isinstance(self.spec, dict):
            registry = jsonschema_rs.Registry([(_BASE, self._schema)])
            refs = [{"$ref": _BASE + pointer} for pointer in pointers]
            validator = _validator({"allOf": refs or [{}]}, registry=registry)
        else:
            validator = self.spec.evolve(schema={"allOf": [{"$ref": pointer} for pointer in pointers]})
        return SchemaTarget(self.spec, shape, self._schema, validator)


def _pointer(path: Path) -> str:
    return "#" + "".join("/" + quote(str(step).replace("~", "~0").replace("/", "~1")) for step in path)


def _misfit(errors: Iterable[Any]) -> Misfit:
    problems = []
    for error in errors:
        path = tuple(error.instance_path if hasattr(error, "instance_path") else error.absolute_path)
        missing = getattr(getattr(error, "kind", None), "property", None)
        message = error.message
        if len(message) > _LONGEST_MESSAGE:  # it opens with the whole value and ends with the rule
            message = f"{message[: _LONGEST_MESSAGE // 4]} ... {message[-_LONGEST_MESSAGE * 3 // 4 :]}"
        problems.append(((*path, missing) if isinstance(missing, str) else path, message))
    return Misfit(problems)
