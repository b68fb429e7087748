"""The keys and scalars that are not plain JSON. Each function reads one, at an offset of the text."""

from __future__ import annotations

import re
from collections.abc import Callable

from structjson.parsing.escapes import unescape
from structjson.parsing.limits import MAX_DIGITS, past_limit
from structjson.parsing.patterns import pattern, skip
from structjson.parsing.strings import CLOSERS, INVISIBLE, QUOTES, Broken, Cut, string_body
from structjson.parsing.values import Spellings
from structjson.targets import Json

Note = Callable[[str, int], None]

LITERALS: dict[str, Json] = {"true": True, "false": False, "null": None, "none": None}
_NOT_WORDS = {"undefined", "nan", "infinity", "inf", "nil"}

_PLAIN_GAP = pattern(r"[ \t\r\n]*+")
_ODD_GAP = pattern(rf"(?:[\s{INVISIBLE}]|\\[nrt])++")
COMMENT = r"(?://|#(?![!-~]))[^\n]*+(?=\n)|/\*(?s:.*?)\*/"
_COMMENT = pattern(COMMENT)
_COMMENT_START = pattern(r"//|/\*|#(?![!-~])|[/\\]\Z")
_ELISION = pattern(
    r"(?://|/\*|#)\s*+(?:\.\.\.|…|(?:and |\d+ )*more (?:items|entries|rows|records|results)|[^\n]{0,12}省略)",
    re.I,
)

_QUOTED_KEY = pattern(r'"((?:[^"\\\n]++|\\.)*+)"(?=\s*+[:：/#])|\'((?:[^\'\\\n]++|\\.)*+)\'(?=\s*+[:：/#])')
_SLOPPY_KEY = pattern(rf'[{QUOTES}]((?:(?![:：,，{{}}\[\]"\n]).){{0,200}}?)[{QUOTES}](?=\s*+[:：])')
_OPEN_KEY = pattern(r"""(["'])(?:(?!\1)[^\\\n]|\\.?){0,200}+(?:\1\s*+)?\Z""")
_BARE_KEY = pattern(rf"([\w$@][\w$.-]{{0,200}}+(?: [\w$.-]{{1,50}}+){{0,3}}+)[{QUOTES}]?(?=\s*+[:：])")
_UNCLOSED_KEY = pattern(r'"(\w{1,200}+)(?=: "\w)')
_KEY_START = pattern(
    rf'(?:"(?:[^"\\\n]++|\\.?)*+"?|[{QUOTES}][^\n:"]{{0,200}}+"?|[\w$@][\w$. -]{{0,400}}+[{QUOTES}]?)\s*+\Z'
)

_NUMBER = pattern(r"[-+]?+(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][-+]?+[0-9]++)?+")
_JSON_NUMBER = pattern(r"-?(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?(?:[eE][-+]?[0-9]++)?")
_LEADING_ZERO = pattern(r"[-+]?0[0-9]")
_WORD = pattern(r"https?://[\w./?=&%#~+-]++|[^\W\d]\w*+(?:-\w++)*+")
_MORE_WORDS = pattern(r"(?: \w++(?:-\w++)*+)*+")
_TOKEN_TO_END = pattern(r"(?:https?:[\w./?=&%#~+-]*+|[\w.+-]*+)\Z")
_VALUE_END = pattern(rf"[\s{INVISIBLE},，}}\])｝］]|//|/\*|```|\\n")
_CONTROL = pattern(r"[\x00-\x1f]")


def skip_gap(text: str, at: int, note: Note) -> int:
    """The offset of the next token, past white space and comments."""
    while (at := skip(_PLAIN_GAP, text, at)) < len(text):
        if match := _COMMENT.match(text, at):
            note_comment(text, at, note)
        elif match := _ODD_GAP.match(text, at):
            note("white_space", at)
        elif _COMMENT_START.match(text, at):
            break
        else:
            return at
        at = match.end()
    raise Cut


