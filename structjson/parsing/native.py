"""Hands the intact parts of a damaged reply to the standard library's compiled JSON scanner."""

from __future__ import annotations

from json import JSONDecoder
from typing import NoReturn

from structjson.parsing.escapes import may_hold_accident
from structjson.parsing.tokens import number
from structjson.parsing.values import Spellings
from structjson.targets import Json

_PASSES = 8  # over the text, which is all that failed tries may cost together


class Native:
    def __init__(self, size: int, spellings: Spellings) -> None:
        self._credit = _PASSES * size + 1000
        self._scan = JSONDecoder(
            object_pairs_hook=_without_repeats,
            parse_float=lambda token: number(token, spellings),
            parse_constant=_refuse,
        ).raw_decode

    def read(self, text: str, at: int, levels: int) -> tuple[Json, int] | None:
        """The object or array at `at` and its end, if it needs no repair and has at most `levels`."""
        if self._credit < 0:
            return None
        try:
            value, end = self._scan(text, at)
        except (ValueError, RecursionError) as error:
            stop = getattr(error, "pos", len(text))
            self._credit -= stop - at + stop // 16  # the error counts lines from the top
            return None
        source = text[at:end]
        may_be_deep = end - at > 2 * levels and source.count("[") + source.count("{") > levels
        if may_be_deep or ("\\" in source and may_hold_accident(source)):
            self._credit -= end - at
            return None
        return value, end


def _without_repeats(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    value = dict(pairs)
    if len(value) < len(pairs):
        raise ValueError
    return value


def _refuse(constant: str) -> NoReturn:
    raise ValueError
