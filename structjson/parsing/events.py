"""What a stream tells its reader before the result is in."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeAlias

from pydantic import BaseModel, ConfigDict, create_model

from structjson.targets import Form, Json, Misfit, Path, Shape, Target


@dataclass(frozen=True, slots=True)
class Thinking:
    """More of the model's reasoning."""

    text: str


@dataclass(frozen=True, slots=True)
class Partial:
    """The answer so far in plain dicts and lists, unvalidated. Later events never change it."""

    value: Json
    _target: Target[Any] = field(repr=False, compare=False)

    @property
    def typed(self) -> Any:
        """The same as all-optional twins of the target's classes. What is not valid yet is None."""
        return _typed(self.value, self._target.shape, self._target)


@dataclass(frozen=True, slots=True)
class Item:
    """One finished, validated element of a list. `path` ends with its index, as in `("lines", 0)`."""

    path: Path
    value: Any


@dataclass(frozen=True, slots=True)
class Restart:
    """Every `Partial` and `Item` so far is withdrawn."""

    reason: str


Event: TypeAlias = Thinking | Partial | Item | Restart


def _typed(value: Json, shape: Shape, target: Target[Any]) -> Any:
    if value is None or "any" in shape.kinds:
        return value
    if type(value) is list:
        array = shape.array
        return array and [_typed(item, array.item(index), target) for index, item in enumerate(value)]
    if type(value) is dict:
        forms = shape.objects_for(value) or shape.objects
        form = max(forms, key=lambda form: len(form.names_in(value)), default=None)
        return form and _typed_object(value, form, target)
    # The forms' own validators: the user's may assume a finished value.
    for form in sorted(shape.forms, key=lambda form: not form.takes(value)):
        if form.kind == "string" and not (form.formatted or form.choices) and type(value) is str:
            return value
        if form.kind not in ("object", "array"):
            try:
                return target.part(form).validate(value, None, None)
            except Misfit:
                continue
    return None


def _typed_object(value: dict[str, Json], form: Form, target: Target[Any]) -> Any:
    members = {}
    for key, member in value.items():
        known = form.field_for(key)
        if known or not form.cls:
            members[known.name if known else key] = _typed(
                member, known.shape if known else form.member(key), target
            )
    return _twin(form).model_construct(**members) if form.cls else members


@lru_cache(maxsize=512)
def _twin(form: Form) -> type[BaseModel]:
    fields: dict[str, Any] = {field.name: (Any, None) for field in form.fields}
    name = f"Partial{form.cls.__name__ if form.cls else ''}"
    return create_model(name, __config__=ConfigDict(protected_namespaces=()), **fields)
