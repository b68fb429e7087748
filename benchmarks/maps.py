"""`client.map` with no settings against a gateway that has room for only so many requests."""

import asyncio
import math
import time

from benchmarks.in_process import Invoice, invoice
from benchmarks.measure import print_table
from structjson import Outcome
from structjson.testing import FakeGateway

PROMPTS = ["Extract the invoice."] * 200
# Requests that the gateway has room for, and seconds for each reply.
HOSTS = [(5, 0.1), (20, 0.2), (100, 0.5)]


def blocking(gateway: FakeGateway) -> list[Outcome[Invoice]]:
    return list(gateway.client().map(Invoice, PROMPTS))


def asynchronous(gateway: FakeGateway) -> list[Outcome[Invoice]]:
    async def collect() -> list[Outcome[Invoice]]:
        return [outcome async for outcome in gateway.async_client().map(Invoice, PROMPTS)]

    return asyncio.run(collect())


def main() -> None:
    expected, rows = invoice(200), []
    FakeGateway(expected).client().extract(Invoice, "Load the SDK before the clock starts.")
    for room, latency in HOSTS:
        for run in (blocking, asynchronous):
            gateway = FakeGateway(expected, room=room, latency=latency)
            start = time.perf_counter()
            lost = len(PROMPTS) - sum(outcome.value == expected for outcome in run(gateway))
            ratio = (time.perf_counter() - start) / (math.ceil(len(PROMPTS) / room) * latency)
            requests = len(gateway.requests) / len(PROMPTS)
            rows.append([room, f"{latency} s", run.__name__, lost, f"{requests:.2f}", f"{ratio:.2f}x"])
    print_table(
        ["Room", "Reply", "Client", "Lost of 200", "Requests per prompt", "Time over the least"], rows
    )


if __name__ == "__main__":
    main()
