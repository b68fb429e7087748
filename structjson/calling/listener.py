"""From what came over the wire to a reply, and from a stream's chunks to events. No I/O."""

from __future__ import annotations

from functools import partial
from time import monotonic
from typing import Any

from structjson.calling.sse import Frame
from structjson.calling.steps import Exchange, Send
from structjson.errors import LimitError
from structjson.parsing import Event, Restart, StreamParser, Thinking
from structjson.providers import ChunkReader, Failure, Reply, classify, decoded, read_response
from structjson.targets import Target


def whole_reply(body: object, step: Send) -> Reply:
    in_reasoning, tool = step.leg.route.support.answer_in_reasoning, step.request.tool
    reply = read_response(body, answer_in_reasoning=in_reasoning, tool=tool)
    if reply.failure and isinstance(body, bytes):
        # Read again, since a message that was shortened first might keep half of a key.
        return read_response(_without_keys(body, step), answer_in_reasoning=in_reasoning, tool=tool)
    return reply


def _without_keys(data: bytes, step: Send) -> bytes:
    """Bytes that are not UTF-8 stay as they are: replacing them would make a broken reply look good."""
    return step.leg.link.redact(data.decode(errors="surrogateescape"), step).encode(errors="surrogateescape")


class Listener:
    """Hears one streamed reply. Its events are a preview: the ladder judges the whole reply."""

    def __init__(self, step: Send, target: Target[Any], context: Any) -> None:
        self.done = False
        self.step = step
        self._start = monotonic()
        self._new_parser = partial(StreamParser, target, context=context, rewrite=step.request.rewrite)
        self._parser = self._new_parser()
        self._reader = ChunkReader(
            answer_in_reasoning=step.leg.route.support.answer_in_reasoning, tool=step.request.tool
        )
        self._whole: Reply | None = None
        self._broken: tuple[Failure, Exception | None] | None = None
        self._limit: LimitError | None = None

    def hear(self, chunk: Any) -> list[Event]:
        """Takes an event, an SDK chunk, or the bytes of a reply that was not streamed."""
        if isinstance(chunk, bytes):
            self._whole = whole_reply(chunk, self.step)
            return [Thinking(self._whole.reasoning)] if self._whole.reasoning else []
        frame = chunk if isinstance(chunk, Frame) else Frame(chunk.model_dump_json(warnings=False).encode())
        reasoning, text = self._read(frame)
        events = self._feed(text) if text else []
        return [Thinking(reasoning), *events] if reasoning else events

    def _read(self, frame: Frame) -> tuple[str, str]:
        chunk, deltas = decoded(frame.data), ("", "")
        if isinstance(chunk, dict):
            deltas = self._reader.feed(chunk)
        if frame.is_error or self._reader.failure:
            self._hear_error(decoded(_without_keys(frame.data, self.step)))
        elif not isinstance(chunk, dict):
            self._hear_other(frame.data.strip())
        return deltas

    def _hear_other(self, data: bytes) -> None:
        if data == b"[DONE]":
            self.done = True
            if not self._reader.ended:  # Some hosts name no finish reason.
                self._reader.feed({"choices": [{"finish_reason": "stop"}]})
        elif data:
            # Skipping it could leave a hole in a string or a list, and the rest would still be valid.
            self.break_off(Failure("bad_response", "the stream held an event that is not JSON in UTF-8"))

    def _hear_error(self, chunk: Any) -> None:
        again = ChunkReader()
        if isinstance(chunk, dict):
            again.feed(chunk)
        self._reader.failure = again.failure or classify(None, chunk)
        self.done = True

    def _feed(self, text: str) -> list[Event]:
        try:
            return self._parser.feed(text)
        except LimitError as error:
            self._limit, self.done = error, True
            return []

    def break_off(self, failure: Failure, cause: Exception | None = None) -> None:
        self.done = True
        if not self._reader.ended:  # After the finish reason only the token counts are lost.
            self._broken = failure, cause

    def finish(self) -> tuple[list[Event], Exchange]:
        """The last events, and the answer for the ladder."""
        reply, cause, events = self._whole or self._reader.reply(), None, []
        if self._broken:
            reply, cause = reply._replace(failure=self._broken[0]), self._broken[1]
        elif not (reply.failure or self._limit):
            events = self._catch_up(reply.text)
        unfinished = not (self._whole or self._reader.ended or reply.failure)
        return events, Exchange(reply, monotonic() - self._start, cause, self._limit, unfinished)

    def _catch_up(self, answer: str) -> list[Event]:
        """The answer is not always what was streamed as text: a tool call may follow prose."""
        events: list[Event] = []
        if answer != (shown := self._parser.text):
            self._parser = self._new_parser()
            events = [Restart("replaced")] if shown else []
            events += self._feed(answer)
        return events if self._limit else events + self._parser.flush()
