"""Where a string ends, when its quotes may be of any kind and inner ones may lack their backslash.

A quote ends the string unless it opens a quotation, closes one, or is an inch mark or apostrophe. A
reading that would swallow a key, or leave a quotation open, is refused: that is a lost quote instead.
"""

from __future__ import annotations

import re
from functools import cache
from json import JSONDecoder

from structjson.parsing.patterns import pattern, skip

# Each opening quote, with the quotes that may close it.
CLOSERS = {
    '"': '"',
    "'": "'",
    "“": '”“"',
    "”": '”"',
    "„": '“”"',
    "‘": "’‘'",
    "’": "’'",
    "＂": '＂"',
    "«": "»",
    "「": "」",
    "『": "』",
    "`": "`",
}
QUOTES = "".join({*CLOSERS, *"".join(CLOSERS.values())})
INVISIBLE = "\ufeff\u200b\u200c\u200d\u2060"
_DEEPEST_QUOTATION = 4

_GAP = rf"[\s{INVISIBLE}]*+"
_CLOSER = r"[}\]｝］]"
_KEY = rf"(?:[{QUOTES}][^{QUOTES}\n]{{0,200}}+[{QUOTES}]|[\w$-]{{1,200}}+[{QUOTES}]?)\s*+[:：]"
_TUPLE_END = rf"\)\s*+(?:[,)]|{_CLOSER})"
_AFTER_COMMA = rf"[{QUOTES}{{\[｛［(\d/#-]|{_CLOSER}|{_TUPLE_END}|{_KEY}|(?i:true|false|null|none)\b|\\n|\Z"
_STRUCTURE = pattern(
    rf"{_GAP}(?:[,，]{_GAP}(?:{_AFTER_COMMA})|{_CLOSER}|{_TUPLE_END}|\\n\s*+{_CLOSER}|```|\Z)"
    rf"|(?<![=(\s].)(?://|/\*)|\s++(?://|/\*|#(?![!-~])|[{QUOTES}])|[ \t\r]*+\n\s*+{_KEY}"
)
_UNDECIDED = pattern(rf"{_GAP}(?:[,，]{_GAP})?(?:\){_GAP})?[\w$/#`-]{{0,200}}+\s*+\Z")
_SWALLOWED_KEY = pattern(
    r"""[,，{\n]\s*+(?:["'“][^"'“”\n]{0,200}+["'”]|\w++)\s*+[:：]\s*+(?:["'“\[{\d-]|true|false|null|\Z)"""
)
_QUOTED_KEY = pattern(r"""[,，{]\s*+(?:"[^"\n]{0,200}+"|'[^'\n]{0,200}+'|“[^“”\n]{0,200}+”)\s*+[:：]""")
_CONCATENATION = pattern(r"\s*+\+(?!\d)")
_BEFORE_OPENER = "([{<=:,;（【：，、—/"
_TRIPLE_BODY = {
    quote: pattern(rf"(?:[^\\{quote}]++|\\.|{quote}(?!{quote * 2}(?!{quote})))*+", re.S) for quote in "\"'"
}
_JSON_OPENING = pattern(r"[{\[][{\[\s]*+\Z")
_LONGEST_PASTED = 5000
_DECODER = JSONDecoder()
_ONLY_CLOSERS = pattern(r"(?:\s*+[}\]])++[\s`]*+\Z")
_PATH_TO_QUOTE = pattern(r'[A-Za-z]:(?:\\[^\\"\n]++)*+\\(?=")')


class Cut(Exception):
    """The text ended before the value did. `grown` is the raw start of an unfinished string."""

    def __init__(self, grown: str | None = None) -> None:
        self.grown = grown


class Broken(Exception):
    """Syntax that no repair can read without guessing. Everything up to `at` has been looked at."""

    def __init__(self, at: int, message: str) -> None:
        self.at = at
        self.message = message


@cache
def _run_without(quotes: str) -> re.Pattern[str]:
    return pattern(rf"(?:[^\\{quotes}]++|\\.)*+", re.S)


def string_body(text: str, at: int, final: bool) -> tuple[str, int, str | None]:
    """The raw body of the string that opens at `at`, its end, and the repair that finding it took."""
    quote = text[at]
    if quote in _TRIPLE_BODY and text.startswith(quote * 3, at):
        end = skip(_TRIPLE_BODY[quote], text, at + 3)
        if not text.startswith(quote * 3, end):
            raise Cut(text[at + 3 :].rstrip(quote))
        return text[at + 3 : end], end + 3, "quotes"
    start = at + 1
    run = _run_without(CLOSERS[quote] + quote)
    end = skip(run, text, start)
    if not (_is_quote(text, end) and _STRUCTURE.match(text, end + 1)):
        if final and (mistyped := _mistyped_closer(text, start, end)):
            return text[start:mistyped], mistyped + 1, "quotes"
    end, inner = _closing_quote(text, start, end, run, final)
    return text[start:end], end + 1, "inner_quote" if inner else None


