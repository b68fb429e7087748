"""The commonest layout of a reply, recognised without a scan: one value, and no rival or riddle near it.

It may follow one think block, and stand in a fence or between sentences. Whatever this declines goes to
the scanner, which gives the same result for whatever this accepts.
"""

from __future__ import annotations

import re

from structjson.parsing.candidates import BLANK, Candidate, is_template
from structjson.parsing.markers import MARKER_WORDS
from structjson.parsing.native import read_natively
from structjson.parsing.patterns import pattern
from structjson.parsing.strings import Broken, Cut
from structjson.parsing.syntax import Reader

_PROSE = r'([^{\[｛［<◁`~"]*+)'
_LEAD = pattern(
    rf"(?:\s*+<think>(?! )((?:[^<]++|<(?![/\w]))*+)</think>(?![ '’”]))?{_PROSE}(?<!return )(```(?:json)?\s++)?(?=[{{\[])"
)
_TRAIL = pattern(rf"(?!\s*+[,\]])(\s*+```(?!\w))?{_PROSE}")
_MARKER_WORD = pattern("|".join(MARKER_WORDS))


class Plain:
    """A reply of that layout. What was set aside is worked out only if it is asked for."""

    __slots__ = ("_lead", "_prose", "candidate")

    def __init__(self, candidate: Candidate, lead: re.Match[str] | None, prose: list[int]) -> None:
        self.candidate = candidate
        self._lead = lead
        self._prose = prose

    def set_aside(self, text: str) -> tuple[list[tuple[str, int | str]], str | None, str]:
        """The repairs around the value, the reasoning, and the reply without it."""
        lead = self._lead
        repairs: list[tuple[str, int | str]] = [("prose", at) for at in self._prose]
        if lead and lead[3]:
            repairs.append(("fence", lead.start(3)))
        if not lead or lead[1] is None:
            return repairs, None, text.strip()
        repairs.insert(0, ("reasoning", text.index("<")))
        return repairs, lead[1].strip() or None, text[lead.start(2) :].strip()


def read_plain(text: str, lists_fit: bool) -> Plain | None:
    lead, start, prose = None, 0, []
    if not text.startswith("{"):
        if not (lead := _LEAD.match(text)):
            return None
        start = lead.end()
        if lead[2].strip():
            prose.append(lead.start(2))
    is_list = text[start] == "["
    if is_list and (prose or not lists_fit):
        return None
    candidate = read_natively(text, start) or _read_damaged(text, start)
    if candidate is None:
        return None
    if candidate.end < len(text):
        trail = _TRAIL.fullmatch(text, candidate.end)
        if not trail or (trail[1] and not (lead and lead[3])):
            return None
        if trail[2].strip():
            prose.append(trail.start(2))
    if prose and (is_list or not _is_mere_prose(text, prose, candidate)):
        return None
    return Plain(candidate, lead, prose)


def _read_damaged(text: str, start: int) -> Candidate | None:
    reader = Reader(start)
    try:
        reader.read(text, True)
    except (Broken, Cut):
        return None
    candidate = reader.candidate(start, reader.at)
    return None if candidate.has_bare_words else candidate


def _is_mere_prose(text: str, starts: list[int], candidate: Candidate) -> bool:
    words = text[starts[0] : candidate.start] + text[candidate.end :]
    if _MARKER_WORD.search(words) or not words.strip(BLANK + "`json"):
        return False
    return bool(candidate.value) and not is_template(candidate, text)
