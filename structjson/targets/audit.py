"""The quick look that lets most values go straight to their validator.

Validators accept some values while losing part of them: an unknown key, the digits of a decimal, a
number too large to be finite. Values are looked at a column at a time, so the loops run natively.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from itertools import chain
from math import isfinite

from pydantic_core import PydanticSerializationError, to_json

from structjson.targets.shape import Form, Json, Shape

_Check = Callable[[list[Json]], bool]


@lru_cache(maxsize=4096)
def needs_care(shape: Shape) -> _Check:
    """A test of whether validating any of some values of this shape could quietly lose something."""
    checks: list[_Check] = []
    if "any" in shape.kinds:
        checks.append(_holds_infinity)
    if any(form.exact for form in shape.forms) or shape.kinds & {"integer", "number"} == {"integer"}:
        checks.append(_has_float)
    if any(form.kind == "number" and not form.exact for form in shape.forms):
        checks.append(_may_be_infinite)
    if shape.array:
        checks.append(_array_check(shape.array))
    if shape.objects:
        checks.append(_union_check(shape) if shape.objects[1:] else _object_check(shape.objects[0]))
    return checks[0] if len(checks) == 1 else lambda values: any(check(values) for check in checks)


def _holds_infinity(values: list[Json]) -> bool:
    try:
        return b"Infinity" in to_json(values)
    except PydanticSerializationError:
        return True


def _has_float(values: list[Json]) -> bool:
    return float in map(type, values)


def _may_be_infinite(values: list[Json]) -> bool:
    try:
        return not isfinite(sum(filter(None, values)))
    except (TypeError, OverflowError):
        return True


def _is_safe(shape: Shape) -> bool:
    if shape.kinds - {"null"} == {"array"} and shape.array and not shape.array.prefix:
        return shape.array.item(0).holds_only_words
    return shape.holds_only_words


def _array_check(form: Form) -> _Check:
    def check(values: list[Json]) -> bool:
        arrays = [value for value in values if type(value) is list]
        for index, shape in enumerate(form.prefix):
            if needs_care(shape)([array[index] for array in arrays if index < len(array)]):
                return True
        if form.prefix:
            arrays = [array[len(form.prefix) :] for array in arrays]
        items = arrays[0] if len(arrays) == 1 else list(chain.from_iterable(arrays))
        return bool(items) and needs_care(form.item(len(form.prefix)))(items)

    return check


@lru_cache(maxsize=4096)
def _object_check(form: Form) -> _Check:
    watched = [(key, field.shape) for key, field in form.by_key.items() if not _is_safe(field.shape)]
    map_values = None if form.fields else form.rest
    all_known = form.keys.issuperset

    def check(values: list[Json]) -> bool:
        objects = [value for value in values if type(value) is dict]
        if not objects:
            return False
        if map_values:
            return needs_care(map_values)(list(chain.from_iterable(map(dict.values, objects))))
        if not all_known(chain.from_iterable(objects)):
            return True
        for key, shape in watched:
            if needs_care(shape)([value[key] for value in objects if key in value]):
                return True
        return False

    return check


def _union_check(shape: Shape) -> _Check:
    def check(values: list[Json]) -> bool:
        groups: dict[Form, list[Json]] = {}
        for value in values:
            if type(value) is dict:
                forms = shape.objects_for(value)
                if len(forms) != 1:
                    return True
                groups.setdefault(forms[0], []).append(value)
        return any(_object_check(form)(group) for form, group in groups.items())

    return check
