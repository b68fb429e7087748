"""Hands a value that is intact, or nearly so, to a compiled JSON parser.

Where that parser stops at a string or a trailing comma, only that spot is read by our grammar and
written back as JSON. Anything else is left to the grammar as a whole.
"""

from __future__ import annotations

import json
from functools import partial

import jiter

from structjson.parsing.candidates import Candidate
from structjson.parsing.escapes import may_hold_accident
from structjson.parsing.patterns import pattern
from structjson.parsing.strings import Broken, Cut
from structjson.parsing.tokens import number, read_string
from structjson.parsing.values import Spellings

strict_json = partial(jiter.from_json, allow_inf_nan=False, catch_duplicate_keys=True)

_PASSES = range(4)
_STOP = pattern(r"(trailing ch|trailing comma|expected `,`|control ch|invalid esc).* line (\d+) column (\d+)")


def read_natively(text: str, start: int) -> Candidate | None:
    """The value at `start`. Most run to the reply's last closer, so that is the end tried first."""
    end = text.rfind("}" if text[start] == "{" else "]") + 1
    source = text[start:end]
    repairs: list[tuple[str, int | str]] = []
    for _ in _PASSES:
        try:
            encoded = source.encode()
            value = strict_json(encoded)
        except ValueError as error:
            stop = _STOP.match(str(error))
            if not stop:
                return None
            at, shift = _offset(encoded, int(stop[2]), int(stop[3])), end - len(source)
            if stop[1] != "trailing ch":
                source = _mended(source, at, stop[1], text, shift, repairs)
            elif source[at] in ',"}':  # a stray brace may have closed it too soon
                return None
            else:
                source = source[:at].rstrip()
                end = len(source) + shift
        else:
            if "\\" in source and may_hold_accident(source):
                return None
            candidate = Candidate(value, start, end, encoded)
            if repairs:
                candidate.repairs = repairs
            return candidate
    return None


def _offset(encoded: bytes, line: int, column: int) -> int:
    line_start = len(encoded) - len(encoded.split(b"\n", line - 1)[-1])
    at = line_start + column - 1
    return at if encoded.isascii() else len(encoded[:at].decode(errors="ignore"))


def _mended(
    source: str, at: int, cause: str, text: str, shift: int, repairs: list[tuple[str, int | str]]
) -> str:
    """`source` with the spot before `at` mended, or "". From that spot on, it lies at `shift` in `text`."""
    head = source[:at]
    if cause == "trailing comma":
        comma = head.rfind(",")
        repairs.append(("trailing_comma", comma + shift))
        return head[:comma] + source[comma + 1 :]
    if cause == "expected `,`":
        head = head.rstrip()
        if not head.endswith('"'):
            return ""
        head = head[:-1]
    opening = head.rfind('"')
    while source[opening - 1] == "\\":  # an opening quote never has one before it
        opening = head.rfind('"', 0, opening)
    if not text.startswith(source[opening : at + 1], opening + shift):
        return ""
    noted = len(repairs)
    try:
        value, end = read_string(text, opening + shift, True, lambda *repair: repairs.append(repair))
    except (Broken, Cut):
        return ""
    rest = source[end - shift :]
    if len(repairs) == noted or rest.lstrip().startswith(":"):
        return ""
    return head[:opening] + json.dumps(value) + rest


def keep_spellings(candidate: Candidate) -> None:
    """Reads a candidate again if need be, so that how its numbers were spelled is known."""
    if candidate.spellings is None:
        spellings = candidate.spellings = Spellings()
        if candidate.encoded:
            candidate.value = json.loads(
                candidate.encoded, parse_float=lambda token: number(token, spellings)
            )
