"""What the ladder and its drivers say to each other. The ladder yields steps and is sent answers."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from structjson.errors import StructJSONError
from structjson.providers import Reply, Request, Route
from structjson.records import Attempt

if TYPE_CHECKING:
    from structjson.calling.link import Link


@dataclass(frozen=True, slots=True)
class Leg:
    """One model that a call may ask, and the way there."""

    link: Link
    route: Route
    max_attempts: int
    headers: dict[str, str] = field(repr=False)
    observers: tuple[Callable[[Attempt], object], ...]


@dataclass(slots=True)
class Send:
    """Make this request, inside `span`, and spend at most `timeout` seconds on it."""

    leg: Leg
    request: Request
    timeout: float
    span: AbstractContextManager[Any]


@dataclass(slots=True)
class Wait:
    seconds: float


@dataclass(slots=True)
class Exchange:
    """What came of a `Send`. `cause` is the SDK's error; `error` is ours, if we had to break off."""

    reply: Reply
    seconds: float
    cause: Exception | None = None
    error: StructJSONError | None = None
    unfinished: bool = False
    body: object = field(default=None, repr=False)
