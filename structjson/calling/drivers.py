"""The I/O for one ladder or a run of many, blocking and async. Every decision is made elsewhere."""

from __future__ import annotations

import asyncio
import contextvars
import queue
import threading
import time
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Generator, Iterable, Mapping
from contextlib import closing, suppress
from itertools import count
from typing import Any, TypeVar

from structjson.calling.ladder import Ladder, advance
from structjson.calling.results import Outcome, Result
from structjson.calling.run import Job, Run
from structjson.calling.steps import Exchange, Send, Wait
from structjson.errors import ConfigError
from structjson.providers import Prompt

T = TypeVar("T")

Pair = tuple[Any, Prompt]
_Landing = tuple[Job[T], Send, Exchange | Exception]


def drive(ladder: Ladder[T]) -> Result[T]:
    with closing(ladder.steps()) as steps:
        answer = None
        while not isinstance(step := advance(steps, answer), Result):
            answer = step.leg.link.send(step) if isinstance(step, Send) else None
            if isinstance(step, Wait):
                time.sleep(step.seconds)
        return step


async def adrive(ladder: Ladder[T]) -> Result[T]:
    with closing(ladder.steps()) as steps:
        answer = None
        while not isinstance(step := advance(steps, answer), Result):
            answer = await step.leg.link.asend(step) if isinstance(step, Send) else None
            if isinstance(step, Wait):
                await asyncio.sleep(step.seconds)
        return step


class _Threads:
    """Threads that make requests. An executor's are joined at exit, so Ctrl-C would wait for every reply."""

    def __init__(self) -> None:
        self.landings: queue.SimpleQueue[_Landing[Any]] = queue.SimpleQueue()
        self._requests: queue.SimpleQueue[tuple[contextvars.Context, Job[Any], Send] | None] = (
            queue.SimpleQueue()
        )
        self._idle = threading.Semaphore(0)
        self._count = 0

    def start(self, job: Job[Any], step: Send) -> None:
        self._requests.put((contextvars.copy_context(), job, step))
        if not self._idle.acquire(blocking=False):
            self._count += 1
            threading.Thread(target=self._work, name="structjson", daemon=True).start()

    def _work(self) -> None:
        for context, job, step in iter(self._requests.get, None):
            answer: Exchange | Exception
            try:
                answer = context.run(step.leg.link.send, step)
            except Exception as error:
                answer = error
            self._idle.release()
            self.landings.put((job, step, answer))

    def close(self) -> None:
        for _ in range(self._count):
            self._requests.put(None)


def drive_many(run: Run[T], pairs: Iterable[Pair]) -> Generator[Outcome[T], None, None]:
    source = iter(pairs)
    with closing(run), closing(_Threads()) as threads:
        while not run.over:
            if wanted := threads.landings.empty() and run.wants_prompt():
                try:
                    run.add(next(source, None))
                except Exception as error:
                    run.stop(error)
            for request in run.requests():
                threads.start(*request)
            with suppress(queue.Empty):
                run.landed(*threads.landings.get(timeout=0 if wanted else run.patience()))
            yield from run.outcomes()


async def adrive_many(
    run: Run[T], pairs: Iterable[Pair] | AsyncIterable[Pair]
) -> AsyncGenerator[Outcome[T], None]:
    landings: asyncio.Queue[_Landing[T]] = asyncio.Queue()
    tasks: set[asyncio.Task[None]] = set()

    async def fly(job: Job[T], step: Send) -> None:
        try:
            landings.put_nowait((job, step, await step.leg.link.asend(step)))
        except Exception as error:
            landings.put_nowait((job, step, error))

    source = _each(pairs)
    try:
        while not run.over:
            if wanted := landings.empty() and run.wants_prompt():
                try:
                    run.add(await anext(source, None))
                except Exception as error:
                    run.stop(error)
            for request in run.requests():
                tasks.add(task := asyncio.create_task(fly(*request)))
                task.add_done_callback(tasks.discard)
            if landing := await _next_landing(landings, 0 if wanted else run.patience()):
                run.landed(*landing)
            for outcome in run.outcomes():
                yield outcome
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        run.close()


async def _next_landing(landings: asyncio.Queue[T], patience: float | None) -> T | None:
    with suppress(TimeoutError):
        async with asyncio.timeout(patience):
            return await landings.get()
    return None


def with_ids(items: Iterable[T] | Mapping[Any, T]) -> Iterable[tuple[Any, T]]:
    """A mapping's keys, or else positions."""
    if isinstance(items, str | bytes) or not isinstance(items, Iterable):
        raise ConfigError(f"map takes many inputs, not one {type(items).__name__}; put it in a list.")
    return items.items() if isinstance(items, Mapping) else enumerate(items)


def awith_ids(items: Iterable[T] | Mapping[Any, T] | AsyncIterable[T]) -> AsyncIterator[tuple[Any, T]]:
    if isinstance(items, AsyncIterable):
        positions = count()
        return ((next(positions), item) async for item in items)
    return _each(with_ids(items))


async def _each(items: Iterable[T] | AsyncIterable[T]) -> AsyncIterator[T]:
    if isinstance(items, AsyncIterable):
        async for item in items:
            yield item
    else:
        for item in items:
            yield item
