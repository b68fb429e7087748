"""What the backslashes in a string mean, given that models forget to double them in formulas and paths."""

from __future__ import annotations

import re
from json.decoder import scanstring  # type: ignore[attr-defined]

from structjson.parsing.patterns import pattern

# Commands that begin like a backspace or a form feed, which nobody means before these letters.
_SURE_COMMANDS = (
    "backslash|bar|because|begin|beta|bigcap|bigcup|bigg?[lr]?|bigoplus|bigotimes|binom|bmod|boldsymbol|bot"
    "|boxed|bullet|fbox|flat|forall|frac"
)
# Commands that begin like a line break or a tab. They count only where a formula is evident.
_OTHER_COMMANDS = (
    "bf|nabla|nearrow|neg|neq|newline|nexists|ngeq|nleq|nmid|nolimits|nonumber|not|notin|rangle|rbrace|rceil"
    "|rfloor|rho|right|rightarrow|rightleftharpoons|rm|rvert|tag|tanh?|tau|tbinom|text(?:bf|it|rm|tt|color)?"
    "|tfrac|therefore|theta|tilde|times|to|top|triangle(?:q|left|right)?"
)
_SURE_COMMAND = pattern(rf"\\(?:{_SURE_COMMANDS})(?![a-zA-Z])")
_COMMAND = pattern(rf"\\(?:{_SURE_COMMANDS}|{_OTHER_COMMANDS})(?![a-zA-Z])")
# These also read as a line that starts with a one-letter variable, so they need more evidence still.
_SHORT_COMMAND = pattern(r"\\n[eiu](?![a-zA-Z]|\.[a-z])")
# Pandoc's rule for dollars, which tells formulas from prices.
_MATH = pattern(r"\$\$[^$]++\$\$|\$(?!\s)[^$]++(?<!\s)\$(?!\d)")
_MAYBE_ACCIDENT = pattern(
    rf"\\(?=[bfnrt])(?:(?<=\"[A-Za-z]:\\)[bfnrt]|{_SURE_COMMANDS}|(?:{_OTHER_COMMANDS})(?![a-z]))"
)

_ESCAPE = pattern(r"\\(u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|u[0-9a-fA-F]{4}|.|\Z)", re.S | re.A)
_VALID_ONLY = pattern(r'(?:[^\\]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+')
# Line breaks and quotes that can begin neither a command nor a path: by far the commonest escapes.
_PLAIN_ESCAPES = pattern(r'(?![A-Za-z]:\\)(?:[^\\]++|\\"|\\n(?![a-z]))*+')
_PYTHON_ESCAPE = pattern(r"\\(?:x[0-9a-f]{2}|U000[0-9a-f]{5}|U0010[0-9a-f]{4})|\\.", re.S)
_SIMPLE = {'"': '"', "\\": "\\", "/": "/", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}
_NEEDLESS = "'’‘“”_"

_DRIVE_PATH = pattern(r'[A-Za-z]:(?:\\(?![bfnrt](?:\\|\s|\Z))[^\\/"<>|?*:\n]++)++\\?')
_DRIVE_ACCIDENT = pattern(r"\\[bfrt]")
_WHOLE_PATH = pattern(r'(?:[A-Za-z]:|\\\\[\w.$-]++|%\w+%|\.\.?|~)(?:\\\\?[^\\"<>|?:\n]++)++\\?')
_PATH_WORD = pattern(r"(?<![\w\\.:%~-])(?:[A-Za-z]:|[\w.%~-]++)(?:\\[\w.-]++)++")
_PATH_END = pattern(r"\.[a-z]{2,4}(?=\\n)")


def may_hold_accident(text: str) -> bool:
    """Whether valid JSON might hold an escape that is valid only by accident."""
    return _MAYBE_ACCIDENT.search(text) is not None


def unescape(body: str, quote: str) -> tuple[str, str | None]:
    """The text between a string's quotes, and the kind of repair that reading it took."""
    if _PLAIN_ESCAPES.fullmatch(body):
        return scanstring(body.replace('\\"', '"').replace('"', '\\"') + '"', 0, False)[0], None
    # Python writes double quotes only around an apostrophe.
    if (quote == "'" or "'" in body) and not _WHOLE_PATH.fullmatch(body):
        body = _without_python_escapes(body)
    valid = _VALID_ONLY.fullmatch(body) is not None
    kept = _accidents(body) if valid else _neighbours(body)
    if valid and not kept and '"' not in body.replace('\\"', "") and '\\\\"' not in body:
        return scanstring(body + '"', 0, False)[0], None
    if not valid and _WHOLE_PATH.fullmatch(body) and _strays(body):
        return body[:2] + body[2:].replace("\\\\", "\\"), "invalid_escape"
    text = _ESCAPE.sub(lambda match: match[0] if match.start() in kept else _decode(match), body)
    return text, "invalid_escape" if not valid else "accidental_escape" if kept else None


def _without_python_escapes(body: str) -> str:
    """All are read or none: Python writes no escape for plain ASCII, and no stray backslash."""
    characters = {code: chr(int(code[2:], 16)) for code in _PYTHON_ESCAPE.findall(body) if len(code) > 2}
    if not characters or any(" " <= character <= "~" for character in characters.values()):
        return body
    decoded = _PYTHON_ESCAPE.sub(lambda match: characters.get(match[0], match[0]), body)
    return body if _strays(decoded) else decoded


def _decode(match: re.Match[str]) -> str:
    code = match[1]
    if len(code) > 1:
        try:
            return str(scanstring(match[0] + '"', 0)[0])
        except ValueError:
            return match[0]
    return _SIMPLE.get(code) or (code if code and code in _NEEDLESS else match[0])


def _strays(body: str) -> set[int]:
    """Where a backslash stands that can be no escape at all."""
    return {
        match.start()
        for match in _ESCAPE.finditer(body)
        if len(match[1]) < 2 and match[1] not in _SIMPLE and (match[1] or "\\") not in _NEEDLESS
    }


def _accidents(body: str) -> set[int]:
    """Where the backslash of a valid escape was meant as itself."""
    if _DRIVE_PATH.fullmatch(body) and _DRIVE_ACCIDENT.search(body):
        return {match.start() for match in _ESCAPE.finditer(body) if len(match[1]) == 1}
    commands = _starts(_COMMAND, body)
    if not commands:
        return commands
    if _starts(_SURE_COMMAND, body):
        return _formula_commands(body)
    return commands & _in_math(body)


def _neighbours(body: str) -> set[int]:
    """Where the backslash of a valid escape belongs to the same path or formula as an invalid one."""
    strays = _strays(body)
    if not strays:
        return _accidents(body)
    kept = _formula_commands(body)
    kept.update(match.start() for match in _ESCAPE.finditer(body) if match[1] in ("b", "f", "_"))
    for word in _PATH_WORD.finditer(body):
        name_end = _PATH_END.search(body, *word.span())
        span = range(word.start(), name_end.end() if name_end else word.end())
        if not strays.isdisjoint(span):
            kept.update(span)
    return kept


def _formula_commands(body: str) -> set[int]:
    short = _starts(_SHORT_COMMAND, body)
    return _starts(_COMMAND, body) | (short and short & _in_math(body))


def _starts(command: re.Pattern[str], body: str) -> set[int]:
    return {match.start() for match in command.finditer(body.replace("\\\\", "  "))}


def _in_math(body: str) -> set[int]:
    return {at for match in _MATH.finditer(body) for at in range(*match.span()) if body[at] == "\\"}
