"""One SDK client and how it is called. Importing this module imports openai."""

from __future__ import annotations

import asyncio
import warnings
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from functools import partial
from operator import attrgetter
from typing import Any

import httpx2
import openai

from structjson.calling import wire
from structjson.calling.keys import Address, ambient_headers, redact
from structjson.calling.lessons import Lessons
from structjson.calling.steps import Send
from structjson.errors import ConfigError
from structjson.providers import Host, Matrix

# Each endpoint's resource, and the fields passed by name because tracing tools look for them there.
# The rest of a body, much of it unknown to the SDK, goes in `extra_body`.
_ENDPOINTS = {
    "chat": (attrgetter("chat.completions"), ("model", "messages", "stream")),
    "completions": (attrgetter("completions"), ("model", "prompt", "stream")),
    "responses": (attrgetter("responses"), ("model", "input", "stream")),
}
# Marks a request as ours. Its value is `omit`, so it is never sent.
_OURS = "X-Structjson"
# The SDK's notes about this machine. No host needs them, and each header slows every call.
_PLATFORM = ("Lang", "Package-Version", "OS", "Arch", "Runtime", "Runtime-Version", "Async")
_TELEMETRY = [f"X-Stainless-{name}" for name in (*_PLATFORM, "Retry-Count", "Read-Timeout")]


class Link:
    """A client and its copies share one link: the connections, and what was learned through them."""

    # Reached through a link, so that nothing above needs openai until a client is made.
    send = staticmethod(wire.send)
    asend = staticmethod(wire.asend)
    listen = staticmethod(wire.listen)
    alisten = staticmethod(wire.alisten)

    def __init__(self, sdk: Any, host: Host, asynchronous: bool, address: Address | None = None) -> None:
        self.sdk = _sending_once(sdk)
        self.host = host
        self.asynchronous = asynchronous
        self.lessons = Lessons()
        self.url = httpx2.URL(str(sdk.base_url)).copy_with(userinfo=b"", query=None)
        self._address = address
        self._closed = False
        self._by_loop: dict[asyncio.AbstractEventLoop, tuple[Any, AsyncGenerator[Any, None]]] = {}
        left_out = [_OURS, *_TELEMETRY, *(["Authorization"] if address and not address.key else [])]
        self._headers: dict[str, object] = dict.fromkeys(left_out, openai.omit)

    @classmethod
    def to(cls, address: Address, *, asynchronous: bool) -> Link:
        return cls(_new_sdk(address, asynchronous), address.host, asynchronous, address)

    @classmethod
    def through(cls, sdk: Any, matrix: Matrix, provider: str | None, *, asynchronous: bool) -> Link:
        kind = openai.AsyncOpenAI if asynchronous else openai.OpenAI
        if not isinstance(_behind_proxy(sdk), kind):
            raise ConfigError(f"Here openai= takes an {kind.__name__} object, not {type(sdk).__name__}.")
        return cls(sdk, matrix.host(provider, str(sdk.base_url)), asynchronous)

    @contextmanager
    def diverted(self, sdk: Any) -> Iterator[None]:
        """Send through another SDK client for a while. What is learned or closed meanwhile is forgotten."""
        before = self.sdk, self._address, self.lessons, self._closed, self._by_loop
        self.sdk, self._address, self.lessons, self._by_loop = _sending_once(sdk), None, Lessons(), {}
        try:
            yield
        finally:
            self.sdk, self._address, self.lessons, self._closed, self._by_loop = before

    def close(self) -> None:
        self._closed = True
        if self._address:
            self.sdk.close()

    async def aclose(self) -> None:
        self._closed = True
        if found := self._by_loop.get(asyncio.get_running_loop()):
            await found[1].aclose()

    async def acreate(self, send: Send, raw: str | None) -> Any:
        """Connections die with their event loop, and a client may outlive many: each gets its own."""
        if self._address is None or self._closed:
            return await self.create(send, raw)
        loop = asyncio.get_running_loop()
        if loop not in self._by_loop:
            life = self._sdk_for(loop, self._address)
            self._by_loop[loop] = await anext(life), life
        return await self.create(send, raw, self._by_loop[loop][0])

    async def _sdk_for(self, loop: asyncio.AbstractEventLoop, address: Address) -> AsyncGenerator[Any, None]:
        """A generator, because asyncio closes those before it closes their loop."""
        async with _sending_once(_new_sdk(address, asynchronous=True)) as sdk:
            try:
                yield sdk
            finally:
                self._by_loop.pop(loop, None)

    def create(self, send: Send, raw: str | None, sdk: Any = None) -> Any:
        """Call the SDK's `create`. `raw` asks for the HTTP response, as `with_raw_response` does."""
        if self._closed:
            raise ConfigError("This client is closed; make a new one.")
        api = send.leg.route.options.api
        if api == "completions":
            warnings.filterwarnings("ignore", category=DeprecationWarning, module=__name__)
        resource, names = _ENDPOINTS[api]
        body = dict(send.request.body)
        named = {name: body.pop(name) for name in names if name in body}
        headers = {**self._headers, **send.leg.headers}
        if raw:
            headers["X-Stainless-Raw-Response"] = raw
        # Looked up each time: a tool may wrap `create` after the client was made.
        create = resource(sdk or self.sdk).create
        return create(**named, extra_body=body, extra_headers=headers, timeout=self._timeout(send.timeout))

    def _timeout(self, left: float) -> httpx2.Timeout:
        """The time that the call has left, or less where the user's SDK object sets a limit."""
        own = self.sdk.timeout
        if own is openai.DEFAULT_TIMEOUT:
            return httpx2.Timeout(left, connect=min(left, own.connect or left))
        limits = (own if hasattr(own, "as_dict") else httpx2.Timeout(own)).as_dict()
        return httpx2.Timeout(**{name: min(left, limit or left) for name, limit in limits.items()})

    def redact(self, text: str, send: Send) -> str:
        url = self.sdk.base_url
        known = {"key": self.sdk.api_key, "password": url.password, **url.params, **self.sdk.default_query}
        return redact(text, known | self.sdk.default_headers | send.leg.headers)


