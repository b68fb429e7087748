"""One call, written once and free of I/O: it yields requests and waits, and is sent what came back.

A call's time is what its requests and waits took, so standing in line behind other prompts of a `map`
costs it nothing.
"""

from __future__ import annotations

from collections.abc import Generator, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any, Generic, TypeVar

from structjson.calling.climb import Climb
from structjson.calling.lessons import Pause
from structjson.calling.results import Result
from structjson.calling.steps import Exchange, Leg, Send, Wait
from structjson.calling.tracing import Trace, start_trace
from structjson.errors import (
    ConfigError,
    InvalidError,
    NoJSONError,
    ParseError,
    ProviderError,
    RefusalError,
    StructJSONError,
    TruncatedError,
)
from structjson.providers import Failure, Prompt, Reply, Request, explain_reply, failed_reply
from structjson.records import Attempt, Parsed, Usage
from structjson.targets import Target

T = TypeVar("T")

# A `Send` is answered with an `Exchange`, a `Wait` with None.
Steps = Generator[Send | Wait, Any, T]


def advance(steps: Steps[Result[T]], answer: Exchange | None) -> Send | Wait | Result[T]:
    try:
        return steps.send(answer)
    except StopIteration as stop:
        result: Result[T] = stop.value
        return result


class Ladder(Generic[T]):
    def __init__(
        self,
        legs: Sequence[Leg],
        timeout: float,
        target: Target[T],
        prompt: Prompt,
        context: Any,
        stream: bool,
    ) -> None:
        self.target = target
        self.context = context
        self.attempts: list[Attempt] = []
        self.patient = False
        self._legs = legs
        self._left = timeout
        self._prompt = prompt
        self._stream = stream
        self._usage = Usage()
        self._last_pause: Pause | None = None
        self._error: StructJSONError | None = None

    def first_body(self) -> dict[str, Any]:
        return deepcopy(Climb(self._legs[0], self.target, self._prompt, self._stream).request.body)

    def steps(self) -> Steps[Result[T]]:
        trace = start_trace(self.target.name or "json", self._legs[0].route.model)
        try:
            result = yield from self._ask_each_model(trace)
        except BaseException as error:
            trace.end(len(self.attempts), self._usage, error)
            raise
        trace.end(len(self.attempts), self._usage, None)
        return result

    def _ask_each_model(self, trace: Trace) -> Steps[Result[T]]:
        skipped = []
        for leg in self._legs:
            try:
                climb = Climb(leg, self.target, self._prompt, self._stream)
            except ConfigError as error:
                if self._error is None:
                    raise
                skipped.append(f"The fallback {leg.route.model} was not asked: {error}")
                continue
            if result := (yield from self._ask(leg, climb, trace)):
                return result
            if isinstance(self._error, RefusalError) or self._left <= 0:
                break
        assert self._error is not None
        self._error.attempts, self._error.usage = tuple(self.attempts), self._usage
        for note in skipped:
            self._error.add_note(note)
        raise self._error

    def _ask(self, leg: Leg, climb: Climb, trace: Trace) -> Steps[Result[T] | None]:
        while (yield from self._rest(leg, climb.wait)):
            request = climb.request
            step = Send(leg, request, self._left, trace.begin(leg, request))
            exchange = yield step
            self._left -= exchange.seconds
            reply, outcome = self._judge(exchange, request)
            if isinstance(outcome, Parsed):
                outcome = climb.overlooked(outcome) or outcome
            if isinstance(outcome, Parsed):
                self._record(leg, request, reply, None, exchange.seconds, trace)
                climb.succeeded()
                return self._result(outcome)
            shown, self._error = self._without_keys(step, replace(exchange, reply=reply), outcome)
            self._record(leg, request, shown, self._error, exchange.seconds, trace)
            # The model gets its own words back, or it might copy "[redacted]" into its answer.
            if not climb.go_on(reply, outcome, self.patient):
                break
        return None

    def _rest(self, leg: Leg, wait: float | None) -> Steps[bool]:
        """Sit out our own wait, and any that other calls were told. False if time does not allow it."""
        while True:
            pause = leg.link.lessons.pause_of(leg.route.model)
            if pause and pause is not self._last_pause:
                self._last_pause, wait = pause, max(wait or 0.0, pause.left)
            if wait is None:
                return self._left > 0
            if wait >= self._left:
                self._error = self._error or Failure("rate_limit", f"asked to wait {wait:.0f} s").error()
                return False
            self._left -= wait
            yield Wait(wait)
            wait = None

    def _judge(self, exchange: Exchange, request: Request) -> tuple[Reply, Parsed[T] | StructJSONError]:
        reply = exchange.reply
        if reply.failure and reply.failure.generation is not None:
            reply = failed_reply(reply.failure, reply.usage)
        if exchange.error:
            return reply, exchange.error
        try:
            return reply, explain_reply(reply, self.target, context=self.context, rewrite=request.rewrite)
        except (ParseError, ProviderError, RefusalError) as error:
            outcome = error.with_traceback(None)
        if exchange.unfinished and isinstance(outcome, TruncatedError | NoJSONError):
            failure = Failure("connection", "the stream ended before the reply did")
            return reply._replace(failure=failure), failure.error()
        if reply.failure:
            outcome.__cause__ = exchange.cause
        return reply, outcome

    def _without_keys(
        self, step: Send, exchange: Exchange, error: StructJSONError
    ) -> tuple[Reply, StructJSONError]:
        """A failed reply that repeats a key is judged again without it, since errors quote parts of it."""
        reply, redact = exchange.reply, step.leg.link.redact
        failure = reply.failure and replace(reply.failure, message=redact(reply.failure.message, step))
        hidden = reply._replace(text=redact(reply.text, step), failure=failure)
        if hidden == reply:
            return reply, error
        _, again = self._judge(replace(exchange, reply=hidden, error=None), step.request)
        if isinstance(again, Parsed):
            again = InvalidError("The reply has your key where it does not fit; ask again.", text=hidden.text)
        return hidden, again

    def _record(
        self, leg: Leg, request: Request, reply: Reply, error: Exception | None, seconds: float, trace: Trace
    ) -> None:
        attempt = Attempt(
            leg.route.model, request.mode, reply.text, error, reply.usage, seconds, request.notes
        )
        self.attempts.append(attempt)
        self._usage += reply.usage
        trace.attempted(attempt, len(self.attempts))
        for observer in leg.observers:
            observer(attempt)

    def _result(self, parsed: Parsed[T]) -> Result[T]:
        attempts, last = tuple(self.attempts), self.attempts[-1]
        return Result(
            parsed.value,
            parsed.text,
            parsed.reasoning,
            self._usage,
            attempts,
            parsed.repairs,
            last.model,
            last.mode,
        )
