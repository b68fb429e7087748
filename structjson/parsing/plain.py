"""The commonest layout of a reply, recognised without a scan: one value, and no rival or riddle near it.

It may follow one think block, and stand in a fence or between sentences. Whatever this declines goes to
the scanner, which gives the same result for whatever this accepts.
"""

from __future__ import annotations

import re

from structjson.parsing.candidates import Candidate, is_template
from structjson.parsing.markers import MARKER_WORDS
from structjson.parsing.native import read_natively
from structjson.parsing.patterns import pattern
from structjson.parsing.respelling import read_respelled
from structjson.parsing.strings import INVISIBLE, Broken, Cut
from structjson.parsing.syntax import Reader

_PROSE = rf'\s*+([^{{\[｛［<◁`~"{INVISIBLE}]*+)'
_LEAD = pattern(
    rf"(?:\s*+<think>(?! )((?:[^<]++|<(?![/\w]))*+)</think>(?![ '’”`\"]\S)(?<! </think>))?"
    rf"{_PROSE}(?<!return )(```(?:json)?\s++)?(?=[{{\[])"
)
_TRAIL = pattern(rf"(?!\s*+[,\]}}])(\s*+```(?!\w))?{_PROSE}")
_MARKER_WORD = pattern("|".join(MARKER_WORDS))


# The match of what leads up to the value, and where prose starts.
Layout = tuple[re.Match[str] | None, list[int]]


def read_plain(text: str, lists_fit: bool) -> tuple[Candidate, Layout] | None:
    lead, start, prose = None, 0, []
    if text[:1] != "{":
        if not (lead := _LEAD.match(text)):
            return None
        start = lead.end()
        if lead[2]:
            prose.append(lead.start(2))
        if text[start] == "[" and (prose or not lists_fit):
            return None
    candidate = read_natively(text, start) or read_respelled(text, start) or _read_damaged(text, start)
    if candidate is None:
        return None
    if candidate.end < len(text):
        trail = _TRAIL.fullmatch(text, candidate.end)
        if not trail or (trail[1] and not (lead and lead[3])):
            return None
        if trail[2]:
            prose.append(trail.start(2))
    if prose and not _is_mere_prose(text[prose[0] : start] + text[candidate.end :], candidate, text):
        return None
    return candidate, (lead, prose)


def set_aside(text: str, layout: Layout) -> tuple[list[tuple[str, int | str]], str | None, str]:
    """The repairs around the value, the reasoning, and the reply without it."""
    lead, prose = layout
    repairs: list[tuple[str, int | str]] = [("prose", at) for at in prose]
    if lead and lead[3]:
        repairs.append(("fence", lead.start(3)))
    if not lead or lead[1] is None:
        return repairs, None, text.strip()
    repairs.insert(0, ("reasoning", text.index("<")))
    return repairs, lead[1].strip() or None, text[lead.start(2) :].strip()


def _read_damaged(text: str, start: int) -> Candidate | None:
    reader = Reader(start)
    try:
        reader.read(text, True)
    except (Broken, Cut):
        return None
    candidate = reader.candidate(start, reader.at)
    return None if candidate.has_bare_words else candidate


def _is_mere_prose(words: str, candidate: Candidate, text: str) -> bool:
    if type(candidate.value) is list or not candidate.value or _MARKER_WORD.search(words):
        return False
    return not is_template(candidate, text)
