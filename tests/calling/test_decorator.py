from __future__ import annotations

import asyncio
import functools
import inspect
from datetime import date
from typing import TYPE_CHECKING, Annotated, Self

import pytest
from pydantic import BaseModel, Field, field_validator

from structjson import ConfigError, InvalidError
from structjson.testing import Answer, FakeGateway
from tests.calling.support import PARIS, City, collect, settle

if TYPE_CHECKING:
    from decimal import Decimal


@pytest.fixture
def gateway():
    return FakeGateway(PARIS)


@pytest.fixture
def client(gateway, kind):
    return kind.client(gateway)


def test_docstring_instructs_and_arguments_are_the_input(client, gateway):
    @client.with_options(instructions="Be exact.").structured
    def find(text: str) -> City:
        """Find the {city}."""

    assert settle(find("It is {Paris}.")) == PARIS
    system, user = gateway.requests[0].body["messages"]
    assert system == {"role": "system", "content": "Be exact.\n\nFind the {city}."}
    assert user["content"].startswith("It is {Paris}.")
    assert (find.__name__, find.__doc__) == ("find", "Find the {city}.")
    assert list(inspect.signature(find).parameters) == ["text"]


def test_several_arguments_are_named_with_their_defaults(client):
    @client.structured
    def find(near: City, day: date, context: str = "巴黎\n", price: Decimal | None = None) -> City: ...

    content = find.build_request(PARIS, day=date(2020, 1, 2))["messages"][-1]["content"]
    assert f"<near>\n{PARIS.model_dump_json()}\n</near>" in content
    assert "2020-01-02" in content and "<context>\n巴黎\n" in content
    with pytest.raises(ConfigError, match="near"):
        find.build_request(object(), date(2020, 1, 2))
    with pytest.raises(TypeError):
        find.build_request()


def test_no_argument_is_mistaken_for_ours(client):
    @client.structured
    def find(cls, **fields) -> City: ...

    content = find.build_request("first class", context="by train")["messages"][-1]["content"]
    assert "first class" in content and "by train" in content


def test_the_body_builds_the_prompt(client, gateway):
    @client.structured(City)
    def find(text: str) -> str:
        """Only documentation."""
        return f"Find: {text}"

    assert settle(find.run("x")).value == PARIS
    assert gateway.requests[0].prompt.startswith("Find: x")
    assert "documentation" not in gateway.requests[0].prompt


def test_a_body_that_returns_nothing_is_an_error(client):
    @client.structured(City)
    def find(text):
        """Find the city."""

    with pytest.raises(ConfigError, match="prompt"):
        settle(find("x"))


def returns(text) -> City:
    return "A prompt."


def changes(text) -> City:
    """Find the city."""
    text = text.strip()


@functools.wraps(returns)
def wrapped(text): ...


def logged(function):
    return functools.wraps(function)(lambda *args: function(*args))


@pytest.mark.parametrize("function", [returns, changes, logged(wrapped)])
def test_a_body_is_never_ignored(client, function):
    with pytest.raises(ConfigError, match="would never run"):
        client.structured(function)


def test_every_spelling_of_an_empty_body(client):
    def passes(text) -> City:
        pass

    def documented(text) -> City:
        """Find the city."""

    def raises(text) -> City:
        raise NotImplementedError

    async def calls(text) -> City:
        """Find the city."""
        raise NotImplementedError()

    for function in (passes, documented, raises, calls):
        assert settle(client.structured(function)("x")) == PARIS


def test_the_return_type_is_needed(client):
    def untyped(text): ...

    def unknown(text) -> Decimal: ...

    with pytest.raises(ConfigError, match="return annotation"):
        client.structured(untyped)
    with pytest.raises(ConfigError, match="Decimal"):
        client.structured(unknown).build_request("x")


def test_string_annotations_find_local_and_later_classes(client):
    class Local(BaseModel):
        name: str

    class Finder:
        @client.structured
        def local(self, text) -> Local: ...

    assert settle(Finder().local("x")) == Local(name="Paris")
    assert early("x") == Later(name="Paris")


@FakeGateway(PARIS).client().structured
def early(text) -> Later: ...


class Later(BaseModel):
    name: str


def test_annotated_constraints_hold(kind):
    @kind.client(FakeGateway(Answer(11), Answer(7))).structured
    def rate(text) -> Annotated[int, Field(le=10)]: ...

    assert settle(rate("x")) == 7


def test_methods(client, gateway):
    class Finder:
        prefix = "In France:"

        @client.structured
        def bare(self, text) -> City: ...

        @client.structured(City)
        def built(self, text):
            return f"{self.prefix} {text}"

        @client.structured(City)
        @classmethod
        def inner(cls, text):
            return f"{cls.prefix} {text}"

        @classmethod
        @client.structured
        def outer(cls, text) -> City: ...

        @client.structured
        @staticmethod
        def static(text) -> City: ...

    finder = Finder()
    calls = [finder.bare, functools.partial(Finder.bare, finder), finder.outer, Finder.outer, finder.static]
    for call in [*calls, finder.built, finder.built.with_options(max_tokens=99), finder.inner, Finder.inner]:
        assert settle(call("x")) == PARIS
    assert [request.prompt.split("\n")[0] for request in gateway.requests] == ["x"] * 5 + ["In France: x"] * 4
    assert list(inspect.signature(finder.built).parameters) == ["text"]


def test_a_class_method_may_return_self(client):
    class Place(BaseModel):
        name: str

        @classmethod
        @client.structured
        def find(cls, text) -> Self: ...

    class Town(Place): ...

    assert settle(Town.find("x")) == Town(name="Paris")


def test_async_functions_and_blocking_ones_inside_a_running_loop(client, gateway):
    @client.structured(City)
    async def awaited(text):
        await asyncio.sleep(0)
        return text

    @gateway.client().structured
    def blocking(text) -> City: ...

    async def main():
        return await awaited("x"), blocking("x"), [outcome.value async for outcome in awaited.map(["x"])]

    assert asyncio.run(main()) == (PARIS, PARIS, [PARIS])
    assert inspect.iscoroutinefunction(awaited) and not inspect.iscoroutinefunction(blocking)


def test_stream_and_map(client, gateway):
    @client.structured(City)
    def find(text, country="France"):
        return f"{text} in {country}"

    assert settle(find.stream("x").result()).value == PARIS
    assert [outcome.id for outcome in collect(find.map({"a": "x", "b": "y"}))] == ["a", "b"]
    assert [outcome.value for outcome in collect(find.map(["z"], ["Peru"]))] == [PARIS]
    assert gateway.requests[-1].prompt.startswith("z in Peru")


def test_context_and_options(client):
    class Allowed(BaseModel):
        name: str

        @field_validator("name")
        @classmethod
        def check(cls, name, info):
            assert name in info.context
            return name

    @client.structured
    def find(text) -> Allowed: ...

    assert settle(find("x", context=["Paris"])).name == "Paris"
    with pytest.raises(InvalidError) as caught:
        settle(find.with_options(context=["Lyon"], max_attempts=1)("x"))
    assert len(caught.value.attempts) == 1


def test_the_docstring_reaches_a_fallback_client(kind, gateway):
    spare = kind.client(gateway, instructions="Be brief.")

    @kind.client(FakeGateway("nonsense"), fallback=[spare]).structured
    def find(text) -> City:
        """Find the city."""

    assert settle(find.with_options(max_attempts=1)("x")) == PARIS
    assert "Be brief.\n\nFind the city." in gateway.requests[0].prompt
