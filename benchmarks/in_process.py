"""What the call and stream benchmarks share: a target, replies of a given size, and clients."""

import json
from typing import Any

import httpx2
import openai
from pydantic import BaseModel

MODEL = "gpt-4.1-mini"
PROMPT = "Extract the invoice from the mail."
MESSAGES = [{"role": "user", "content": PROMPT}]


class Line(BaseModel):
    description: str
    quantity: int
    price: float


class Invoice(BaseModel):
    number: str
    note: str
    lines: list[Line]


def invoice(size: int) -> Invoice:
    """An invoice of about `size` bytes."""
    lines = [
        Line(description=f"Part {n}, with fittings", quantity=n % 9 + 1, price=n % 500 + 0.25)
        for n in range(size // 68)
    ]
    return Invoice(number="A-1024", note="Due in 30 days.", lines=lines)


def completion(text: str) -> bytes:
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
    usage = {"prompt_tokens": 9, "completion_tokens": 9, "total_tokens": 18}
    return json.dumps(_envelope("chat.completion", choice) | {"usage": usage}).encode()


def frames(text: str, chunk_size: int) -> list[bytes]:
    deltas = [{"content": text[at : at + chunk_size]} for at in range(0, len(text), chunk_size)]
    choices = [
        {"index": 0, "delta": delta, "finish_reason": None} for delta in [{"role": "assistant"}, *deltas]
    ]
    choices.append({"index": 0, "delta": {}, "finish_reason": "stop"})
    events = [json.dumps(_envelope("chat.completion.chunk", choice)) for choice in choices]
    return [f"data: {event}\n\n".encode() for event in [*events, "[DONE]"]]


def _envelope(kind: str, choice: dict) -> dict:
    return {"id": "chatcmpl-1", "object": kind, "created": 1, "model": MODEL, "choices": [choice]}


def sdk(host: httpx2.MockTransport) -> openai.OpenAI:
    return openai.OpenAI(api_key="unused", http_client=httpx2.Client(transport=host))


def pydantic_ai_agent(host: httpx2.MockTransport) -> Any:
    from pydantic_ai import Agent, NativeOutput
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    client = openai.AsyncOpenAI(api_key="unused", http_client=httpx2.AsyncClient(transport=host))
    model = OpenAIChatModel(MODEL, provider=OpenAIProvider(openai_client=client))
    return Agent(model, output_type=NativeOutput(Invoice))
