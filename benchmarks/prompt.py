"""Correct values on the first request, and prompt tokens, on a real small model in prompt mode.

    python -m benchmarks.prompt [--tasks tuning] [--base-url URL] [--replies FOLDER]

Without --base-url it starts llama.cpp with SmolLM2-360M. A run takes about 15 minutes on one thread.
"""

import argparse
import hashlib
import json
import logging
import tempfile
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import httpx2
import instructor
from pydantic import TypeAdapter
from pydantic_ai import Agent, PromptedOutput
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_core import to_json

import structjson
from benchmarks.measure import print_table
from benchmarks.prompt_tasks import HELD_OUT, TUNING, Task
from scripts.local_server import MODEL, serve
from structjson.testing import Failure, FakeGateway, Request

TASKS = {"held-out": HELD_OUT, "tuning": TUNING}
# Every right answer fits in half of this.
SAMPLING = {"temperature": 0, "max_tokens": 160, "cache_prompt": False}

Contender = Callable[[FakeGateway, Task], Any]


def with_structjson(gateway: FakeGateway, task: Task) -> Any:
    return gateway.client(MODEL, mode="prompt", max_attempts=1).extract(task.target, task.prompt)


def with_instructor(gateway: FakeGateway, task: Task) -> Any:
    client = instructor.from_openai(gateway.openai(), mode=instructor.Mode.MD_JSON)
    messages = [{"role": "user", "content": task.prompt}]
    return client.chat.completions.create(model=MODEL, messages=messages, response_model=task.target)


def with_pydantic_ai(gateway: FakeGateway, task: Task) -> Any:
    model = OpenAIChatModel(MODEL, provider=OpenAIProvider(openai_client=gateway.async_openai()))
    return Agent(model, output_type=PromptedOutput(task.target)).run_sync(task.prompt).output


CONTENDERS: dict[str, Contender] = {
    "structjson": with_structjson,
    "instructor MD_JSON": with_instructor,
    "pydantic-ai PromptedOutput": with_pydantic_ai,
}


class Model:
    """The real model. Its replies are deterministic, so they are kept and a run can be resumed."""

    def __init__(self, base_url: str, replies: Path) -> None:
        self.url = f"{base_url}/chat/completions"
        self.replies = replies

    def reply(self, messages: list[Any]) -> dict[str, Any]:
        body = {"model": MODEL, "messages": messages, **SAMPLING}
        kept = self.replies / hashlib.sha256(to_json(body)).hexdigest()
        if not kept.exists():
            kept.write_bytes(httpx2.post(self.url, json=body, timeout=600).raise_for_status().content)
        return json.loads(kept.read_bytes())


def verdict(task: Task, extract: Callable[[], Any]) -> str:
    """Right, wrong, or error. Letter case is not held against a value."""
    try:
        value = extract()
    except Exception:
        return "error"
    expected = TypeAdapter(task.target).validate_python(task.answer)
    return "right" if to_json(value).lower() == to_json(expected).lower() else "wrong"


def attempt(contender: Contender, task: Task, model: Model) -> tuple[str, str, int]:
    """The contender's verdict, that of our parser on the same reply, and the prompt's tokens."""
    replies = []

    def first_request(request: Request) -> Failure:
        # The messages alone are passed on, so that no response format constrains the model.
        replies.append(model.reply(request.body["messages"]))
        return Failure(200, replies[0])

    own = verdict(task, lambda: contender(FakeGateway(first_request, Failure(401)), task))
    (reply,) = replies
    ours = verdict(task, lambda: structjson.parse_response(reply, task.target))
    return own, ours, reply["usage"]["prompt_tokens"]


def row(name: str, tasks: list[Task], model: Model) -> list[object]:
    own, ours, tokens = zip(*(attempt(CONTENDERS[name], task, model) for task in tasks), strict=True)
    counts = [own.count(kind) for kind in ("right", "wrong", "error")]
    return [name, *counts, ours.count("right"), round(sum(tokens) / len(tasks))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tasks", choices=TASKS, default="held-out")
    parser.add_argument("--base-url", help="a llama.cpp server that is already running")
    parser.add_argument("--replies", type=Path, help="a folder that keeps the model's replies between runs")
    options = parser.parse_args()
    logging.disable()  # The peers log each failure.
    tasks = TASKS[options.tasks]
    server = nullcontext(options.base_url) if options.base_url else serve("llama.cpp")
    with server as base_url, tempfile.TemporaryDirectory() as scratch:
        replies = options.replies or Path(scratch)
        replies.mkdir(parents=True, exist_ok=True)
        rows = [row(name, tasks, Model(base_url, replies)) for name in CONTENDERS]
    right = f"Right, of {len(tasks)}"
    print_table(
        ["Library", right, "Valid but wrong", "Error", "Right with our parser", "Prompt tokens"], rows
    )


if __name__ == "__main__":
    main()
