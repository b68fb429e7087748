"""Which branch of a union an object is meant as, for the purpose of mending it."""

from __future__ import annotations

from collections.abc import Sequence

from structjson.targets import Form, Json, loose_key
from structjson.targets.shape import either


def likeliest_form(forms: Sequence[Form], value: dict[str, Json]) -> Form:
    scores = [_score(form, value) for form in forms]
    top = max(scores)
    best = [form for form, score in zip(forms, scores, strict=True) if score == top]
    return best[0] if len(best) == 1 else _merged(tuple(best))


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
