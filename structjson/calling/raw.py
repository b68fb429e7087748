"""A client's way to its host without the ladder, for tools that measure what a host does."""

from __future__ import annotations

from contextlib import nullcontext
from typing import Any

from structjson.calling.client import Client
from structjson.calling.steps import Send
from structjson.parsing import Rewrite
from structjson.providers import Host, Reply, Request


def send_body(client: Client, body: dict[str, Any]) -> tuple[Reply, bytes]:
    """One request, exactly as given. Gives the reply, and the response's body unless it is a failure."""
    plan = client._plan
    request = Request(body, "prompt", Rewrite(), (), frozenset())
    answer = plan.link.send(Send(plan.legs[0], request, plan.timeout, nullcontext()))
    return answer.reply, answer.body if isinstance(answer.body, bytes) and not answer.reply.failure else b""


def location(client: Client) -> tuple[Host, str]:
    """The client's host, and its base URL without any password or query."""
    return client._plan.link.host, str(client._plan.link.url)