def _new_sdk(address: Address, asynchronous: bool) -> Any:
    headers: dict[str, Any] = {} if address.ambient else dict.fromkeys(ambient_headers(), openai.omit)
    headers["Authorization"] = f"Bearer {address.key}"  # Or one in OPENAI_CUSTOM_HEADERS would win.
    kind = openai.AsyncOpenAI if asynchronous else openai.OpenAI
    try:
        return kind(api_key=address.key or "none", base_url=address.url, default_headers=headers)
    except httpx2.InvalidURL:
        raise ConfigError("base_url is not a usable address; look for a stray character.") from None


def _sending_once(sdk: Any) -> Any:
    client = _behind_proxy(sdk)
    if not isinstance(client.request, _SendOnce):
        client.request = _SendOnce(client)
    return sdk


def _behind_proxy(sdk: Any) -> Any:
    """Some tracing tools hand out a proxy, whose methods are still bound to the real SDK client."""
    return getattr(getattr(sdk, "post", None), "__self__", None)


class _SendOnce:
    """Stands in for an SDK client's `request`, to turn off retries and redirects for our requests alone.

    `create` has no such options, and a copy made by `with_options` would lose the wrappers that tracing
    tools put on the user's object. A followed redirect would take every key header but `Authorization`.
    """

    def __init__(self, client: Any) -> None:
        self._client = client
        self._replaced = vars(client).get("request")

    def __call__(self, cast_to: Any, options: Any, **more: Any) -> Any:
        if _OURS in (options.headers or ()):
            options.max_retries, options.follow_redirects = 0, False
        # Looked up on the class each time, where tools patch it too.
        request = self._replaced or partial(type(self._client).request, self._client)
        return request(cast_to, options, **more)
