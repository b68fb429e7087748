"""Repairs of shape: a walk of a value beside its target's shape, which changes only what loses nothing.

What it cannot mend it leaves as it is, for the validator to report.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from decimal import Decimal
from math import isfinite

from pydantic_core import to_json

from structjson.parsing.candidates import is_schema_echo
from structjson.parsing.limits import MAX_DIGITS
from structjson.parsing.patterns import pattern
from structjson.parsing.values import Conflict, Spellings, same_json
from structjson.parsing.wrappers import claims, is_aimed_at, says_nothing, unwrapped
from structjson.targets import Form, Json, Misfit, Path, Shape, loose_key
from structjson.targets.shape import either

_NUMBER = pattern(r"-?(?:0|[1-9][0-9]{0,3999})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,4})?")
_NOT_FINITE = pattern(r"\s*[-+]?(?:inf|infinity|nan|[0-9_.]+e\+?[0-9]{3,}|[0-9_]{309,}.*)\s*", re.I)
_NOT_ONE_ITEM = pattern(r"[,;，、；\n]|\A\s*(?:[{\[]|(?:|none|null|n/a|nil|-|无|無)\s*\Z)", re.I)
_BOOLEANS = {"true": True, "false": False}
_UNCHANGED = object()


class Mender:
    """One pass over one value.

    Where the user's code sees the input first (a guarded form), it may well take what the shape does
    not, so nothing is changed there until the validator has blamed that place.
    """

    def __init__(
        self,
        spellings: Spellings,
        decode: Callable[[str], Json],
        null_for_default: bool,
        blamed: set[Path],
        forms: dict[Path, Form],
    ) -> None:
        self.repairs: list[tuple[str, Path]] = []
        self.changed = self.made_decimals = False
        self.doubts: list[tuple[Path, dict[str, Json]]] = []  # objects whose keys may get ignored
        self._spellings = spellings
        self._decode = decode
        self._null_for_default = null_for_default
        self._blamed = blamed
        self._forms = forms
        self._maps: set[Path] = set()

    def mend(self, value: Json, shape: Shape, path: Path, guarded: bool = False) -> Json:
        kind = type(value)
        if kind in shape.sound_types:
            return value
        guarded = guarded or shape.guarded
        if shape.embedded and value is not None and not guarded:
            return self._embedded(value, shape.embedded, path)
        if kind is float or kind is str or kind is int:
            value = self._check_number(value, shape, path, guarded)
        if not shape.takes(value) and not (guarded and path not in self._blamed):
            value = self._convert(value, shape, path)
        if type(value) is dict:
            return self._object(value, shape, path, guarded)
        if type(value) is list and (form := shape.array or _open_form(shape)):
            return [self.mend(item, form.item(i), (*path, i), guarded) for i, item in enumerate(value)]
        return value

    def _embedded(self, value: Json, shape: Shape, path: Path) -> Json:
        """A string that the target itself reads as JSON, mended like any other value."""
        inner = self._decode(value) if type(value) is str else value
        if inner is None:
            if re.search("NaN|Infinity", value) and not value.lstrip().startswith('"'):
                raise Misfit([(path, "a number is not finite")])
            return value
        mended = to_json(self.mend(inner, shape, path)).decode()
        if type(value) is not str:
            self._note("encoded_json", path)
        self.changed |= mended != value
        return mended

    def _note(self, kind: str, path: Path) -> None:
        self.repairs.append((kind, path))
        self.changed = True

    def _spelling(self, number: int | float) -> str:
        return self._spellings.get(id(number), (number, repr(number)))[1]

    def _check_number(self, value: Json, shape: Shape, path: Path, guarded: bool) -> Json:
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

    def _convert(self, value: Json, shape: Shape, path: Path) -> Json:
        """A value of the wrong kind, or outside its choices, as one that `shape` takes."""
        if value is None or (path and _is_strict(shape)):
            return value
        for kind, convert in (
            ("scalar", self._as_scalar),
            ("encoded_json", self._as_decoded),
            ("wrapper", self._as_unwrapped),
            ("single_item", self._as_only_item),
            ("list_of_one", self._as_list),
            ("only_field", self._as_only_field),
        ):
            converted = convert(value, shape, path)
            if converted is not _UNCHANGED:
                self._note(_scalar_repair(value, converted) if kind == "scalar" else kind, path)
                return converted
        return value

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
        return fitting[0] if len(set(fitting)) == 1 else _UNCHANGED

    @staticmethod
    def _quoted_number(text: str, shape: Shape) -> Json:
        exact = Decimal(text)
        is_whole = exact == exact.to_integral_value() and exact.adjusted() < MAX_DIGITS
        if text.lstrip("-").isdigit() or (is_whole and "number" not in shape.kinds):
            return int(exact)
        return float(text) if isfinite(float(text)) else text

    def _as_decoded(self, value: Json, shape: Shape, path: Path) -> Json:
        if type(value) is not str or not shape.kinds & {"object", "array"}:
            return _UNCHANGED
        decoded = self._decode(value)
        if decoded is None:
            return _UNCHANGED
        return decoded if path else self.mend(decoded, shape, path)

    def _as_unwrapped(self, value: Json, shape: Shape, path: Path) -> Json:
        if type(value) is not dict:
            return _UNCHANGED
        may_be_data = path and (path[:-1] in self._maps or not shape.objects)
        if may_be_data and not all(says_nothing(key, path, shape) for key in value):
            return _UNCHANGED
        is_tool_call = "arguments" in value
        for inner in unwrapped(value, shape, is_root=not path):
            if type(inner) is str and (decoded := self._decode(inner)) is not None and shape.takes(decoded):
                self._note("encoded_json", path)
                return decoded
            if shape.takes(inner) and (type(inner) is not dict or is_tool_call or claims(inner, shape)):
                return inner
            if not path and (scalar := self._as_scalar(inner, shape, path)) is not _UNCHANGED:
                return scalar
        return _UNCHANGED

    def _as_only_item(self, value: Json, shape: Shape, path: Path) -> Json:
        if type(value) is not list or len(value) != 1 or (item := value[0]) is None:
            return _UNCHANGED
        if not shape.takes(item):
            return self._as_scalar(item, shape, path)
        is_meant = type(item) is not dict or is_aimed_at(item, shape) or claims(item, shape)
        return item if is_meant else _UNCHANGED

    def _as_list(self, value: Json, shape: Shape, path: Path) -> Json:
        if not shape.array or shape.array.prefix or type(value) is list:
            return _UNCHANGED
        item = shape.array.item(0)
        if type(value) is dict:
            fits = any(form.names_in(value) or not form.fields for form in item.objects)
        elif type(value) is str and _NOT_ONE_ITEM.search(value):
            fits = False  # it may be several items, or none
        else:
            fits = item.takes(value) or (
                type(value) is str and self._as_scalar(value, item, path) is not _UNCHANGED
            )
        return [value] if fits and not is_schema_echo(value, item) else _UNCHANGED

    def _as_only_field(self, value: Json, shape: Shape, path: Path) -> Json:
        if type(value) is list and len(shape.objects) == 1 and len(fields := shape.objects[0].fields) == 1:
            if fields[0].shape.array and claims(value, fields[0].shape):
                return {fields[0].keys[0]: value}
        return _UNCHANGED

    def _object(self, value: dict[str, Json], shape: Shape, path: Path, guarded: bool) -> Json:
        form = self._forms.get(path) or self._form_for(value, shape, path) or _open_form(shape)
        if form is None:
            return value
        if form.rest:
            self._maps.add(path)
        has_unknown_keys = bool(form.fields or form.drops_unknown) and not form.keys.issuperset(value)
        if has_unknown_keys or (len(value) == 1 and form.kind == "object" and not guarded):
            if guarded and path not in self._blamed and path not in self._forms:
                self.doubts.append((path, value))
            elif (inner := self._inside_wrapper(value, form, shape, path)) is not _UNCHANGED:
                self._note("wrapper", path)
                return self.mend(inner, shape, path, guarded)
            elif has_unknown_keys:
                value = self._match_keys(value, form, shape, path)
        return {
            key: self.mend(member, form.member(key), (*path, key), guarded)
            for key, member in value.items()
            if member is not None or not self._stands_for_default(form, key)
        }

    def _form_for(self, value: dict[str, Json], shape: Shape, path: Path) -> Form | None:
        forms = shape.objects_for(value)
        if len(forms) == 1 or not shape.objects:
            return forms[0] if forms else None
        if not all(form.keys.issuperset(value) for form in forms):
            self.doubts.append((path, value))
        forms = forms or shape.objects
        scores = [_score(form, value) for form in forms]
        best = [form for form, score in zip(forms, scores, strict=True) if score == max(scores)]
        return best[0] if len(best) == 1 else _merged(tuple(best))

    def _inside_wrapper(self, value: dict[str, Json], form: Form, shape: Shape, path: Path) -> Json:
        return _UNCHANGED if form.rest and form.fields else self._as_unwrapped(value, shape, is_root=not path)

    def _match_keys(self, value: dict[str, Json], form: Form, shape: Shape, path: Path) -> dict[str, Json]:
        if is_schema_echo(value, shape):
            raise Misfit([(path, "this is the schema itself; an object with the values is needed")])
        if not form.rest and form.keys.isdisjoint(value) and not form.names_in(value):
            expected = ", ".join(field.keys[0] for field in form.fields)
            raise Misfit([(path, f"none of its keys is among the expected ones ({expected:.200})")])
        given = {form.by_key[key].name: key for key in value if key in form.by_key}
        matched = {}
        for key, member in value.items():
            if key in form.by_key:
                matched[key] = member
                continue
            field = form.field_for(key)
            if field and field.name not in given and not form.rest:
                self._note("key_spelling", (*path, key))
                given[field.name] = key
                matched[field.keys[0]] = member
                continue
            if (
                field
                and (form.drops_unknown or given.get(field.name, key) not in form.by_key)
                and not form.rest
            ):
                if not same_json(other := value[given[field.name]], member):
                    raise Conflict(key, {given[field.name]: other}, {key: member})
            if form.drops_unknown:
                self.repairs.append(("dropped_key", (*path, key)))
            matched[key] = member
        return matched

    def _stands_for_default(self, form: Form, key: str) -> bool:
        field = form.by_key.get(key)
        if not self._null_for_default or field is None or field.required or field.shape.takes(None):
            return False
        self.changed = True
        return True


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


def _open_form(shape: Shape) -> Form | None:
    return next((form for form in shape.forms if form.kind == "any"), None)


def _score(form: Form, value: dict[str, Json]) -> tuple[int, int]:
    """How well an object suits one branch of a union: by its tags first, then by its keys."""
    fields = [(field, member) for key, member in value.items() if (field := form.field_for(key))]
    wrong_tags = sum(
        all(option.choices is not None for option in field.shape.forms)
        and loose_key(str(member)[:200])
        not in {loose_key(str(choice)) for option in field.shape.forms for choice in option.choices or ()}
        for field, member in fields
    )
    return -wrong_tags, len(value) if form.rest else len(fields)


def _merged(forms: tuple[Form, ...]) -> Form:
    """One form for branches that suit an object equally well."""
    by_name = {field.name: field for form in forms for field in form.fields}
    fields = [
        field._replace(
            shape=either(
                form.member(field.keys[0]) for form in forms if field.keys[0] in form.keys or form.rest
            ),
            required=all(field.name in form.required for form in forms),
        )
        for field in by_name.values()
    ]
    rests = [form.rest for form in forms if form.rest]
    drops = all(form.drops_unknown for form in forms)
    return Form("object", fields=fields, rest=either(rests) if rests else None, drops_unknown=drops)
