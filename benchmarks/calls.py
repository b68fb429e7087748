"""One call on an in-process transport, against the SDK's `.parse()` and whichever peers are installed."""

import gc
from collections.abc import Callable
from importlib.util import find_spec
from statistics import geometric_mean

import httpx2

from benchmarks.in_process import (
    MESSAGES,
    MODEL,
    PROMPT,
    Invoice,
    completion,
    invoice,
    pydantic_ai_agent,
    sdk,
)
from benchmarks.measure import print_table, race
from structjson import Client

SIZES = {"0.5 KB": 500, "7 KB": 7_000, "250 KB": 250_000}
JSON = {"content-type": "application/json"}
Call = Callable[[], object]


def ours(host: httpx2.MockTransport) -> Call:
    client = Client(MODEL, openai=sdk(host))
    return lambda: client.extract(Invoice, PROMPT)


def sdk_parse(host: httpx2.MockTransport) -> Call:
    parse = sdk(host).chat.completions.parse
    return lambda: parse(model=MODEL, messages=MESSAGES, response_format=Invoice).choices[0].message.parsed


def by_hand(host: httpx2.MockTransport) -> Call:
    """No peer but a floor: `create` with no schema, then Pydantic alone."""
    create = sdk(host).chat.completions.create
    return lambda: Invoice.model_validate_json(
        create(model=MODEL, messages=MESSAGES).choices[0].message.content
    )


def with_instructor(host: httpx2.MockTransport) -> Call:
    import instructor

    client = instructor.from_openai(sdk(host), mode=instructor.Mode.JSON_SCHEMA)
    return lambda: client.chat.completions.create(
        model=MODEL, messages=list(MESSAGES), response_model=Invoice
    )


def with_langchain(host: httpx2.MockTransport) -> Call:
    from langchain_openai import ChatOpenAI

    model = ChatOpenAI(model=MODEL, api_key="unused", http_client=httpx2.Client(transport=host))
    chain = model.with_structured_output(Invoice)
    return lambda: chain.invoke(PROMPT)


def with_pydantic_ai(host: httpx2.MockTransport) -> Call:
    agent = pydantic_ai_agent(host)
    return lambda: agent.run_sync(PROMPT).output


CONTENDERS = {
    "structjson": ("structjson", ours),
    "SDK .parse()": ("openai", sdk_parse),
    "instructor": ("instructor", with_instructor),
    "LangChain": ("langchain_openai", with_langchain),
    "pydantic-ai": ("pydantic_ai", with_pydantic_ai),
    "create + Pydantic": ("openai", by_hand),
}


def measure(size: int) -> dict[str, float]:
    expected = invoice(size)
    body = completion(expected.model_dump_json())
    host = httpx2.MockTransport(lambda _: httpx2.Response(200, headers=JSON, content=body))
    calls = {name: build(host) for name, (module, build) in CONTENDERS.items() if find_spec(module)}
    for name, call in calls.items():
        assert call().model_dump() == expected.model_dump(), name
    gc.freeze()  # Or whoever meets a full collection pays for walking all the peers' modules.
    return race(calls, seconds=4)


def main() -> None:
    times = {label: measure(size) for label, size in SIZES.items()}
    rows = [["structjson, ms", *(f"{each['structjson'] * 1000:.2f}" for each in times.values()), ""]]
    for name in list(times["7 KB"])[1:]:
        ratios = [each[name] / each["structjson"] for each in times.values()]
        rows.append([name, *(f"{ratio:.2f}x" for ratio in [*ratios, geometric_mean(ratios)])])
    print("One call: each peer's time over ours.\n")
    print_table(["", *SIZES, "geometric mean"], rows)


if __name__ == "__main__":
    main()
