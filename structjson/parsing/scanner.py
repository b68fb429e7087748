"""One pass over a reply that tells its reasoning, prose and fences from its candidates.

Markers are looked for only outside JSON, so a string may hold anything. A stream calls `advance`
again as its text grows, and `forget` to let go of what has been read.
"""

from __future__ import annotations

import re

from structjson.parsing import markers
from structjson.parsing.candidates import BLANK, Candidate
from structjson.parsing.damage import DamageReader
from structjson.parsing.markers import LONGEST_MARKER, MARKER, Block, is_mention
from structjson.parsing.native import read_natively
from structjson.parsing.patterns import pattern

_TRIGGER = pattern("|".join((r"\{", "｛", "［", "``", "~~~", *markers.MARKER_STARTS)))
_FENCE = pattern(r"(?:``++|~~~++)(?:([A-Za-z][\w+#-]*+)(?=[\s{\[]))?")
_ROOT_STRING = pattern(rf'[{BLANK}]*+"(?:[^"\\]++|\\.?)*+(?:"\s*+(?=\Z|``|<)|(\Z))', re.S)
_MAY_GROW = pattern(
    r"(?:<[^\s>]*+(?:>[\w ]{0,12}+(?:<[^\s>]*+)?)?|\[/?[A-Z_]*+|◁[/a-z]*+|`++\w*+|~++\w*+|[aH][a-z' ]*+:?)\Z"
)
_STARTS_ANSWER = pattern(r"\s*+(?:[{\[]|```|<[|a-z])")
_ONLY_ANSWER = pattern(r"\s*+(?:(?:[{\[<]|```).*[}\]`>]|\S{0,80}+)\s*+", re.S)
_NATIVE_TRIES = 4  # each may cost a pass over the rest of the text


