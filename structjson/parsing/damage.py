"""Makes a candidate of whatever opens with a bracket and is not one intact value, or leaves it as prose.

A candidate that is broken or cut keeps its whole extent, so that no piece of it can pass for the answer.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from structjson.parsing.candidates import BLANK, Candidate
from structjson.parsing.escapes import unescape
from structjson.parsing.limits import MAX_CANDIDATES, past_limit
from structjson.parsing.markers import LONE_CLOSER
from structjson.parsing.patterns import pattern, skip
from structjson.parsing.strings import INVISIBLE, QUOTES, Broken, Cut
from structjson.parsing.syntax import Reader
from structjson.parsing.values import leaves

if TYPE_CHECKING:
    from structjson.parsing.scanner import Scanner

_STRING = r'"(?:[^"\\\n]++|\\.)*+'
_SURPLUS_BRACES = pattern(r"\{+(?=\{\{)")
_QUOTED_BRACKET = pattern(r"""(?<=(["'`]))[{\[]\1[\s,.;)]""")
_WORDS = pattern(r"\{ ?[^\W\d]++ [^\W\d]")
_MOST_TRIALS = 4  # each may cost a pass over the rest of the text
_ESCAPED_START = pattern(r'(?:[{\[]|\s|\\n){1,60}+\\"')
_ESCAPED_BODY = pattern(r'(?:[^"\\`]++|\\.|`(?!``))*+', re.S)
_UNDECIDED_START = pattern(r"(?:[{\[]|\s|\\n){1,60}+\\?\Z")
_JSON_START = r"""\s*+(?:["'{\[\d-]|(?i:true|false|null|none)\b)"""
_MORE_MEMBERS = pattern(
    rf"""(?:\s*+\}}){{0,3}}+\s*+(?:,\s*+(?:["'][^"'\n]*+["']\s*+:|"[^"\n]*+"?\s*+\Z|\w++:[^\n{{}}]*+(?:\}}|(?<=,)\n))"""
    rf"""|"\w++":{_JSON_START})"""
)
_MOST_STRAY_BRACES = 20
_MAY_HAVE_MORE = pattern(r"""\s*+(?:,\s*+)?(?:["'][^"'\n]{0,100}+["']?\s*+(?::\s*+\w{0,5})?)?\Z""")
_BRACKET = pattern(rf'{_STRING}"|\\.|([{{\[｛［])|([}}\]｝］])|(?<=\n)[ \t]*+(```)|({LONE_CLOSER})')
_CLOSER_OUTSIDE_STRING = pattern(rf'{_STRING}(?:"(?=\s*+(?:[,:}}\]]|\Z))|\\?\Z)|\\.|({LONE_CLOSER})')
_CLOSER_AFTER_DRAFT = pattern(rf"({LONE_CLOSER})(?! ?[^\W\d]|\\)")
_DATA_START = pattern(rf"(?:[{{\[｛［][\s{INVISIBLE}]*+)++[{QUOTES}]")


class DamageReader:
    def __init__(self) -> None:
        self.reader: Reader | None = None  # of the candidate that is still being read
        self.grown: str | None = None  # the raw start of the string that it is in
        self.begun: list[Reader] = []  # for streams: every reader begun since this was last emptied
        self._start = self._reopened = self._tries = self._trials = 0

    def shift(self, drop: int) -> None:
        self._start = max(0, self._start - drop)
        if self.reader:
            self.reader.at -= drop

    def begin(self, scanner: Scanner, start: int, final: bool) -> bool:
        text = scanner.text
        if (start_of_last_two := skip(_SURPLUS_BRACES, text, start)) > start:
            scanner.at = start_of_last_two
            return True
        if _QUOTED_BRACKET.match(text, start) or self._opens_mere_words(text, start):
            scanner.at = start + 1
            return True
        if not final and _UNDECIDED_START.match(text, start):
            return False
        if _ESCAPED_START.match(text, start):
            return self._read_escaped(scanner, start, final)
        self._tries += 1
        if self._tries > MAX_CANDIDATES:
            raise past_limit("candidates", MAX_CANDIDATES)
        self._start, self._reopened, self.reader = start, 0, Reader(start)
        if scanner.live:
            self.reader.lists, self.reader.in_sentence = [], not _starts_line(text, start)
            self.begun.append(self.reader)
        return True

    def _opens_mere_words(self, text: str, start: int) -> bool:
        """Words after a brace in a sentence are prose, unless they are the first key of a whole object."""
        if not _WORDS.match(text, start) or _starts_line(text, start):
            return False
        self._trials += 1
        if self._trials > _MOST_TRIALS:
            return True
        try:
            Reader(start).read(text, True)
        except (Broken, Cut):
            return True
        return False

    def go_on(self, scanner: Scanner, final: bool) -> bool:
        reader, text = self.reader, scanner.text
        assert reader
        self.grown = None
        try:
            if reader.value is None or reader.stack:
                reader.read(text, final)
            while type(reader.value) is dict and _MORE_MEMBERS.match(text, reader.at):
                self._reopened += 1
                if self._reopened > _MOST_STRAY_BRACES:
                    raise Broken(reader.at, "its braces do not pair up")
                reader.reopen()
                reader.read(text, final)
        except Cut as cut:
            self.grown = cut.grown
            return final and self._fail(scanner, reader, None, final)
        except Broken as broken:
            return self._fail(scanner, reader, broken, final)
        if not final and type(reader.value) is dict and _MAY_HAVE_MORE.match(text, reader.at):
            return False
        self.reader = None
        scanner.add(reader.candidate(self._start, reader.at))
        return True

    def _fail(self, scanner: Scanner, reader: Reader, broken: Broken | None, final: bool) -> bool:
        text, start = scanner.text, self._start
        stop = broken.at if broken else len(text)
        candidate = reader.candidate(start, stop)
        if not _was_data(text, candidate, broken is None):
            self.reader, scanner.at = None, max(start + 1, reader.at if broken else stop)
            return True
        end = _extent(text, stop, len(reader.stack) or 1) if broken else None
        if end is None and not final:
            return False
        self.reader, candidate.end = None, len(text) if end is None else end
        closer = _CLOSER_OUTSIDE_STRING if _starts_line(text, start) else _CLOSER_AFTER_DRAFT
        closers = [match.start() for match in closer.finditer(text, start, candidate.end) if match[1]]
        if closers:  # it was a draft, and the reasoning ended before it did
            scanner.at = closers[-1]
            return True
        candidate.cut = end is None and not (broken and stop == len(text))
        candidate.fault = (stop, broken.message) if broken else None
        scanner.add(candidate)
        return True

    def _read_escaped(self, scanner: Scanner, start: int, final: bool) -> bool:
        """JSON that was written as the inside of a string, with every quote escaped."""
        text = scanner.text
        end = skip(_ESCAPED_BODY, text, start)
        if not final and end + 3 > len(text):
            return False
        inner, reader = unescape(text[start:end], '"')[0], Reader(0)
        fault, cut = None, False
        try:
            reader.read(inner, True)
        except Cut:
            cut = True
        except Broken as broken:
            fault = start, broken.message
        if not (cut or fault) and any(bracket in inner[reader.at :] for bracket in "{}[]"):
            fault = start, "more follows the escaped JSON"
        candidate = reader.candidate(start, end)
        candidate.repairs = [("encoded_json", start), *((kind, start) for kind, _ in reader.repairs)]
        candidate.cut, candidate.fault = cut, fault
        scanner.add(candidate)
        return True


def _was_data(text: str, candidate: Candidate, cut: bool) -> bool:
    """Whether a bracket that led nowhere opened JSON, as opposed to `{name}` or `[0, 1)` in prose."""
    start = candidate.start
    if _DATA_START.match(text, start):
        return True
    starts_line = _starts_line(text, start)
    has_words = any(kind == "bare_word" for kind, _ in candidate.repairs)
    has_values = next(leaves(candidate.value), ...) is not ... and not has_words
    if text[start] in "{｛":
        return (has_values or (starts_line and bool(candidate.value or candidate.last_key))) or cut
    has_object = any(type(item) is dict and item for item in candidate.value)
    return has_object or (has_values and cut) or (starts_line and (has_values or cut))


def _starts_line(text: str, start: int) -> bool:
    line = text[max(0, start - 40) : start].rpartition("\n")[2].strip(BLANK)
    return not line or line.endswith((">", ":", "：", "```", "```json"))


def _extent(text: str, at: int, depth: int) -> int | None:
    """Where a broken value ends, going by its brackets alone; None if it never does."""
    for token in _BRACKET.finditer(text, at):
        if token[3] or token[4]:
            return token.start()
        depth += 1 if token[1] else -1 if token[2] else 0
        if depth == 0:
            return token.end()
    return None
