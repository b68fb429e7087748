"""From one candidate to the user's object: validate, and mend only as far as the validator asks."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from structjson.parsing.candidates import Candidate
from structjson.parsing.escapes import unescape
from structjson.parsing.mending import Mender
from structjson.parsing.native import keep_spellings
from structjson.parsing.patterns import pattern
from structjson.parsing.scanner import scan
from structjson.parsing.values import Conflict
from structjson.targets import Form, Json, Misfit, Path, Target

T = TypeVar("T")

_MOST_ROUNDS = 4
_ENCODED_AGAIN = pattern(r'"(?:[{\[]|\\")(?:[^"\\]++|\\.)*+"')


@dataclass(frozen=True, slots=True)
class Rewrite:
    """What a schema dialect changed, so that it can be undone.

    The value stands under `root_key`. With `null_for_default`, null means "left out" for a property
    that is optional and cannot be null.
    """

    root_key: str | None = None
    null_for_default: bool = False


class Fitted(Generic[T]):
    """The user's object, the JSON that it was made from, and the repairs of shape in between."""

    __slots__ = ("data", "repairs", "value")

    def __init__(self, value: T, data: Json, repairs: list[tuple[str, Path]]) -> None:
        self.value = value
        self.data = data
        self.repairs = repairs


def without_root_key(value: Json, rewrite: Rewrite | None) -> Json:
    if rewrite and type(value) is dict and len(value) == 1 and rewrite.root_key in value:
        return value[rewrite.root_key]
    return value


def fit(candidate: Candidate, target: Target[T], context: Any, rewrite: Rewrite | None) -> Fitted[T]:
    """Raises `Misfit` or `Conflict`."""
    data, encoded, misfit = candidate.value, candidate.encoded, None
    has_stand_ins = False
    if rewrite:
        has_stand_ins = rewrite.null_for_default and (encoded is None or b"null" in encoded)
        data, encoded = without_root_key(data, rewrite), None if rewrite.root_key else encoded
    if not (has_stand_ins or (target.reads_decimals and encoded is None) or target.needs_care(data)):
        try:
            return Fitted(target.validate(data, encoded, context), data, [])
        except Misfit as refused:
            misfit = refused
    return _mend_and_fit(candidate, target, context, rewrite, misfit)


def _mend_and_fit(
    candidate: Candidate, target: Target[T], context: Any, rewrite: Rewrite | None, misfit: Misfit | None
) -> Fitted[T]:
    keep_spellings(candidate)
    data, spellings = without_root_key(candidate.value, rewrite), candidate.spellings or {}
    blamed: set[Path] = set(misfit.blamed if misfit else ())
    if type(data) not in target.root_types and target.shape.objects:
        blamed.add(())
    forms: dict[Path, Form] = {}
    repairs: dict[tuple[str, Path], None] = {}
    fitted: Fitted[T] | None = None
    has_decimals = False

    def decode(text: str) -> Json:
        inner = _only_value_in(text)
        spellings.update(inner.spellings or {} if inner else {})
        return inner.value if inner else None

    for _ in range(_MOST_ROUNDS):
        mender = Mender(spellings, decode, bool(rewrite and rewrite.null_for_default), blamed, forms)
        data = mender.mend(data, target.shape, ())
        has_decimals |= mender.made_decimals
        repairs.update(dict.fromkeys(mender.repairs))
        if mender.changed or not (fitted or misfit):
            fitted, misfit = _validate(data, target, context, has_decimals)
        elif misfit:
            break
        if misfit:
            blamed = set(misfit.blamed)
        elif fitted and not _settle_doubts(mender.doubts, fitted.value, target, forms):
            fitted.repairs = list(repairs)
            return fitted
    raise misfit or Misfit([((), "some of its keys would be ignored")])


def _validate(
    data: Json, target: Target[T], context: Any, has_decimals: bool
) -> tuple[Fitted[T] | None, Misfit | None]:
    shape = target.shape
    if shape.guarded and shape.objects and type(data) not in target.root_types:
        # The user's validator would trip over it, and that would look like a bug of theirs.
        return None, Misfit([((), "expected an object")])
    try:
        return Fitted(target.validate(data, None, context, has_decimals), data, []), None
    except Misfit as misfit:
        return None, misfit


def _settle_doubts(
    doubts: list[tuple[Path, dict[str, Json]]], result: object, target: Target[Any], forms: dict[Path, Form]
) -> bool:
    """Learns from the result which objects had keys ignored. Says whether any needs another look."""
    known = len(forms)
    for path, given in doubts:
        form = target.form_that_ignored_keys(result, path, given)
        if form and not form.keys.issuperset(given):
            forms.setdefault(path, form)
    return len(forms) > known


def _only_value_in(text: str) -> Candidate | None:
    """The object or array that a string holds, if it holds nothing else."""
    while _ENCODED_AGAIN.fullmatch(text):
        text = unescape(text[1:-1], '"')[0]
    scanner = scan(text)
    if scanner.prose or scanner.block or len(scanner.found) != 1:
        return None
    inner = scanner.found[0]
    if inner.whole and inner.conflict:
        raise Conflict(*inner.conflict)
    keep_spellings(inner)
    return inner if inner.whole and not inner.has_bare_words else None
