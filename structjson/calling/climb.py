"""One model's part of a call: the failure picks the next request, and success teaches later calls."""

from __future__ import annotations

import random
from collections.abc import Hashable
from itertools import product
from typing import Any

from structjson.calling.steps import Leg
from structjson.errors import InvalidError, LimitError, NoJSONError, ParseError, StructJSONError
from structjson.parsing import parse, split_reasoning
from structjson.providers import Failure, Prompt, Reply, Request, lasting
from structjson.records import Mode, Parsed, Problem
from structjson.targets import Target, loose_key

MAX_WAITS = 4
# For a busy host that is known to work: enough to sit out a limit per minute that names no time.
MAX_PATIENT_WAITS = 12
FIRST_BACKOFF = 0.5
MAX_BACKOFF = 15.0
MAX_RETRY_AFTER = 120.0

_BUSY = frozenset({"rate_limit", "overloaded"})
_MODE_REFUSED = frozenset({"mode_unsupported", "needs_json_word"})
_UNEXPLAINED = frozenset({"bad_request", "no_choices"})
# The schema may be at fault, so these teach nothing about other targets.
_SCHEMA_REFUSED = _UNEXPLAINED | {"schema_rejected"}
_SENDS_SCHEMA = ("json_schema", "tool")


class Climb:
    """`request` is the one to send next, after `wait` seconds if that is not None."""

    def __init__(self, leg: Leg, target: Target[Any], prompt: Prompt, stream: bool) -> None:
        self._leg = leg
        self._target = target
        self._prompt = prompt
        self._stream = stream
        self._lessons = leg.link.lessons
        self._model = (leg.route.model, leg.route.options.api)
        *better, last = leg.route.modes(target, stream=stream)
        self._modes = [*filter(self._usable, better), last]
        self._tweaks = self._known_tweaks = self._lessons.tweaks.recall(self._model) or frozenset()
        self._feedback: list[ParseError] = []
        self._left_behind: list[Hashable] = []
        self._suspects: list[Hashable] = []
        self._guessed = False
        self._room: int | None = None
        self._paid = self._waits = 0
        self.wait: float | None = None
        self.request = self._build()

    def _key(self, mode: Mode, *, per_schema: bool = False, plain: bool = False) -> Hashable:
        thinking = self._leg.route.support.thinking and not plain
        return self._model, mode, thinking, self._target if per_schema and mode in _SENDS_SCHEMA else None

    def _usable(self, mode: Mode) -> bool:
        """Thinking only takes modes away: what fails without it fails with it, but not the reverse."""
        unusable = self._lessons.unusable
        cases = product((False, True), repeat=2) if unusable else ()
        return not any(unusable.recall(self._key(mode, per_schema=a, plain=b)) for a, b in cases)

    def _build(self) -> Request:
        return self._leg.route.request(
            self._target,
            self._prompt,
            self._modes[0],
            stream=self._stream,
            feedback=self._feedback,
            room=self._room,
            tweaks=self._tweaks,
        )

    def overlooked(self, parsed: Parsed[Any]) -> InvalidError | None:
        """A host that drops the schema leaves the model to guess keys, and defaults would hide the loss."""
        if self.request.mode != "json_schema" or not self._leg.route.support.shows_schema:
            return None
        if not any(repair.kind == "dropped_key" for repair in parsed.repairs):
            return None
        unknown, missing = self._stray_keys(parsed.text)
        if not (unknown and missing):
            return None
        problem = Problem("$", f"it has other keys in place of {', '.join(missing):.200}")
        message = f"The host did not enforce the schema ({problem}); use another mode."
        return InvalidError(message, text=parsed.text, problems=(problem,))

    def _stray_keys(self, text: str) -> tuple[list[str], list[str]]:
        """The answer's keys that the schema lacks, and the schema's that the answer lacks."""
        value, names = parse(text, default=None), self._target.schema.get("properties")
        if not (names and isinstance(value, dict)):
            return [], []
        given, expected = set(map(loose_key, value)), set(map(loose_key, names))
        unknown = [key for key in value if loose_key(key) not in expected]
        return unknown, [name for name in names if loose_key(name) not in given]

    def succeeded(self) -> None:
        """Only now is it known that the way round a failure was the right one."""
        lessons, mode = self._lessons, self.request.mode
        for key in (*self._left_behind, *filter(lessons.failed_twice, self._suspects)):
            lessons.unusable.keep(key, True)
        if self._tweaks != self._known_tweaks and (not self._guessed or lessons.failed_twice(self._model)):
            lessons.tweaks.keep(self._model, lasting(self._tweaks))
        if lessons.failed_once and not (self._feedback or self._guessed):
            for key in (self._model, self._key(mode), self._key(mode, per_schema=True)):
                lessons.failed_once.forget(key)

    def go_on(self, reply: Reply, error: StructJSONError, patient: bool) -> bool:
        """Take the step that this failure calls for. False if there is none for this model."""
        self.wait = None
        if reply.failure:
            again = self._after_failure(reply.failure, patient)
        else:
            again = isinstance(error, ParseError) and self._after_bad_reply(reply, error)
        if again:
            self.request = self._build()
        return again

    def _after_failure(self, failure: Failure, patient: bool) -> bool:
        reason = failure.reason
        if tweaks := self._leg.route.adjust(self.request, failure):
            self._tweaks = tweaks
            return True
        if reason in _MODE_REFUSED | _SCHEMA_REFUSED and len(self._modes) > 1:
            key = self._key(self._modes.pop(0), per_schema=reason in _SCHEMA_REFUSED)
            (self._suspects if reason in _UNEXPLAINED else self._left_behind).append(key)
            return True
        if reason == "bad_request" and (tweaks := self._leg.route.last_resort(self.request)):
            # If this helps, the modes were not at fault.
            self._tweaks, self._guessed, self._suspects = tweaks, True, []
            return True
        return failure.transient and self._plan_wait(failure, patient)

    def _plan_wait(self, failure: Failure, patient: bool) -> bool:
        backoff = min(MAX_BACKOFF, FIRST_BACKOFF * 2**self._waits) * random.uniform(0.5, 1)
        self.wait = backoff if failure.retry_after is None else failure.retry_after
        self._waits += 1
        if self.wait > MAX_RETRY_AFTER:
            return False
        busy = failure.reason in _BUSY
        if self._waits > (MAX_PATIENT_WAITS if busy and patient else MAX_WAITS):
            return False
        # Any other error may be this prompt's own, and must not hold up the rest.
        if busy or failure.retry_after:
            self._lessons.pause(self._leg.route.model, self.wait)
        return True

    def _after_bad_reply(self, reply: Reply, error: ParseError) -> bool:
        self._paid += 1
        if isinstance(error, LimitError) or self._paid >= self._leg.max_attempts:
            return False
        if reply.cut_off:
            if self._room is not None or _is_looping(reply.text or reply.reasoning or ""):
                return False
            self._room = self._leg.route.more_room(reply)
            return self._room is not None
        self._feedback.append(error)
        if len(self._modes) > 1 and self._ignores_mode(error):
            self._after_ignored_mode()
        return True

    def _ignores_mode(self, error: ParseError) -> bool:
        """Prose under any mode, or an object with other keys in place of those that a schema forces."""
        if isinstance(error, NoJSONError):
            return bool(split_reasoning(error.text)[1].strip())
        if self.request.mode != "json_schema" or not isinstance(error, InvalidError):
            return False
        return all(self._stray_keys(error.text))

    def _after_ignored_mode(self) -> None:
        key = self._key(self.request.mode)
        if twice := self._lessons.failed_twice(key):
            self._left_behind.append(key)
        # Under json_schema the prompt may lack the schema, and then asking again cannot help.
        if twice or self.request.mode == "json_schema" or self._paid + 1 == self._leg.max_attempts:
            del self._modes[0]


def _is_looping(text: str) -> bool:
    """Whether the text ends in one piece said three times or more, which more room would only prolong."""
    tail = text[-min(3000, len(text) // 2) :]
    period = tail.find(tail[: len(tail) * 2 // 3], 1)
    return len(tail) >= 32 and period > 0 and tail[period:] == tail[:-period]