class Scanner:
    def __init__(self, text: str, live: bool = False) -> None:
        self.text = text
        self.live = live
        self.at = 0
        self.found: list[Candidate] = []
        self.thoughts: list[str] = []
        self.prose: list[tuple[str, bool]] = []  # each with whether a whole fence holds it
        self.repairs: list[tuple[str, int | str]] = []
        self.block: Block | None = None  # the reasoning that is still open
        self.withdrawals = 0  # how often what came before turned out to be reasoning
        self.damage = DamageReader()
        self._said: list[str] = []
        self._said_from = 0
        self._prose_from = 0
        self._previous: Candidate | None = None
        self._fence: str | None = None
        self._depth = 0
        self._native_tries = 0 if live else _NATIVE_TRIES

    @property
    def answer(self) -> str:
        """The reply without its reasoning and special tokens."""
        return ("".join(self._said) + ("" if self.block else self.text[self._said_from :])).strip()

    @property
    def reasoning(self) -> str | None:
        return "".join(self.thoughts).strip() or None

    def advance(self, final: bool) -> None:
        text = self.text
        while self.at < len(text) or self.block or self.damage.reader:
            if self.block:
                going = self._read_reasoning(self.block, final)
            elif self.damage.reader:
                going = self.damage.go_on(self, final)
            elif trigger := _TRIGGER.search(text, self.at):
                going = self._read_token(trigger.start(), final)
            else:
                self.at = len(text) if final else max(self.at, len(text) - 20)
                break
            if not going:
                break
        if final and not self.block:
            self._end_prose(len(text), len(text))

    def forget(self) -> None:
        """Drops the text that has been read, but for a little to look back at."""
        drop = (self.damage.reader.at if self.damage.reader else self.at) - LONGEST_MARKER
        if drop <= LONGEST_MARKER:
            return
        if not self.block:
            self._said.append(self.text[self._said_from : drop])
        self.text = self.text[drop:]
        self.at, self._said_from = max(0, self.at - drop), max(0, self._said_from - drop)
        self._prose_from = max(0, self._prose_from - drop)
        self.damage.shift(drop)

    def _read_token(self, start: int, final: bool) -> bool:
        text = self.text
        mark = text[start]
        if self.at == self._prose_from < start and (
            self._fence is not None or not (self.found or self.prose)
        ):
            string = _ROOT_STRING.match(text, self.at)
            if string and not final and string.end() == len(text):
                return False
            if string and string.end() > start and string[1] is None:
                self.at = string.end()
                return True
        if mark != "{":
            if not final and len(text) - start < LONGEST_MARKER and _MAY_GROW.match(text, start):
                return False
            if mark in "`~":
                return self._read_fence(start)
            if (marker := MARKER.match(text, start)) and not is_mention(text, start, marker.end()):
                return self._read_marker(marker)
            if marker or mark not in "[｛［":
                self.at = marker.end() if marker else start + 1
                return True
        return self._read_natively(start) or self.damage.begin(self, start, final)

    def _read_fence(self, start: int) -> bool:
        fence = _FENCE.match(self.text, start)
        assert fence
        closing = self._fence is not None and not fence[1]
        self._end_prose(start, fence.end(), closing)
        self._fence = None if closing else (fence[1] or "").lower()
        if not closing:
            self.repairs.append(("fence", start))
        return True

    def _read_marker(self, marker: re.Match[str]) -> bool:
        start, end = marker.span()
        self._end_prose(start, end)
        self._said.append(self.text[self._said_from : start])
        self._said_from = end
        if marker.lastgroup == "token":
            self.repairs.append(("special_token", start))
        elif marker.lastgroup == "lone":
            self._withdraw()
        else:
            self.repairs.append(("reasoning", start))
            self.block, self._depth = markers.BLOCK_BY_GROUP[marker.lastgroup or ""], 1
            if self.thoughts:
                self.thoughts.append("\n")
        return True

    def _withdraw(self) -> None:
        """A closer without its opener: everything so far was reasoning."""
        self.thoughts.append("".join(self._said))
        self._said, self.found, self.prose, self._fence = [], [], [], None
        self.repairs = [("reasoning", 0)]
        self.withdrawals += 1

    def _read_reasoning(self, block: Block, final: bool) -> bool:
        text, at, last_closer = self.text, self.at, None
        while edge := block.edge.search(text, at):
            start, at = edge.span()
            if not final and at + 8 > len(text) and text[start - 1] in "`\"'“‘ ":
                return self._think(start)
            if is_mention(text, start, at):
                continue
            if block.opens.match(text, start):
                self._depth += 1
                continue
            self._depth, last_closer = self._depth - 1, edge
            if self._depth == 0 or (not final and _STARTS_ANSWER.match(text, at)):
                return self._end_reasoning(start, at)
        if not final:
            held = block.unfinished.search(text, max(at, len(text) - LONGEST_MARKER))
            return self._think(held.start() if held else len(text))
        # An opener within the block may have been a mention after all, if nothing but an answer follows.
        if last_closer and _ONLY_ANSWER.fullmatch(text, last_closer.end()):
            return self._end_reasoning(*last_closer.span())
        if call := markers.TOOL_CALL_AT_END.search(text, self.at):
            return self._end_reasoning(*call.span())
        return self._think(len(text))

    def _think(self, end: int) -> bool:
        if end > self.at:
            self.thoughts.append(self.text[self.at : end])
            self.at = end
        return False

    def _end_reasoning(self, start: int, end: int) -> bool:
        self._think(start)
        self.block = None
        self.at = self._said_from = self._prose_from = end
        return True

    def _read_natively(self, start: int) -> bool:
        if not self._native_tries:
            return False
        self._native_tries -= 1
        if candidate := read_natively(self.text, start):
            self.add(candidate)
        return candidate is not None

    def add(self, candidate: Candidate) -> None:
        candidate.follows, candidate.fence = self._previous, self._fence
        candidate.before = self._end_prose(candidate.start, candidate.end)
        self._previous = candidate
        self.found.append(candidate)

    def _end_prose(self, start: int, end: int, fenced: bool = False) -> str:
        """Ends the prose at `start`; the next begins at `end`."""
        prose = self.text[self._prose_from : start]
        if self._previous:
            self._previous.after, self._previous = prose, None
        if prose and prose.strip(BLANK):
            self.prose.append((prose, fenced))
            self.repairs.append(("prose", self._prose_from))
        elif prose and not prose.isascii():
            self.repairs.append(("white_space", self._prose_from))
        self.at = self._prose_from = end
        return prose


def scan(text: str) -> Scanner:
    scanner = Scanner(text)
    scanner.advance(True)
    return scanner
