"""Repairs of shape: a walk of a value beside its target's shape, which changes only what loses nothing.

What it cannot mend it leaves as it is, for the validator to report.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from math import isfinite

from pydantic_core import to_json

from structjson.parsing.branches import likeliest_form
from structjson.parsing.candidates import is_schema_echo
from structjson.parsing.conversions import UNCHANGED, Converter
from structjson.parsing.values import Conflict, Spellings, same_json
from structjson.targets import Form, Json, Misfit, Path, Shape


class Mender(Converter):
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
        super().__init__(spellings, decode)
        self.doubts: list[tuple[Path, dict[str, Json]]] = []  # objects whose keys may get ignored
        self._null_for_default = null_for_default
        self._blamed = blamed
        self._forms = forms

    def mend(self, value: Json, shape: Shape, path: Path, guarded: bool = False) -> Json:
        kind = type(value)
        if kind in shape.sound_types or (kind is float and shape.takes_floats and isfinite(value)):
            return value
        guarded = guarded or shape.guarded
        if shape.embedded and value is not None and not guarded:
            return self._embedded(value, shape.embedded, path)
        if kind is float or kind is str or kind is int:
            value = self.check_number(value, shape, path, guarded)
        if not shape.takes(value) and not (guarded and path not in self._blamed):
            value = self.convert(value, shape, path)
        if type(value) is dict:
            return self._object(value, shape, path, guarded)
        if type(value) is list and (form := shape.array or _open_form(shape)):
            return [self.mend(item, form.item(i), (*path, i), guarded) for i, item in enumerate(value)]
        return value

    def _embedded(self, value: Json, shape: Shape, path: Path) -> Json:
        """A string that the target itself reads as JSON, mended like any other value."""
        inner = self.decode(value) if type(value) is str else value
        if inner is None:
            if re.search("NaN|Infinity", value) and not value.lstrip().startswith('"'):
                raise Misfit([(path, "a number is not finite")])
            return value
        mended = to_json(self.mend(inner, shape, path)).decode()
        if type(value) is not str:
            self.note("encoded_json", path)
        self.changed |= mended != value
        return mended

    def _object(self, value: dict[str, Json], shape: Shape, path: Path, guarded: bool) -> Json:
        form = self._forms.get(path) or self._form_for(value, shape, path) or _open_form(shape)
        if form is None:
            return value
        if form.rest:
            self.maps.add(path)
        has_unknown_keys = bool(form.fields or form.drops_unknown) and not form.keys.issuperset(value)
        if has_unknown_keys or (len(value) == 1 and form.kind == "object" and not guarded):
            if guarded and path not in self._blamed and path not in self._forms:
                self.doubts.append((path, value))
            elif (inner := self._inside_wrapper(value, form, shape, path)) is not UNCHANGED:
                self.note("wrapper", path)
                return self.mend(inner, shape, path, guarded)
            elif has_unknown_keys:
                value = self._match_keys(value, form, shape, path)
        mended, sound = value.copy(), form.sound_types
        for key, member in value.items():
            if type(member) in sound.get(key, ()):  # nearly every member, so it is spared the call
                continue
            if member is None and self._stands_for_default(form, key):
                del mended[key]
            else:
                mended[key] = self.mend(member, form.member(key), (*path, key), guarded)
        return mended

    def _form_for(self, value: dict[str, Json], shape: Shape, path: Path) -> Form | None:
        forms = shape.objects_for(value)
        if len(forms) == 1 or not shape.objects:
            return forms[0] if forms else None
        if not all(form.keys.issuperset(value) for form in forms):
            self.doubts.append((path, value))
        return likeliest_form(forms or shape.objects, value)

    def _inside_wrapper(self, value: dict[str, Json], form: Form, shape: Shape, path: Path) -> Json:
        return UNCHANGED if form.rest and form.fields else self.as_unwrapped(value, shape, path)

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
                self.note("key_spelling", (*path, key))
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


def _open_form(shape: Shape) -> Form | None:
    return next((form for form in shape.forms if form.kind == "any"), None)
