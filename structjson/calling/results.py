"""What calls give back. Nothing heavy is imported here: stored batches use `Outcome` too."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from structjson.errors import StructJSONError
from structjson.records import Attempt, Mode, Repair, Usage

T_co = TypeVar("T_co", covariant=True)

_NO_USAGE = Usage()


@dataclass(frozen=True, slots=True)
class Result(Generic[T_co]):
    """A value and the call that got it. `text` is the answer without its reasoning.

    `usage` covers every attempt; `model` and `mode` are those of the one that worked.
    """

    value: T_co
    text: str
    reasoning: str | None
    usage: Usage
    attempts: tuple[Attempt, ...]
    repairs: tuple[Repair, ...]
    model: str
    mode: Mode


@dataclass(frozen=True, slots=True)
class Outcome(Generic[T_co]):
    """One of many: a value or an error. `text` is the raw reply of a failure."""

    id: Any
    value: T_co | None = None
    error: StructJSONError | None = None
    repairs: tuple[Repair, ...] = ()
    usage: Usage = _NO_USAGE
    text: str = ""

    @property
    def ok(self) -> bool:
        return self.error is None

    def __reduce__(self) -> tuple[Any, ...]:
        # Workers send these by the million, and a frozen dataclass's own pickling is slow.
        return Outcome, (self.id, self.value, self.error, self.repairs, self.usage, self.text)
