"""Repairs of one value whose kind or spelling is not the one that its place takes."""

from __future__ import annotations

import re
from collections.abc import Callable
from decimal import Decimal
from math import isfinite

from structjson.parsing.candidates import is_schema_echo
from structjson.parsing.limits import MAX_DIGITS
from structjson.parsing.patterns import pattern
from structjson.parsing.values import Spellings
from structjson.parsing.wrappers import claims, is_aimed_at, says_nothing, unwrapped
from structjson.targets import Json, Misfit, Path, Shape, loose_key

_NUMBER = pattern(r"-?(?:0|[1-9][0-9]{0,3999})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,4})?")
_NOT_FINITE = pattern(r"\s*[-+]?(?:inf|infinity|nan|[0-9_.]+e\+?[0-9]{3,}|[0-9_]{309,}.*)\s*", re.I)
_NOT_ONE_ITEM = pattern(r"[,;，、；\n]|\A\s*(?:[{\[]|(?:|none|null|n/a|nil|-|无|無)\s*\Z)", re.I)
_BOOLEANS = {"true": True, "false": False}
UNCHANGED = object()


class Converter:
    """Makes the conversions of one pass, and keeps their record. `UNCHANGED` says that one does not apply."""

    def __init__(self, spellings: Spellings, decode: Callable[[str], Json]) -> None:
        self.repairs: list[tuple[str, Path]] = []
        self.changed = self.made_decimals = False
        self.maps: set[Path] = set()  # of the objects whose keys are data
        self.decode = decode
        self._spellings = spellings

    def note(self, kind: str, path: Path) -> None:
        self.repairs.append((kind, path))
        self.changed = True

    def _spelling(self, number: int | float) -> str:
        return self._spellings.get(id(number), (number, repr(number)))[1]

    def check_number(self, value: Json, shape: Shape, path: Path, guarded: bool) -> Json:
        """Keeps the digits that a float would lose, and refuses what is not finite."""
        as_float = shape.takes_floats
        if type(value) is not float:
            too_large = _NOT_FINITE.fullmatch(value) if type(value) is str else abs(value) >> 1023
            if as_float and too_large and not shape.kinds & {"string", "integer"} and not _is_finite(value):
                raise Misfit([(path, "the number is not finite")])
            return value
        if as_float or "any" in shape.kinds:
            if not isfinite(value):
                raise Misfit([(path, "the number is not finite")])
            return value
        spelling = self._spelling(value)
        if len(spelling.lower().partition("e")[2]) > 5:
            raise Misfit([(path, "the number is out of range")])
        exact = Decimal(spelling)
        loses_digits = spelling != repr(value) and exact != Decimal(repr(value))
        if "number" in shape.kinds:
            # As a string it is read exactly, but might suit another branch or surprise the user's code.
            if not guarded and len([form for form in shape.forms if form.kind != "null"]) == 2:
                self.changed = True
                return spelling
            if loses_digits:
                self.changed = self.made_decimals = True
            return exact if loses_digits else value
        if "integer" in shape.kinds and value.is_integer() and (loses_digits or abs(value) >= 2**53):
            if exact != exact.to_integral_value() or exact.adjusted() > MAX_DIGITS:
                raise Misfit([(path, "the number is not a whole number")])
            self.changed = not _is_strict(shape) or self.changed
            return value if _is_strict(shape) else int(exact)
        return value

    def convert(self, value: Json, shape: Shape, path: Path) -> Json:
        """A value of the wrong kind, or outside its choices, as one that `shape` takes."""
        if value is None or (path and _is_strict(shape)):
            return value
        if (scalar := self._noted_scalar(value, shape, path)) is not UNCHANGED:
            return scalar
        for kind, convert in (
            ("encoded_json", self._as_decoded),
            ("wrapper", self.as_unwrapped),
            ("single_item", self._as_only_item),
            ("list_of_one", self._as_list),
            ("only_field", self._as_only_field),
        ):
            converted = convert(value, shape, path)
            if converted is not UNCHANGED:
                self.note(kind, path)
                return converted
        return value

    def _noted_scalar(self, value: Json, shape: Shape, path: Path) -> Json:
        if (converted := self._as_scalar(value, shape, path)) is not UNCHANGED:
            self.note(_scalar_repair(value, converted), path)
        return converted

    def _as_scalar(self, value: Json, shape: Shape, path: Path) -> Json:
        readings: list[Json] = []
        if type(value) is str:
            word = loose_key(value)
            readings = [c for form in shape.forms for c in form.choices or () if type(c) is str]
            readings = [choice for choice in readings if loose_key(choice) == word]
            if word in _BOOLEANS:
                readings.append(_BOOLEANS[word])
            elif word == "null" and "string" not in shape.kinds:
                readings.append(None)
            elif _NUMBER.fullmatch(value.strip()):
                readings.append(self._quoted_number(value.strip(), shape))
        elif (
            type(value) in (int, float)
            and "number" not in shape.kinds
            and not ("integer" in shape.kinds and value % 1 == 0)
        ):
            if any(form.kind == "string" and not form.formatted for form in shape.forms):
                readings = [self._spelling(value)]
        fitting = [reading for reading in readings if _takes_laxly(shape, reading)]
        return fitting[0] if len(set(fitting)) == 1 else UNCHANGED

    @staticmethod
    def _quoted_number(text: str, shape: Shape) -> Json:
        exact = Decimal(text)
        is_whole = exact == exact.to_integral_value() and exact.adjusted() < MAX_DIGITS
        if text.lstrip("-").isdigit() or (is_whole and "number" not in shape.kinds):
            return int(exact)
        return float(text) if isfinite(float(text)) else text

    def _as_decoded(self, value: Json, shape: Shape, path: Path) -> Json:
        if type(value) is not str or not shape.kinds & {"object", "array"}:
            return UNCHANGED
        decoded = self.decode(value)
        if decoded is None:
            return UNCHANGED
        return decoded if path or shape.takes(decoded) else self.convert(decoded, shape, path)

    def as_unwrapped(self, value: Json, shape: Shape, path: Path) -> Json:
        if type(value) is not dict:
            return UNCHANGED
        may_be_data = path and (path[:-1] in self.maps or not shape.objects)
        if may_be_data and not all(says_nothing(key, path, shape) for key in value):
            return UNCHANGED
        is_tool_call = "arguments" in value
        for inner in unwrapped(value, shape, is_root=not path):
            if type(inner) is str and (decoded := self.decode(inner)) is not None and shape.takes(decoded):
                self.note("encoded_json", path)
                return decoded
            if shape.takes(inner) and (type(inner) is not dict or is_tool_call or claims(inner, shape)):
                return inner
            if not path and (scalar := self._noted_scalar(inner, shape, path)) is not UNCHANGED:
                return scalar
        return UNCHANGED

    def _as_only_item(self, value: Json, shape: Shape, path: Path) -> Json:
        if type(value) is not list or len(value) != 1 or (item := value[0]) is None:
            return UNCHANGED
        if not shape.takes(item):
            return self._noted_scalar(item, shape, path)
        is_meant = type(item) is not dict or is_aimed_at(item, shape) or claims(item, shape)
        return item if is_meant else UNCHANGED

    def _as_list(self, value: Json, shape: Shape, path: Path) -> Json:
        if not shape.array or shape.array.prefix or type(value) is list:
            return UNCHANGED
        item = shape.array.item(0)
        if type(value) is dict:
            fits = any(form.names_in(value) or not form.fields for form in item.objects)
        elif type(value) is str and _NOT_ONE_ITEM.search(value):
            fits = False  # it may be several items, or none
        else:
            fits = item.takes(value) or (
                type(value) is str and self._as_scalar(value, item, path) is not UNCHANGED
            )
        return [value] if fits and not is_schema_echo(value, item) else UNCHANGED

    def _as_only_field(self, value: Json, shape: Shape, path: Path) -> Json:
        if type(value) is list and len(shape.objects) == 1 and len(fields := shape.objects[0].fields) == 1:
            if fields[0].shape.array and claims(value, fields[0].shape):
                return {fields[0].keys[0]: value}
        return UNCHANGED


def _scalar_repair(value: Json, converted: Json) -> str:
    if type(value) is not str:
        return "number_as_string"
    return "enum_case" if type(converted) is str else "quoted_scalar"


def _is_finite(value: str | int) -> bool:
    try:
        return isfinite(float(value))
    except (ValueError, OverflowError):
        return False


def _is_strict(shape: Shape) -> bool:
    return all(form.strict for form in shape.forms if form.kind != "null")


def _takes_laxly(shape: Shape, value: Json) -> bool:
    return any(form.takes(value) and not form.strict for form in shape.forms)
