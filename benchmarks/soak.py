"""10,000 calls over real sockets, against a gateway that fails a third of its requests in every known way.

Exits with an error on a wrong value, a hang, a leaked connection or growing memory.
"""

import asyncio
import gc
import json
import random
import re
import sys
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import psutil
from pydantic import BaseModel

from benchmarks.measure import print_table
from structjson import AsyncClient, Client, StructJSONError
from structjson.testing import Failure, FakeGateway, Reply, Request

ROUNDS, GROUPS, GROUP_SIZE = 10, 20, 50
# The other calls of a group go through `map`.
SINGLES = 30
TIMEOUT = 3.0
MOST_GROWTH = 0.05
APIS = ["chat", "completions", "responses"]
RECORDED = Path(__file__).parents[1] / "tests" / "data" / "provider-errors.jsonl"
NO_WAIT = {"retry-after-ms": "0"}


class Order(BaseModel):
    number: int
    parts: list[int]


def order(number: int) -> Order:
    return Order(number=number, parts=[number, number + 1])


def mishaps() -> list[Callable[[str], object]]:
    """Each takes the right text and gives a step that must not end in another value."""
    lines = [json.loads(line) for line in RECORDED.read_text(encoding="utf-8").splitlines()]
    steps = [
        *(Failure(line["status"], line["body"], NO_WAIT) for line in lines),
        *(Failure(status) for status in (408, 429, 500, 503)),
        Failure(502, "<html><title>Bad Gateway</title></html>", NO_WAIT),
        Failure(200, "<html><title>Sign in</title></html>"),
        Failure(200, {"choices": None}),
        Failure(200, ""),
        Reply("", finish_reason="content_filter"),
    ]
    other = order(-1).model_dump_json()
    spoilers: list[Callable[[str], object]] = [
        lambda _: httpx2.ConnectError("reset"),
        lambda _: "",
        lambda _: "Here is what I found about the order.",
        lambda _: '{"number": "many", "parts": []}',
        lambda _: Reply(f"<think>Perhaps {other}", finish_reason="length"),
        lambda text: f"{other}\n{text}",
        lambda text: f"<think>{other}</think>```json\n{text[:-1]},}}\n```",
        lambda text: text[:-3],
        lambda text: Reply(text[:-3], finish_reason="length"),
        *(lambda text, how=how: Reply(text[:-3], breaks=how) for how in ("dropped", "unfinished", "error")),
    ]
    return [*(lambda _, step=step: step for step in steps), *spoilers * 5, lambda text: Reply(text, delay=4)]


def unreliable(seed: int) -> Callable[[Request], object]:
    chance, ways = random.Random(seed), mishaps()

    def answer(request: Request) -> object:
        text = order(int(re.search(r"Order (\d+)", request.prompt)[1])).model_dump_json()
        return chance.choice(ways)(text) if chance.random() < 1 / 3 else text

    return answer


class Tally(Counter[str]):
    def check(self, number: int, value: object, error: Exception | None, seconds: float = 0) -> None:
        self["clear error" if error else "right" if value == order(number) else "wrong"] += 1
        self["hung"] += seconds > 2 * TIMEOUT


async def one(client: Client | AsyncClient, number: int, tally: Tally) -> None:
    prompt, start = f"Order {number}", time.monotonic()
    call = (
        (lambda: client.stream(Order, prompt).result()) if number % 2 else (lambda: client.run(Order, prompt))
    )
    try:
        result = await (call() if isinstance(client, AsyncClient) else asyncio.to_thread(call))
    except StructJSONError as error:
        tally.check(number, None, error, time.monotonic() - start)
    else:
        tally.check(number, result.value, None, time.monotonic() - start)


async def many(client: Client | AsyncClient, numbers: range, tally: Tally) -> None:
    left = {number: f"Order {number}" for number in numbers}

    def settle(outcome) -> None:
        del left[outcome.id]
        tally.check(outcome.id, outcome.value, outcome.error)

    while left:
        try:
            outcomes = client.map(Order, dict(left))
            if isinstance(client, AsyncClient):
                async for outcome in outcomes:
                    settle(outcome)
            else:
                await asyncio.to_thread(list, map(settle, outcomes))
        except StructJSONError:
            tally["maps stopped early and resumed"] += 1


async def group(clients: list[Client | AsyncClient], first: int, tally: Tally) -> None:
    client = clients[first // GROUP_SIZE % len(clients)]
    for number in range(first, first + SINGLES):
        await one(client, number, tally)
    await many(client, range(first + SINGLES, first + GROUP_SIZE), tally)


async def soak(gateway: FakeGateway, url: str, tally: Tally) -> list[int]:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(GROUPS))
    options = {"base_url": url, "fallback": "second", "timeout": TIMEOUT}
    clients = [kind("first", api=api, **options) for kind in (Client, AsyncClient) for api in APIS]
    blocks = []
    for start in range(0, ROUNDS * GROUPS * GROUP_SIZE, GROUPS * GROUP_SIZE):
        groups = (group(clients, start + n * GROUP_SIZE, tally) for n in range(GROUPS))
        await asyncio.wait_for(asyncio.gather(*groups), 300)
        tally["requests"] += len(gateway.requests)
        gateway.requests.clear()
        gc.collect()
        blocks.append(sys.getallocatedblocks())
    await asyncio.sleep(TIMEOUT)  # The gateway is still playing replies that were given up on.
    tally["replies left open"] = gateway.open_streams
    for client in clients:
        await client.close() if isinstance(client, AsyncClient) else client.close()
    return blocks


def main() -> None:
    gateway, tally = FakeGateway(unreliable(seed=0), chunk_size=16), Tally(right=0, wrong=0)
    with gateway.serve() as url:
        blocks = asyncio.run(soak(gateway, url, tally))
        time.sleep(1)
        tally["connections left open"] = len(psutil.Process().net_connections()) - 1  # The listener.
    growth = blocks[-1] / blocks[1] - 1
    print_table(["Soak", "Count"], [*tally.items(), ["memory growth after call 2,000", f"{growth:.1%}"]])
    faults = [name for name in ("wrong", "hung", "replies left open", "connections left open") if tally[name]]
    if faults or growth > MOST_GROWTH:
        sys.exit(f"The soak failed: {', '.join(faults) or 'memory grew'}.")


if __name__ == "__main__":
    main()
