import asyncio

import pytest

import structjson
from benchmarks.prompt_tasks import Line, Order, Person
from scripts.local_server import CONTEXT_TOKENS, MODEL
from structjson import AsyncClient, Client, Item, Partial, Thinking

pytestmark = pytest.mark.real

# Without its prompt cache, llama.cpp gives the same reply whatever was asked before.
GREEDY = {"temperature": 0, "cache_prompt": False}
STEADY = {"params": GREEDY, "max_tokens": 120}
NURSE = "Maria Lopez is a 34-year-old nurse."
PERSON = f"Extract the person.\n\n{NURSE}"
ORDER = "Extract the order.\n\nOrder A-17: 3 pens and 2 notebooks."
MARIA = Person(name="Maria Lopez", age=34, job="nurse")
LINES = [Line(item="pens", quantity=3), Line(item="notebooks", quantity=2)]


@pytest.fixture
def client(llama_cpp):
    with Client(MODEL, provider="llamacpp", base_url=llama_cpp, **STEADY) as client:
        yield client


@pytest.mark.parametrize(("server", "provider"), [("llama_cpp", "llamacpp"), ("ollama", "ollama")])
def test_decorator(server, provider, request):
    with Client(MODEL, provider=provider, base_url=request.getfixturevalue(server), **STEADY) as client:

        @client.structured
        def read_person(text: str) -> Person:
            """Extract the person."""

        result = read_person.run(NURSE)
    assert (result.value, result.mode, len(result.attempts)) == (MARIA, "json_schema", 1)
    assert result.usage.completion_tokens > 0


def test_async_decorator_that_builds_its_prompt_on_a_host_that_is_not_named(llama_cpp):
    async def main():
        async with AsyncClient(MODEL, base_url=llama_cpp, **STEADY) as client:

            @client.structured(Order)
            def read_order(number: str) -> str:
                return ORDER.replace("A-17", number)

            return await read_order("A-17")

    assert asyncio.run(main()) == Order(order_id="A-17", lines=LINES)


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_prompt_mode(api, client):
    unconstrained = client.with_options(api=api, mode="prompt")
    assert unconstrained.extract(Person, PERSON) == MARIA


def test_completions(client):
    # This endpoint has no chat template, and without the server's own field the model never stops.
    params = GREEDY | {"json_schema": Person.model_json_schema()}
    assert client.with_options(api="completions", params=params).extract(Person, PERSON) == MARIA


def test_a_list_at_the_root(client):
    text = f"Extract the people.\n\n{NURSE} Tom Becker is a 51-year-old pilot."
    assert client.extract(list[Person], text) == [MARIA, Person(name="Tom Becker", age=51, job="pilot")]


def test_stream(client):
    with client.stream(Order, ORDER) as stream:
        events = list(stream)
        result = stream.result()
    partials = [event.value for event in events if isinstance(event, Partial)]
    assert result.value == Order(order_id="A-17", lines=LINES)
    assert [event.value for event in events if isinstance(event, Item)] == LINES
    assert len(partials) > 5
    assert partials[-1] == result.value.model_dump()
    assert result.usage.completion_tokens > 0


def test_stream_keeps_reasoning_apart(client):
    # This model does not think, so a grammar makes it write a think block.
    grammar = r'root ::= "<think>Maybe {\"age\": 43}.</think>\n{\"age\": 34}"'
    staged = client.with_options(mode="prompt", params=GREEDY | {"grammar": grammar})
    with staged.stream(dict[str, int], NURSE) as stream:
        thought = "".join(event.text for event in stream if isinstance(event, Thinking))
        assert (thought, stream.result().value) == ('Maybe {"age": 43}.', {"age": 34})


def test_a_stream_that_is_cut_off_is_an_error(client):
    with (
        pytest.raises(structjson.TruncatedError),
        client.with_options(max_tokens=12).stream(Order, ORDER) as s,
    ):
        s.result()


def test_a_prompt_past_the_context_is_named(client):
    with pytest.raises(structjson.ProviderError) as caught:
        client.extract(Person, "word " * 2 * CONTEXT_TOKENS)
    assert (caught.value.reason, len(caught.value.attempts)) == ("context_too_long", 1)
