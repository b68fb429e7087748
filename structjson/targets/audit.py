"""The quick look that lets most values go straight to their validator.

Validators accept some values while losing part of them: an unknown key, the digits of a decimal, a
number too large to be finite. Values are looked at a column at a time, so the loops run natively. A
value of the wrong kind makes a check raise, which counts as needing care.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from math import isfinite
from operator import itemgetter, methodcaller

from pydantic_core import PydanticSerializationError, to_json

from structjson.targets.shape import Form, Json, Shape

Check = Callable[[Iterable[Json]], bool]
WRONG_KIND = (
    RecursionError,
    TypeError,
    AttributeError,
    LookupError,
    OverflowError,
    PydanticSerializationError,
)


class Audit:
    """Builds tests of whether validating any of some values could quietly lose something."""

    def __init__(self, reads_decimals: bool) -> None:
        self._reads_decimals = reads_decimals
        self._checks: dict[Shape, Check | None] = {}

    def check_for(self, shape: Shape) -> Check | None:
        """None if nothing of this shape can."""
        if shape not in self._checks:
            # A type that holds itself finds this in its place.
            self._checks[shape] = lambda values: bool(rest := list(values)) and self._run(shape, rest)
            self._checks[shape] = self._build(shape)
        return self._checks[shape]

    def _run(self, shape: Shape, values: list[Json]) -> bool:
        check = self._checks[shape]
        return check is not None and check(values)

    def _build(self, shape: Shape) -> Check | None:
        if "any" in shape.kinds:
            return _holds_infinity
        checks: dict[tuple[type, ...], Check | None] = {}
        if shape.takes_floats:
            checks[(int, float) if "string" in shape.kinds else (int, float, str)] = _may_be_infinite
        elif "integer" in shape.kinds or ("number" in shape.kinds and not self._reads_decimals):
            checks[int, float] = _has_float
        if shape.embedded:
            checks[str,] = any
        if shape.array:
            checks[list,] = self._array(shape.array)
        if shape.objects:
            checks[dict,] = self._union(shape) if shape.objects[1:] else self._object(shape.objects[0])
        needed = {types: check for types, check in checks.items() if check}
        if not needed or len(shape.kinds) == 1:
            return next(iter(needed.values()), None)
        return partial(_by_type, needed)

    def _array(self, form: Form) -> Check | None:
        if form.prefix:
            places = [(slice(index, index + 1), shape) for index, shape in enumerate(form.prefix)]
            places.append((slice(len(form.prefix), None), form.item(len(form.prefix))))
            columns = [(itemgetter(place), self._each_item(shape)) for place, shape in places]
            return partial(_any_column, [(get, check) for get, check in columns if check])
        return self._each_item(form.item(0))

    def _each_item(self, shape: Shape) -> Check | None:
        check = self.check_for(shape)
        return check and (lambda arrays: check(chain.from_iterable(arrays)))

    def _object(self, form: Form) -> Check | None:
        if form.rest and not form.fields:
            members = self._each_item(form.rest)
            return members and (lambda maps: members(map(dict.values, maps)))
        columns: list[tuple[Callable[[Json], Json], Check]] = []
        for key, field in form.by_key.items():
            if check := self.check_for(field.shape):
                if field.required and len(field.keys) == 1:
                    columns.append((itemgetter(key), check))
                else:
                    columns.append((methodcaller("get", key), partial(_without_nulls, check)))
        all_known, size = form.keys.issuperset, len(form.keys)
        # With every key required, an object of the right size has no unknown key or will be refused.
        by_size = len(form.required) == size and not form.guarded

        def check_objects(values: Iterable[Json]) -> bool:
            objects = [*values]
            if sum(map(len, objects)) != size * len(objects) if by_size else not all_known(chain(*objects)):
                return True
            for get, check in columns:  # noqa: SIM110 (a generator costs more than the checks)
                if check(map(get, objects)):
                    return True
            return False

        return check_objects

    def _union(self, shape: Shape) -> Check:
        checks = {form: self._object(form) for form in shape.objects}

        def check_union(values: Iterable[Json]) -> bool:
            groups: dict[Form, list[Json]] = {}
            for value in values:
                forms = shape.objects_for(value)
                if len(forms) != 1 or not (forms[0].rest or forms[0].keys.issuperset(value)):
                    return True
                groups.setdefault(forms[0], []).append(value)
            return any(check(group) for form, group in groups.items() if (check := checks[form]))

        return check_union


def _holds_infinity(values: Iterable[Json]) -> bool:
    return b"Infinity" in to_json(list(values))


def _has_float(values: Iterable[Json]) -> bool:
    return type(sum(values)) is float


def _may_be_infinite(values: Iterable[Json]) -> bool:
    return not isfinite(sum(values))


def _without_nulls(check: Check, values: Iterable[Json]) -> bool:
    return check([value for value in values if value is not None])


def _by_type(checks: dict[tuple[type, ...], Check], values: Iterable[Json]) -> bool:
    values = list(values)
    return any(check([value for value in values if type(value) in types]) for types, check in checks.items())


def _any_column(columns: list[tuple[Callable[[Json], Json], Check]], values: Iterable[Json]) -> bool:
    values = list(values)
    return any(check(map(get, values)) for get, check in columns)
