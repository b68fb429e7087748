"""Carrying out one `Send`, blocking or not, within its time. A failure comes back as an answer."""

from __future__ import annotations

import asyncio
import socket
import threading
from collections.abc import AsyncGenerator, Generator, Iterator
from contextlib import aclosing, closing, contextmanager, suppress
from time import monotonic
from typing import Any

import httpx2
import openai

from structjson.calling.failures import WIRE_ERRORS, diagnose
from structjson.calling.listener import Listener, whole_reply
from structjson.calling.sse import FrameReader
from structjson.calling.steps import Exchange, Send
from structjson.parsing import Event
from structjson.providers import Reply


def send(step: Send) -> Exchange:
    start = monotonic()
    try:
        with step.span:
            # The body is read here, since the SDK's timeout starts anew with each byte.
            result = step.leg.link.create(step, raw="stream")
        if response := getattr(result, "http_response", None):
            with closing(response):
                result = b"".join(_body(response, start + step.timeout))
    except WIRE_ERRORS as error:
        return _failed(error, step, start)
    return Exchange(whole_reply(result, step), monotonic() - start, body=result)


async def asend(step: Send) -> Exchange:
    if not step.leg.link.asynchronous:
        return await asyncio.to_thread(send, step)
    start = monotonic()
    try:
        async with asyncio.timeout(step.timeout):
            with step.span:
                result = await step.leg.link.acreate(step, raw="true")
    except WIRE_ERRORS as error:
        return _failed(error, step, start)
    body = result.content if hasattr(result, "http_response") else result
    return Exchange(whole_reply(body, step), monotonic() - start)


def _failed(error: Exception, step: Send, start: float) -> Exchange:
    failure, cause = diagnose(error, step)
    return Exchange(Reply("", failure=failure), monotonic() - start, cause)


def listen(listener: Listener) -> Generator[Event, None, None]:
    """Feed the listener one streamed reply, and pass its events on."""
    step = listener.step
    deadline = monotonic() + step.timeout
    try:
        with step.span:
            stream = step.leg.link.create(step, raw=None)
        with closing(_chunks(stream, deadline)) as chunks:
            for chunk in chunks:
                yield from listener.hear(chunk)
                if listener.done:
                    break
    except WIRE_ERRORS as error:
        listener.break_off(*diagnose(error, step))


async def alisten(listener: Listener) -> AsyncGenerator[Event, None]:
    step = listener.step
    deadline = monotonic() + step.timeout
    try:
        async with asyncio.timeout(step.timeout):
            with step.span:
                stream = await step.leg.link.acreate(step, raw=None)
        async with aclosing(_achunks(stream, deadline)) as chunks:
            async for chunk in chunks:
                for event in listener.hear(chunk):
                    yield event
                if listener.done:
                    break
    except WIRE_ERRORS as error:
        listener.break_off(*diagnose(error, step))


def _chunks(stream: Any, deadline: float) -> Generator[object, None, None]:
    """Each event as a `Frame`, or the body as bytes if the host does not stream.

    The SDK would build a model for each chunk and hide `[DONE]`. But a stream that a tracing tool has
    wrapped is read through its wrapper, or the tool would miss the reply.
    """
    if type(stream) is not openai.Stream:
        with closing(stream), _cut_at(deadline, getattr(stream, "response", None)):
            yield from stream
        return
    with closing(stream.response), closing(_body(stream.response, deadline)) as body:
        if _is_whole(stream.response):
            yield b"".join(body)
        else:
            frames = FrameReader()
            for part in body:
                yield from frames.feed(part)


async def _achunks(stream: Any, deadline: float) -> AsyncGenerator[object, None]:
    if type(stream) is not openai.AsyncStream:
        try:
            async for chunk in _until(deadline, aiter(stream)):
                yield chunk
        finally:
            await (stream.aclose() if hasattr(stream, "aclose") else stream.close())
        return
    async with aclosing(stream.response), aclosing(_until(deadline, stream.response.aiter_bytes())) as body:
        if _is_whole(stream.response):
            yield b"".join([part async for part in body])
        else:
            frames = FrameReader()
            async for part in body:
                for frame in frames.feed(part):
                    yield frame


def _is_whole(response: httpx2.Response) -> bool:
    return response.headers.get("content-type", "").partition(";")[0].strip().endswith(("/json", "/html"))


def _body(response: httpx2.Response, deadline: float) -> Generator[bytes, None, None]:
    with _cut_at(deadline, response):
        for part in response.iter_bytes():
            yield part
            if monotonic() >= deadline:
                raise TimeoutError


async def _until(deadline: float, parts: Any) -> AsyncGenerator[Any, None]:
    """The timeout is set around each read: across a `yield` it would cancel the consumer's own work."""
    while (left := deadline - monotonic()) > 0:
        async with asyncio.timeout(left):
            part = await anext(parts, None)
        if part is None:
            return
        yield part
    raise TimeoutError


@contextmanager
def _cut_at(deadline: float, response: httpx2.Response | None) -> Iterator[None]:
    """Shut the socket at the deadline, which is the only way to end a read that is already waiting."""
    network = response and not response.is_closed and response.extensions.get("network_stream")
    # An HTTP/2 connection also carries other requests.
    if not (response and network and response.http_version.startswith("HTTP/1")):
        yield
        return
    cut = threading.Event()

    def shut() -> None:
        cut.set()
        with suppress(OSError):
            # The plain socket's method: that of a TLS socket would pull its state from under the reader.
            socket.socket.shutdown(network.get_extra_info("socket"), socket.SHUT_RDWR)

    timer = threading.Timer(deadline - monotonic(), shut)
    timer.daemon = True
    timer.start()
    try:
        yield
    except WIRE_ERRORS:
        if not cut.is_set():
            raise
    finally:
        timer.cancel()
    if cut.is_set():
        raise TimeoutError
