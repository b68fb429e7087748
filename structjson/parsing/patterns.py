"""Regular expressions that are compiled on first use. Most programs need few, and start sooner for it."""

from __future__ import annotations

import re
from typing import Any, cast


class _Deferred:
    def __init__(self, source: str, flags: int) -> None:
        self._arguments = source, flags

    def __getattr__(self, name: str) -> Any:
        value = getattr(re.compile(*self._arguments), name)
        setattr(self, name, value)  # later uses find it without coming here
        return value


def pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    return cast(re.Pattern[str], _Deferred(source, flags))


def skip(run: re.Pattern[str], text: str, at: int) -> int:
    """The end of what `run` matches at `at`."""
    match = run.match(text, at)
    return match.end() if match else at
