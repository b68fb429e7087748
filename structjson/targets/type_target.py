"""Targets that Pydantic validates."""

from __future__ import annotations

from functools import cached_property
from types import FunctionType, MethodType
from typing import Any, TypeVar, cast

import jiter
from pydantic import PydanticUndefinedAnnotation, PydanticUserError, TypeAdapter
from pydantic_core import (
    ErrorDetails,
    PydanticOmit,
    PydanticSerializationError,
    SchemaError,
    SchemaValidator,
    ValidationError,
    to_json,
)

from structjson.errors import ConfigError
from structjson.targets.shape import Form, Json, Path, Shape
from structjson.targets.target import Misfit, Target
from structjson.targets.type_shapes import Node, TypeShapes

T = TypeVar("T")


def compile_type(spec: Any) -> Target[Any]:
    if isinstance(spec, FunctionType | MethodType):  # Pydantic would call it with the model's values
        raise ConfigError(f"The target must be a type or a JSON Schema, not the function {spec.__name__}.")
    try:
        adapter = TypeAdapter(spec)
        adapter.rebuild(_types_namespace={})
    except (PydanticUserError, PydanticUndefinedAnnotation, SchemaError, SyntaxError, TypeError) as error:
        raise _unusable(spec, error) from error
    shapes = TypeShapes(adapter.core_schema)
    return TypeTarget(spec, shapes.shape(adapter.core_schema, {}), shapes, adapter.validator, adapter)


def _unusable(spec: Any, error: Exception) -> ConfigError:
    cause = str(error).partition("\n")[0]
    return ConfigError(f"{spec!r:.80} cannot be a target; give a type or a JSON Schema. {cause}")


class TypeTarget(Target[T]):
    def __init__(
        self, spec: Any, shape: Shape, shapes: TypeShapes, validator: Any, adapter: TypeAdapter[Any]
    ) -> None:
        super().__init__(spec, shape, shapes.reads_decimals)
        self._shapes = shapes
        self._validator = validator
        self._adapter = adapter
        self._same_in_python = shapes.same_in_python

    @cached_property
    def schema(self) -> dict[str, Any]:
        try:
            return self._adapter.json_schema()
        except PydanticUserError as error:
            raise _unusable(self.spec, error) from error

    @property
    def name(self) -> str:
        return self.spec.__name__ if isinstance(self.spec, type) else super().name

    def validate(self, value: Json, encoded: bytes | None, context: Any, as_python: bool = False) -> T:
        result: T
        if encoded is None and self.spec is not Any:
            encoded = _encode(value)  # which refuses half a surrogate pair, as Pydantic's JSON mode does
        try:
            if self.reads_decimals and encoded and not as_python:
                exact = jiter.from_json(encoded, float_mode="decimal")
                result = self._validator.validate_python(exact, context=context)
            elif self._same_in_python or as_python:
                result = self._validator.validate_python(value, context=context)
            else:
                result = self._validator.validate_json(encoded, context=context)
        except ValidationError as error:
            raise _misfit(error.errors(include_url=False, include_context=False), value) from None
        except (PydanticOmit, SchemaError) as error:
            if self.spec is not None:
                raise
            # A part that asks its list to leave it out has no list here.
            raise Misfit([((), "left out by its type")]) from error
        return result

    def _compile_part(self, source: tuple[Node, Node] | None, shape: Shape) -> Target[Any]:
        node, config = source or ({"type": "any"}, {})
        whole = {"type": "definitions", "schema": node, "definitions": self._shapes.definitions}
        validator = SchemaValidator(whole, cast(Any, config))
        return TypeTarget(None, shape, self._shapes, validator, self._adapter)

    def form_that_ignored_keys(self, result: object, path: Path, given: dict[str, Json]) -> Form | None:
        try:
            for step in path:
                result = self._step(_without_root(result), step)
        except (LookupError, AttributeError, TypeError):
            return None  # a validator rebuilt the value, so what it kept is its own business
        result = _without_root(result)
        form = self._shapes.by_class.get(type(result))
        if form is None:
            return None
        known = {form.by_key[key].name for key in given if key in form.by_key}
        return form if getattr(result, "model_fields_set", known) <= known else None

    def _step(self, holder: Any, step: str | int) -> object:
        form = self._shapes.by_class.get(type(holder))
        return getattr(holder, form.by_key[str(step)].name) if form else holder[step]


def _without_root(value: Any) -> object:
    return value.root if getattr(value, "__pydantic_root_model__", False) else value


def _encode(value: Json) -> bytes:
    try:
        return to_json(value)
    except PydanticSerializationError as error:
        raise Misfit([((), f"not valid Unicode text: {error}")]) from None


def _misfit(errors: list[ErrorDetails], value: Json) -> Misfit:
    problems, blamed = [], []
    for error in errors:
        missing = error["loc"][-1:] if error["type"] == "missing" else ()
        path = _path_in(value, error["loc"][: len(error["loc"]) - len(missing)])
        problems.append(((*path, *missing), error["msg"]))
        blamed.append(path[:-1] if error["type"] == "extra_forbidden" else path)
    return Misfit(list(dict.fromkeys(problems)), blamed)


def _path_in(value: Json, location: Path) -> Path:
    """Pydantic's location without the names of union branches, which are not in the value."""
    path = []
    for step in location:
        in_list = type(value) is list and type(step) is int and step < len(value)
        if in_list or (type(value) is dict and step in value):
            value = value[step]
            path.append(step)
    return tuple(path)
