"""What models wrap around an answer, and whether a value is aimed at a target at all."""

from __future__ import annotations

from collections.abc import Iterator

from structjson.parsing.candidates import is_schema_echo
from structjson.parsing.patterns import pattern
from structjson.targets import KINDS, Form, Json, Path, Shape, loose_key

_ARGUMENT_KEYS = ("arguments", "parameters", "args", "input", "function")
_ENVELOPE_KEYS = {*_ARGUMENT_KEYS, "name", "type", "id", "tool", "tool_name"}
_SCHEMA_KEYS = {"properties", "type", "title", "description", "required", "additionalProperties", "$schema"}
# Under any other key a string may be a message about the task, not its answer.
_ANSWER_KEYS = {"answer", "result", "value", "response", "output", "text", "data", "content"}
_EMPTY_KEYS = {*_ANSWER_KEYS, "items", "item", "list", "values", "results", "properties", "arguments"}
_FAILURE_KEY = pattern(r"error|exception|fail|refus|warning|错误|錯誤")
_MOST_LAYERS = 3


def unwrapped(value: dict[str, Json], shape: Shape, is_root: bool = True) -> Iterator[Json]:
    """What is inside `value` if it is only a wrapper, layer by layer."""
    for _ in range(_MOST_LAYERS):
        key = _wrapping_key(value, shape)
        if key is None:
            return
        inner = value[key]
        if isinstance(inner, dict | list) or (type(inner) is str and inner.lstrip().startswith(("{", "["))):
            if inner or type(inner) is list or key in _ARGUMENT_KEYS:
                yield inner
        elif is_root and (str not in shape.open_types or loose_key(key) in _ANSWER_KEYS):
            yield inner
        if type(inner) is not dict:
            return
        value = inner


def says_nothing(key: str, path: Path, shape: Shape) -> bool:
    """Whether a key only names what is expected at `path`, so that it cannot be data."""
    names = [str(path[-1]), *(form.cls.__name__ for form in shape.objects if form.cls)]
    return loose_key(key) in {*_EMPTY_KEYS, *map(loose_key, names)}


def _wrapping_key(value: dict[str, Json], shape: Shape) -> str | None:
    item_forms = shape.array.item(0).objects if shape.array else ()
    if len(value) == 1:
        key = next(iter(value))
    elif value.keys() <= _ENVELOPE_KEYS:
        key = next((key for key in _ARGUMENT_KEYS if key in value), "error")
    elif value.keys() <= _SCHEMA_KEYS and value.get("type") == "object" and "properties" in value:
        key = "error" if is_schema_echo(value, shape) else "properties"
    else:
        return None
    if _FAILURE_KEY.match(loose_key(key)) or any(_is_own_field(form, key, value) for form in shape.objects):
        return None
    if any(form.field_for(key) for form in item_forms) and not _is_list_of_items(value[key], shape):
        return None
    return key


def _is_own_field(form: Form, key: str, value: dict[str, Json]) -> bool:
    if not form.fields:  # in a map, only a key that says nothing can be a wrapper
        return loose_key(key) not in _EMPTY_KEYS or form.member(key).takes(value[key])
    field, inner = form.field_for(key), value[key]
    return field is not None and (type(inner) is not dict or key not in inner or field.shape.takes(inner))


def _is_list_of_items(value: Json, shape: Shape) -> bool:
    return type(value) is list and bool(value) and type(value[0]) is dict and claims(value, shape)


def claims(value: Json, shape: Shape) -> bool:
    """Whether `value` has the target's keys or kind, as it stands. It may still be invalid."""
    if "any" in shape.kinds:
        return True
    if type(value) is dict:
        return any(
            not form.fields or not value or bool(form.names_in(value)) for form in shape.objects
        ) and not is_schema_echo(value, shape)
    if type(value) is list:
        form = shape.array
        return form is not None and (not value or any(claims(v, form.item(i)) for i, v in enumerate(value)))
    return KINDS[type(value)] in shape.kinds or (type(value) is not bool and not shape.kinds <= _CONTAINERS)


_CONTAINERS = {"object", "array", "null"}


def is_aimed_at(value: Json, shape: Shape) -> bool:
    """Whether `value` claims the target, as it stands or after a repair of its shape."""
    if type(value) is dict:
        inner = list(unwrapped(value, shape))
        if any(type(layer) is str or claims(layer, shape) for layer in inner):
            return any(claims(layer, shape) or str(layer).lstrip()[:1] in ("{", "[") for layer in inner)
        if shape.array and claims(value, shape.array.item(0)) and "any" not in shape.array.item(0).kinds:
            return _mostly_claims(value, shape.array.item(0))
        return _mostly_claims(value, shape)
    if claims(value, shape):
        return True
    if type(value) is not list or not value:
        return False
    only_field = [form.fields[0].shape for form in shape.objects if len(form.fields) == 1]
    if type(value[0]) is dict and shape.objects and is_aimed_at(value[0], shape):
        return True
    return any(field.array and claims(value, field) for field in only_field)


def _mostly_claims(value: dict[str, Json], shape: Shape) -> bool:
    """Sharing one key such as `name` by chance does not make an object a rival."""
    if not claims(value, shape):
        return False
    return "any" in shape.kinds or any(
        form.required <= (names := form.names_in(value)) or 2 * len(names) > len(value)
        for form in shape.objects
    )
