"""A streamed reply in 4-character chunks through the SDK, with every partial value read."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from functools import partial
from importlib.util import find_spec

import httpx2

from benchmarks.in_process import MESSAGES, MODEL, PROMPT, Invoice, frames, invoice, pydantic_ai_agent, sdk
from benchmarks.measure import print_table, race
from structjson import Client, Partial

SIZE = 20_000
CHUNK = 4


class Body(httpx2.SyncByteStream, httpx2.AsyncByteStream):
    """One event for each read, as a network delivers them."""

    def __init__(self, events: list[bytes]) -> None:
        self._events = events

    def __iter__(self) -> Iterator[bytes]:
        return iter(self._events)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        for event in self._events:
            yield event


def ours(host: httpx2.MockTransport) -> object:
    with Client(MODEL, openai=sdk(host)).stream(Invoice, PROMPT) as stream:
        for event in stream:
            if isinstance(event, Partial):
                _ = event.value
        return stream.result().value


def sdk_stream(host: httpx2.MockTransport) -> object:
    with sdk(host).chat.completions.stream(model=MODEL, messages=MESSAGES, response_format=Invoice) as stream:
        for event in stream:
            if event.type == "content.delta":
                _ = event.parsed
        return stream.get_final_completion().choices[0].message.parsed


def with_instructor(host: httpx2.MockTransport) -> object:
    import instructor

    create = instructor.from_openai(
        sdk(host), mode=instructor.Mode.JSON_SCHEMA
    ).chat.completions.create_partial
    last = None
    for value in create(model=MODEL, messages=list(MESSAGES), response_model=Invoice):
        last = value
    return last


def with_pydantic_ai(host: httpx2.MockTransport) -> object:
    async def read() -> object:
        async with pydantic_ai_agent(host).run_stream(PROMPT) as run:
            async for _ in run.stream_output(debounce_by=None):
                pass
            return await run.get_output()

    return asyncio.run(read())


PEERS = {
    "SDK .stream()": ("openai", sdk_stream),
    "instructor": ("instructor", with_instructor),
    "pydantic-ai": ("pydantic_ai", with_pydantic_ai),
}


def checked(read: Callable[[httpx2.MockTransport], object], expected: Invoice) -> Callable[[], object]:
    events, headers = frames(expected.model_dump_json(), CHUNK), {"content-type": "text/event-stream"}
    host = httpx2.MockTransport(lambda _: httpx2.Response(200, headers=headers, stream=Body(events)))
    assert read(host).model_dump() == expected.model_dump(), read.__name__
    return partial(read, host)


def one_string(size: int) -> Invoice:
    return Invoice(number="A-1024", note="Due soon. " * (size // 10), lines=[])


def main() -> None:
    readers = {"structjson": ours} | {
        name: read for name, (module, read) in PEERS.items() if find_spec(module)
    }
    times = race({name: checked(read, invoice(SIZE)) for name, read in readers.items()})
    rows = [
        [name, f"{time * 1000:.0f}", f"{time / times['structjson']:.1f}x"] for name, time in times.items()
    ]
    print_table(["20 KB stream", "ms", "time over ours"], rows)

    rows = []
    for name, shape in {"list of objects": invoice, "one huge string": one_string}.items():
        small, middle, large = race(
            {n: checked(ours, shape(n)) for n in (SIZE // 10, SIZE, SIZE * 10)}
        ).values()
        rows.append([name, f"{middle / small:.1f}x", f"{large / middle:.1f}x"])
    print_table(["Cost of ten times the text", "2 to 20 KB", "20 to 200 KB"], rows)


if __name__ == "__main__":
    main()
