"""Pointing a client that already exists at the fake gateway."""

import asyncio

from structjson import AsyncClient, Client
from structjson.testing import Failure, FakeGateway, Model


def test_functions_copies_and_fallbacks_are_intercepted_for_the_block_alone():
    real = FakeGateway("1")
    with real.serve() as url, Client("b", base_url=url) as spare:
        client = Client("a", base_url=url, fallback=spare)
        copy = client.with_options(max_attempts=1)

        @client.structured
        def count(text: str) -> int:
            """Count the words."""

        fake = FakeGateway(Failure(401), {"value": 2}, models={"a": Model(json_object="refused")})
        with fake.intercept(client) as gateway, client:
            assert (count("?"), copy.extract(int, "?")) == (2, 2)
        assert [request.model for request in gateway.requests] == ["a", "b", "a", "a"]
        assert real.requests == []
        with client:
            assert count("?") == 1
        assert real.requests[0].mode == "json_object"


def test_an_async_client_is_intercepted():
    with FakeGateway("1").serve() as url:
        client = AsyncClient("a", base_url=url)
        with FakeGateway("2").intercept(client):
            assert asyncio.run(client.extract(int, "?")) == 2
        assert asyncio.run(client.extract(int, "?")) == 1
