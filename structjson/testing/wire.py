"""Replies and failures as timed bytes, and the transport that plays them to sync and async clients."""

from __future__ import annotations

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import httpx2

from structjson.testing.endpoints import ENDPOINTS, Turn
from structjson.testing.script import Failure, error_body

JSON = {"content-type": "application/json"}
OVERLOADED = {"error": {"message": "The server is overloaded.", "type": "server_error", "code": 503}}
DROPPED = "peer closed connection without sending complete message body"

# Bytes to send, seconds to wait, or an error to raise.
Action = bytes | float | Exception


@dataclass
class Playback:
    """What the gateway does about one request: `before` its headers go out, and in its `body`."""

    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    body: list[Action] = field(default_factory=list)
    before: list[Action] = field(default_factory=list)
    on_close: Callable[[], object] = lambda: None


def play_failure(failure: Failure) -> Playback:
    body, headers = failure.body, httpx2.Headers(failure.headers)
    if body is None:
        body = error_body(httpx2.codes.get_reason_phrase(failure.status))
        if failure.headers is None:
            headers["retry-after-ms"] = "0"
    headers.setdefault("content-type", "text/html" if isinstance(body, str) else "application/json")
    return Playback(failure.status, headers, [body if isinstance(body, bytes) else _text(body).encode()])


def play_turn(turn: Turn) -> Playback:
    endpoint, reply = ENDPOINTS[turn.request.api], turn.reply
    if turn.request.stream:
        endings: dict[str | None, list[Any]] = {None: endpoint.closing(turn), "error": [OVERLOADED]}
        events = [*endpoint.events(turn), *endings.get(reply.breaks, [])]
        body: list[Action] = [action for event in events for action in (_frame(event), reply.chunk_delay)]
        playback = Playback(200, {"content-type": "text/event-stream"}, body[:-1])
    else:
        whole = _text(OVERLOADED if reply.breaks == "error" else endpoint.body(turn)).encode()
        playback = Playback(200, JSON, [whole[:-1] if reply.breaks in ("dropped", "unfinished") else whole])
    if reply.breaks == "dropped":
        playback.body.append(httpx2.RemoteProtocolError(DROPPED))
    playback.before.append(reply.delay)
    return playback


def _text(body: Any) -> str:
    return body if isinstance(body, str) else json.dumps(body)


def _frame(event: Any) -> bytes:
    name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
    return f"{name}data: {_text(event)}\n\n".encode()


class _Body(httpx2.SyncByteStream, httpx2.AsyncByteStream):
    def __init__(self, actions: list[Action], request: httpx2.Request, on_close: Callable[[], object]):
        self._actions = actions
        self._timeout: float | None = request.extensions.get("timeout", {}).get("read")
        self._on_close = on_close

    def _steps(self) -> Iterator[bytes | float]:
        for action in self._actions:
            if isinstance(action, Exception):
                raise action.with_traceback(None)  # A script raises the same one again and again.
            if not isinstance(action, bytes) and self._timeout is not None and action > self._timeout:
                yield self._timeout
                raise httpx2.ReadTimeout("timed out")
            if action:
                yield action

    def __iter__(self) -> Iterator[bytes]:
        for step in self._steps():
            if isinstance(step, bytes):
                yield step
            else:
                time.sleep(step)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        for step in self._steps():
            if isinstance(step, bytes):
                yield step
            else:
                await asyncio.sleep(step)

    def close(self) -> None:
        self._on_close()

    async def aclose(self) -> None:
        self._on_close()


class Transport(httpx2.BaseTransport, httpx2.AsyncBaseTransport):
    """Plays what `receive` decides, for both `httpx2.Client` and `httpx2.AsyncClient`."""

    def __init__(self, receive: Callable[[httpx2.Request], Playback]) -> None:
        self._receive = receive

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        request.read()
        with _responding(self._receive(request), request) as (wait, response):
            for _ in wait:
                pass
        return response

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        await request.aread()
        with _responding(self._receive(request), request) as (wait, response):
            async for _ in wait:
                pass
        return response


@contextmanager
def _responding(playback: Playback, request: httpx2.Request) -> Iterator[tuple[_Body, httpx2.Response]]:
    """The wait for the headers, and the response. A wait that fails or is cancelled ends the request."""
    wait, body = (_Body(actions, request, playback.on_close) for actions in (playback.before, playback.body))
    try:
        yield wait, httpx2.Response(playback.status, headers=playback.headers, stream=body)
    except BaseException:
        body.close()
        raise
