"""A value found in a reply, and the signs that it is not meant as the answer."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import repeat

from structjson.parsing.patterns import pattern
from structjson.parsing.values import Spellings, leaves
from structjson.targets import Json, Shape, loose_key

BLANK = " \t\r\n\xa0\u3000\ufeff\u200b\u200c\u200d\u2060"

_BULLET = pattern(r"(?:[-*•]|\d{1,4}[.)、])?[\s,，`*]*+")
_LINE_END = pattern(r"[ \t\r,，.;。`*\u200b]*+(?:\n|\Z|//|[}\]])")
_PROGRAM_LANGUAGES = {
    *("python", "py", "python3", "javascript", "js", "jsx", "typescript", "ts", "tsx", "java", "kotlin"),
    *("go", "rust", "ruby", "php", "c", "cpp", "c++", "csharp", "c#", "swift", "bash", "sh", "shell"),
}
_ASSIGNMENT = pattern(
    r"\s*+(?:(?://|#|import ).*+\s*+)*+"
    r"(?:export default |(?:export )?(?:(?:const|let|var) )?(?:module\.)?[\w$]++(?:: [\w\[\], ]+?)? ?= ?)"
)
_AFTER_ASSIGNMENT = pattern(r"(?: as const)?;?\s*+(?:(?://|#|print\(|console\.log\().*+\s*+)*+")

_INTRODUCTION = pattern(
    r"(?i:[:：=`→是为為]|\*\*|或者?|\b(?:is|are|be|or|either|gives?|yields?|get|returns?))\s*+\Z"
)
_CITING = pattern(
    r"(?i:\b(?:see|also|in|by|per|from|cf|refs?|references?|sources?|citations?)|见|見|文献|来源|参考|根据)\W{0,3}\Z"
)

_TYPE_WORDS = {"string", "str", "number", "integer", "int", "float", "boolean", "bool", "value", "字符串"}
_PLACEHOLDER = pattern(
    r"\.\.\.|…++|<[^<>]++>|\{\{?[\w .-]++\}\}?|\[[^\W\d][\w .-]*+\]|\w++(?: ?\| ?\w++)++|YYYY[-/A-Z]++"
    r"|(?i:x{3,}|(?:your|insert|enter|put)[ _][\w ]+[ _]here|[\w ]+ goes here|your_\w+)"
)
_SLOT = pattern(r"<|\.\.\.|…|(?<=\{)\w++\}")
_SCHEMA_KEYWORDS = {"type", "$ref", "anyOf", "oneOf", "allOf", "enum", "const", "description", "title"}


class Candidate:
    """`encoded` is its source if that is intact. `before` and `after` are the prose next to it."""

    repairs: Sequence[tuple[str, int | str]] = ()
    spellings: Spellings | None = None
    conflict: tuple[str, Json, Json] | None = None  # a key, and the two members that have it
    fault: tuple[int, str] | None = None  # where its syntax broke, and how
    cut = False
    last_key: str | None = None  # of the member in which it broke or was cut
    before = after = ""
    fence: str | None = None  # the language of the fence around it, which may be ""
    follows: Candidate | None = None  # the candidate that only `before` parts it from
    starts_line = True

    def __init__(self, value: Json, start: int, end: int, encoded: bytes | None) -> None:
        self.value = value
        self.start = start
        self.end = end
        self.encoded = encoded

    @property
    def whole(self) -> bool:
        return not (self.cut or self.fault)

    @property
    def has_bare_words(self) -> bool:
        return "bare_word" in dict(self.repairs)

    @property
    def alone(self) -> bool:
        """Whether it has its lines to itself, or shares them only with other candidates."""
        return self.starts_line and _LINE_END.match(self.after) is not None


def mark_line_starts(candidates: Sequence[Candidate]) -> None:
    for candidate in candidates:
        _, new_line, lead = candidate.before.rpartition("\n")
        shares_line = candidate.follows is not None and not new_line and not candidate.follows.starts_line
        candidate.starts_line = not shares_line and _BULLET.fullmatch(lead.strip(BLANK)) is not None


def is_piece(candidate: Candidate) -> bool:
    """Whether the text around it shows it to be only a part of some larger, mangled JSON."""
    before, after = candidate.before[-80:], candidate.after[:400]
    if not after.strip(BLANK):
        return re.search(r'(?:"|\d|true|false|null),\s*+"\w++":\s*+\Z', before) is not None
    if re.match(r'\s*+,\s*+(?:"[^"\n]*+"|[\d.]++)\s*+[,:\]]|[^\n]*?"\s*+(?:[}\]]|,[ \r]*+\n\s*+")', after):
        return True
    if re.search(r'"\s*+:\s*+\Z', before):
        return re.match(r'\s*+(?:\}|,\s*+")', after) is not None
    return before.rstrip().endswith(",") and after.lstrip().startswith("]")


def is_prose(candidate: Candidate) -> bool:
    """Whether it is a subscript, a link, a checkbox or the like, which only looks like JSON."""
    value, before = candidate.value, candidate.before[-40:]
    if candidate.alone:
        is_heading = type(value) is list and candidate.has_bare_words and candidate.fence is None
        return is_heading and bool((before + candidate.after).strip(BLANK))
    if type(value) is dict:
        if candidate.has_bare_words and any(kind == "bare_key" for kind, _ in candidate.repairs):
            return not _is_introduced(before)
        return candidate.whole and not value and not _is_introduced(before)
    if not candidate.whole:
        return False
    if candidate.after.startswith("(") or candidate.has_bare_words:
        return True
    is_subscript = re.search(r"(?a)[\w)]\Z", before) or (candidate.follows and not before)
    if is_subscript and len(value) < 2 and not any(isinstance(item, dict | list) for item in value):
        return True
    if not could_cite(value):
        return False
    if _CITING.search(before) or (candidate.follows and not before.strip(" ,") and len(value) == 1):
        return True
    return len(value) < 2 and not _is_introduced(before)


def is_passing_remark(candidate: Candidate) -> bool:
    """Whether it is a few numbers in a sentence, which may be citations as well as an answer."""
    value = candidate.value
    in_sentence = type(value) is list and candidate.whole and not candidate.alone and could_cite(value)
    return in_sentence and not _is_introduced(candidate.before[-40:])


def could_cite(value: list[Json]) -> bool:
    return all(type(item) is int and 0 <= item < 1000 for item in value)


def _is_introduced(before: str) -> bool:
    return _INTRODUCTION.search(before) is not None


def is_code(candidate: Candidate) -> bool:
    """Whether it is a literal within a program."""
    if candidate.fence in _PROGRAM_LANGUAGES:
        around = re.sub(r"(?m)^[ \t]*+(?://|#).*+", "", f"{candidate.before}\n{candidate.after}")
        return candidate.has_bare_words or bool(around.strip(BLANK + ",;"))
    return re.search(r"\n[ \t]++return \Z", candidate.before[-40:]) is not None


def is_lone_assignment(candidate: Candidate) -> bool:
    """Whether the program around it does nothing but name it."""
    named = candidate.follows is None and _ASSIGNMENT.fullmatch(candidate.before[-400:])
    return bool(named and _AFTER_ASSIGNMENT.fullmatch(candidate.after)) and not candidate.has_bare_words


def is_template(candidate: Candidate, text: str) -> bool:
    """Whether it only shows where values would go."""
    if candidate.fault and text.startswith("|", candidate.fault[0]):  # a list of the choices
        return True
    if candidate.fault and _SLOT.match(text, candidate.fault[0]):
        return _placeholders(candidate.value, "") is not None
    return bool(_placeholders(candidate.value, "")) and candidate.whole


def _placeholders(value: Json, key: str) -> int | None:
    """How many `value` holds, or None if it also holds a real value. Templates are full of 0 and true."""
    count = 0
    for name, part in value.items() if type(value) is dict else zip(repeat(key), value):
        if type(part) is str and part:
            if not (part in _TYPE_WORDS or part == name or _PLACEHOLDER.fullmatch(part)):
                return None
            count += 1
        elif isinstance(part, dict | list):
            if (inner := _placeholders(part, name)) is None:
                return None
            count += inner
        elif part and part is not True:
            return None
    return count


def is_schema_echo(value: Json, shape: Shape) -> bool:
    """Whether `value` is a JSON Schema where the target does not ask for one."""
    if type(value) is not dict or "any" in shape.kinds:
        return False
    is_array = value.get("type") == "array"
    inner = value.get("items" if is_array else "properties")
    if type(inner) is not dict or not inner:
        return False
    if any(
        form.field_for("items" if is_array else "properties") or not form.fields for form in shape.objects
    ):
        return False
    parts = [inner] if is_array else inner.values()
    return all(type(part) is dict and not _SCHEMA_KEYWORDS.isdisjoint(part) for part in parts)


def names_itself(candidate: Candidate) -> bool:
    """Whether a bare word in it is a variable or a type, as in `{"name": name}` or `{"age": int}`."""
    return candidate.has_bare_words and any(
        type(value) is str and (value in _TYPE_WORDS or loose_key(value) == loose_key(key))
        for key, value in leaves(candidate.value)
    )