def note_comment(text: str, at: int, note: Note) -> None:
    if _ELISION.match(text, at):
        raise Broken(at, "a comment stands in for items that were left out")
    note("comment", at)


def read_key(text: str, at: int, final: bool, note: Note) -> tuple[str, int]:
    """A key, and the offset past its colon."""
    if not final and _OPEN_KEY.match(text, at):  # another kind of quote within it is not its end
        raise Cut
    match = _QUOTED_KEY.match(text, at) or _SLOPPY_KEY.match(text, at) or _BARE_KEY.match(text, at)
    match = match or _UNCLOSED_KEY.match(text, at)
    if not match:
        raise Cut if _KEY_START.match(text, at) else Broken(at, "expected a key and a colon")
    if text[at] not in QUOTES:
        note("bare_key", at)
    elif not (text[at] == text[match.end() - 1] == '"'):
        note("quotes", at)
    colon = skip_gap(text, match.end(), note)
    if text[colon] not in ":：":
        raise Broken(colon, "expected a colon")
    if text[colon] != ":":
        note("full_width", colon)
    return unescaped(match[match.lastindex or 0], text[at], at, note), colon + 1


def read_string(text: str, at: int, final: bool, note: Note) -> tuple[str, int]:
    body, end, repair = string_body(text, at, final)
    if text[at] != '"':
        note("quotes", at)
    if repair:
        note(repair, at)
    if _CONTROL.search(body):
        note("control_character", at)
    return unescaped(body, text[at], at, note), end


def unescaped(body: str, quote: str, at: int, note: Note) -> str:
    if "\\" not in body:
        return body
    body, repair = unescape(body, quote)
    if repair:
        note(repair, at)
    return body


def starts_string(text: str, at: int) -> bool:
    return text[at] in CLOSERS and not text.startswith("``", at)


def read_unquoted(text: str, at: int, in_object: bool, spellings: Spellings, note: Note) -> tuple[Json, int]:
    """A number, a literal or a bare word. One at the very end may yet go on, so it is never whole."""
    if _TOKEN_TO_END.match(text, at):
        raise Cut
    match = _NUMBER.match(text, at) or _WORD.match(text, at)
    if not match:
        raise Broken(at, "items were left out" if text.startswith(("...", "…"), at) else "expected a value")
    token, end, is_word = match[0], match.end(), text[at] not in "+-.0123456789"
    if is_word and in_object and token.lower() not in LITERALS:
        end = skip(_MORE_WORDS, text, end)
        token = text[at:end]
        if _TOKEN_TO_END.match(text, end + 1) and text[end : end + 1] in " -":
            raise Cut
    if not _VALUE_END.match(text, end):
        raise Cut if text[end:] in ("/", "`", "``", "\\") else Broken(end, "not a JSON value")
    if is_word:
        return _word(token, at, note), end
    if _LEADING_ZERO.match(token):
        # In a list this may be the tail of 1,000.
        if not (in_object and token.isdigit()):
            raise Broken(at, "a number cannot start with 0")
        note("bare_word", at)
        return token, end
    if not _JSON_NUMBER.fullmatch(token):
        note("number", at)
    return number(token, spellings), end


def _word(word: str, at: int, note: Note) -> Json:
    lower = word.lower()
    if lower in _NOT_WORDS:
        raise Broken(at, f"{word} is not a JSON value")
    if lower not in LITERALS:
        note("bare_word", at)
        return word
    if word != lower or lower == "none":
        note("python_literal", at)
    if word == "none":  # as likely a label as a null
        note("bare_word", at)
        return word
    return LITERALS[lower]


def number(token: str, spellings: Spellings) -> int | float:
    if len(token) > MAX_DIGITS:
        raise past_limit("digits", MAX_DIGITS)
    if token.lstrip("+-").isdigit():
        return int(token)
    value = float(token)
    spellings[id(value)] = value, token
    return value