def _is_quote(text: str, at: int) -> bool:
    return at < len(text) and text[at] != "\\"


def _pasted_json(text: str, start: int, at: int) -> tuple[int, int] | None:
    """The span of intact JSON, pasted into a string without escapes, whose first quote is at `at`."""
    opening = _JSON_OPENING.search(text, max(start, at - 20), at)
    if not opening:
        return None
    try:
        length = _DECODER.raw_decode(text[opening.start() : at + _LONGEST_PASTED])[1]
    except (ValueError, RecursionError):
        return None
    end = opening.start() + length
    return None if text.find("\\", at, end) >= 0 else (opening.start(), end)


def _mistyped_closer(text: str, start: int, end: int) -> int | None:
    """A closer that was missed: the quote after a path's last backslash, or a curly one."""
    if text[start - 1] != '"':
        return None
    path, curly = _PATH_TO_QUOTE.match(text, start), text.rfind("”", start, end)
    if path and _STRUCTURE.match(text, path.end() + 1):
        return path.end()
    if curly < 0 or text.count("“", start, end) >= text.count("”", start, end):
        return None
    follows = _STRUCTURE.match(text, curly + 1)
    ends_text = not _is_quote(text, end) and curly > start and _ONLY_CLOSERS.match(text, curly + 1)
    return curly if follows and (follows.end() > end or ends_text) and curly + 1 < len(text) else None


def _closing_quote(text: str, start: int, at: int, run: re.Pattern[str], final: bool) -> tuple[int, bool]:
    opener, first, depth = text[start - 1], at, 0
    plain_spans, plain_from = [], start  # of the string without any JSON pasted into it
    while _is_quote(text, at):
        if not final and _UNDECIDED.match(text, at + 1):
            raise Cut(text[start:at])
        if depth == 0 and _STRUCTURE.match(text, at + 1):
            break
        if pasted := _pasted_json(text, plain_from, at):
            plain_spans.append((plain_from, pasted[0]))
            plain_from = pasted[1]
            at = skip(run, text, plain_from)
            continue
        step = _depth_step(text, start, at, depth)
        if step is None:
            break
        depth += step
        if depth > _DEEPEST_QUOTATION:
            raise Broken(at, "this string's quotes do not pair up")
        at = skip(run, text, at + 1)
    else:
        if at != first and final and text.rstrip().endswith(("}", "]", "`")):
            raise Broken(len(text), "a string has an unescaped or missing quote")
        raise Cut(text[start:])
    if at == first:
        return at, False
    swallows_key = any(_QUOTED_KEY.search(text, *span) for span in [*plain_spans, (plain_from, at + 3)])
    if swallows_key or _SWALLOWED_KEY.match(text, first + 1, at):
        raise Broken(at, "a string has an unescaped or missing quote")
    return at, opener in "\"'"


def _depth_step(text: str, start: int, at: int, depth: int) -> int | None:
    """How the quote at `at` changes the depth of quotations, or None if it can only end the string."""
    quote, before, after = text[at], text[at - 1], text[at + 1 : at + 2]
    apostrophe = quote in "'’"
    if apostrophe and before.isalnum() and after.isalnum():
        return 0
    if quote in "“‘«「『„":
        return 1
    if depth:
        return 1 if before.isspace() and after.isalnum() else -1
    if quote in "”»」』":
        return None
    if _CONCATENATION.match(text, at + 1):
        return None
    if before.isdigit() or (apostrophe and before.isalpha()) or _closes_marked_quotation(text, start, at):
        return 0
    if before.isspace():
        return None if after.isspace() else 1
    return 1 if at == start or before in _BEFORE_OPENER or after.isalnum() or not before.isascii() else None


def _closes_marked_quotation(text: str, start: int, at: int) -> bool:
    """Whether the last quotation was opened by a curly or an escaped quote, and is still open."""
    recent = text[max(start, at - 400) : at]
    if recent.count('"') == recent.count('\\"') and recent.count('"') % 2:
        return True
    return max(recent.rfind("„"), recent.rfind("“")) > max(recent.rfind("”"), recent.rfind('"'))
