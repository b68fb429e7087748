import json
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openai.types.chat import ChatCompletion

from structjson import (
    AmbiguousError,
    NoJSONError,
    ProviderError,
    RefusalError,
    TruncatedError,
    Usage,
    parse_response,
)
from structjson.providers import ChunkReader, Reply, explain_reply, is_response, read_response
from tests.providers.common import CITY, OSLO, OSLO_JSON, City

DRAFT = '{"name": "Draft", "population": 1}'


def chat(finish="stop", **message):
    return {"choices": [{"message": {"role": "assistant", **message}, "finish_reason": finish}]}


def call(arguments, **more):
    return {"type": "function", "function": {"name": "City", "arguments": arguments}, **more}


def output(*items, status="completed", **more):
    return {"object": "response", "status": status, "error": None, "output": list(items), **more}


def said(text, **more):
    return {"type": "message", "content": [{"type": "output_text", "text": text}], **more}


def gemini(*parts, finish="STOP"):
    return {"candidates": [{"content": {"parts": list(parts)}, "finishReason": finish}]}


def anthropic(*blocks, stop="end_turn"):
    return {"type": "message", "role": "assistant", "content": list(blocks), "stop_reason": stop}


TEXT = {"type": "text", "text": OSLO_JSON}
ANSWERS = [
    chat(content=OSLO_JSON, reasoning_content=DRAFT),
    chat(content=OSLO_JSON, reasoning=DRAFT, reasoning_details=[{"type": "reasoning.text", "text": DRAFT}]),
    chat(content=OSLO_JSON, reasoning_details=[{"type": "reasoning.summary", "summary": DRAFT}]),
    chat(content=f"<think>{DRAFT}</think>{OSLO_JSON}", refusal=None, tool_calls=[]),
    chat(content=[{"type": "thinking", "thinking": [{"type": "text", "text": DRAFT}]}, TEXT]),
    chat("tool_calls", content=f"<think>{DRAFT}</think>Calling.", tool_calls=[call(OSLO_JSON)]),
    chat("", content=None, reasoning=DRAFT, tool_calls=[call(OSLO.model_dump())]),
    chat("length", content=OSLO_JSON, reasoning=DRAFT) | {"base_resp": {"status_code": 0}},
    {"choices": [{"text": f"{DRAFT}</think>{OSLO_JSON}", "finish_reason": "stop"}]},
    {"role": "assistant", "content": OSLO_JSON, "reasoning": DRAFT},
    output({"type": "reasoning", "summary": [{"type": "summary_text", "text": DRAFT}]}, said(OSLO_JSON)),
    output(said(DRAFT, phase="commentary"), {"type": "function_call", "arguments": OSLO_JSON}),
    anthropic({"type": "thinking", "thinking": DRAFT}, TEXT),
    anthropic({"type": "thinking", "thinking": DRAFT}, {"type": "tool_use", "input": OSLO.model_dump()}),
    gemini({"text": DRAFT, "thought": True}, {"text": OSLO_JSON[:9]}, {"text": OSLO_JSON[9:]}),
    gemini({"text": DRAFT, "thought": True}, {"text": None, "function_call": {"args": OSLO.model_dump()}}),
    chat(content=OSLO_JSON, reasoning=DRAFT) | {"error": {"code": 0, "message": ""}},
    gemini({"text": DRAFT, "thought": True}, {"functionCall": {"args": OSLO.model_dump()}}),
]


@pytest.mark.parametrize("body", ANSWERS)
def test_answer_and_reasoning_of_every_shape(body):
    parsed = explain_reply(read_response(body), CITY)
    assert (parsed.value, parsed.reasoning, is_response(body)) == (OSLO, DRAFT, True)
    assert parse_response(json.dumps(body).encode(), City) == OSLO
    if "choices" in body:
        assert parse_response(ChatCompletion.construct(**body), City) == OSLO


@pytest.mark.parametrize(
    ("body", "error"),
    [
        (chat("length", content='{"name": "Oslo", "population": 70'), TruncatedError),
        (chat("length", content="", reasoning_content=DRAFT), TruncatedError),
        (
            output(said("Well"), status="incomplete", incomplete_details={"reason": "max_output_tokens"}),
            TruncatedError,
        ),
        (anthropic({"type": "text", "text": "Well"}, stop="max_tokens"), TruncatedError),
        (gemini(finish="MAX_TOKENS"), TruncatedError),
        (gemini(finish="MALFORMED_FUNCTION_CALL"), TruncatedError),
        ({"candidates": [{"finish_reason": "MAX_TOKENS"}]}, TruncatedError),
        ({"prompt_feedback": {"block_reason": "OTHER"}}, RefusalError),
        (chat(content=None, reasoning_content=DRAFT), NoJSONError),
        (chat(tool_calls=[call(OSLO_JSON), call(DRAFT)]), AmbiguousError),
        (chat(content=None, refusal="I can't."), RefusalError),
        (chat("content_filter", content=OSLO_JSON), RefusalError),
        (output({"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}), RefusalError),
        (output(status="incomplete", incomplete_details={"reason": "content_filter"}), RefusalError),
        (anthropic(stop="refusal"), RefusalError),
        (gemini(finish="SAFETY"), RefusalError),
        ({"promptFeedback": {"blockReason": "OTHER"}}, RefusalError),
    ],
)
def test_what_is_no_answer(body, error):
    with pytest.raises(error):
        parse_response(body, City)


@pytest.mark.parametrize("finish", ["stop", "STOP", "FinishReason.STOP", "eos", "end_turn", "", "null", None])
def test_a_normal_ending(finish):
    assert parse_response(chat(finish, content="12"), int) == 12


@pytest.mark.parametrize("finish", ["timeout", "OTHER", "LANGUAGE", "pause_turn"])
def test_an_unknown_ending_is_a_cut_off(finish):
    assert parse_response(chat(finish, content=OSLO_JSON), City) == OSLO
    with pytest.raises(TruncatedError):
        parse_response(chat(finish, content=f"{OSLO_JSON}\n{DRAFT}\n"), list[City])


def test_geminis_thoughts_are_counted_without_a_total_and_in_snake_case():
    usage = {"prompt_token_count": 10, "candidates_token_count": 2, "thoughts_token_count": 5}
    assert read_response(gemini({"text": "1"}) | {"usage_metadata": usage}).usage == Usage(10, 7, 5)


def test_a_cut_off_tool_input_is_not_a_whole_answer():
    # The host closes the object itself, so that it only looks whole.
    body = anthropic({"type": "tool_use", "input": {"names": ["a"]}}, stop="max_tokens")
    with pytest.raises(TruncatedError):
        parse_response(body, dict[str, list[str]])


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ({"error": {"code": 402, "message": "No"}}, "quota"),
        (
            {"choices": None, "base_resp": {"status_code": 1008, "status_msg": "insufficient balance"}},
            "quota",
        ),
        ([{"error": {"code": 503, "message": "Later"}}], "overloaded"),
        ({"id": "x", "choices": None}, "no_choices"),
        (ChatCompletion.construct(choices=None), "no_choices"),
        (chat("error", content=OSLO_JSON), "server"),
        (output(status="failed", error={"code": "rate_limit_exceeded", "message": "Slow"}), "rate_limit"),
        (output(status="in_progress"), "other"),
        ("<html>Welcome</html>", "bad_response"),
        (b"", "bad_response"),
        (None, "bad_response"),
        ({"choices": [7]}, "bad_response"),
    ],
)
def test_failures_inside_a_200(body, reason):
    with pytest.raises(ProviderError) as caught:
        parse_response(body, City)
    assert caught.value.reason == reason


def test_the_reasoning_field_is_the_answer_only_where_the_matrix_says():
    assert read_response(chat(content="", reasoning=OSLO_JSON), answer_in_reasoning=True) == Reply(OSLO_JSON)
    assert read_response(chat("length", content="", reasoning=DRAFT), answer_in_reasoning=True).text == ""


def test_arguments_given_as_an_object_keep_their_digits():
    body = (
        b'{"role": "assistant", "content": [{"type": "tool_use", "input": {"a": 0.12345678901234567890123}}]}'
    )
    assert parse_response(body, dict[str, Decimal]) == {"a": Decimal("0.12345678901234567890123")}


@pytest.mark.parametrize(
    "usage",
    [
        {
            "prompt_tokens": 10,
            "completion_tokens": 7,
            "completion_tokens_details": {"reasoning_tokens": 5},
            "prompt_tokens_details": {"cached_tokens": 2},
        },
        {"prompt_tokens": 10, "completion_tokens": 7, "reasoning_tokens": 5, "prompt_cache_hit_tokens": 2},
        {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 17, "prompt_cache_hit_tokens": 2},
        {
            "input_tokens": 8,
            "cache_read_input_tokens": 2,
            "output_tokens": 7,
            "output_tokens_details": {"reasoning_tokens": 5},
        },
        {
            "promptTokenCount": 10,
            "candidatesTokenCount": 2,
            "thoughtsTokenCount": 5,
            "totalTokenCount": 17,
            "cachedContentTokenCount": 2,
        },
    ],
)
def test_usage(usage):
    assert read_response(chat(content="1") | {"usage": usage}).usage == Usage(10, 7, 5, 2)


@pytest.mark.parametrize(
    ("count", "tokens"), [(12.0, 12), (Decimal(12), 12), (float("nan"), 0), (Decimal("inf"), 0), ([1], 0)]
)
def test_an_odd_count_does_not_cost_the_answer(count, tokens):
    reply = read_response(chat(content="1") | {"usage": {"prompt_tokens": count}})
    assert (reply.text, repr(reply.usage)) == ("1", repr(Usage(tokens)))


def delta(finish=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


def event(kind, **fields):
    return {"type": f"response.{kind}", **fields}


def read(*chunks):
    reader = ChunkReader()
    thoughts, texts = zip(*map(reader.feed, chunks), strict=True)
    return "".join(thoughts), "".join(texts), reader


USAGE = {"input_tokens": 3, "output_tokens": 4}
END = [delta("stop"), {"choices": [], "usage": USAGE}]


@pytest.mark.parametrize(
    "chunks",
    [
        [{"choices": []}, delta(reasoning_content="hm"), delta(content="[1"), delta(content="]"), *END],
        [delta(reasoning_content="hm", content=None), delta(reasoning_content=None, content="[1]"), *END],
        [delta(reasoning="hm", content=""), delta(reasoning="", content="[1]"), *END],
        [delta(content=[{"type": "thinking", "thinking": [{"text": "hm"}]}]), delta(content="[1]"), *END],
        [
            delta(reasoning="hm"),
            delta(tool_calls=[call("[", index=0)]),
            delta(tool_calls=[call("1]", index=0)]),
            *END,
        ],
        [
            delta(reasoning="hm"),
            {"choices": [{"index": 1, "text": "[2]"}]},
            {"choices": [{"text": "[1]"}]},
            *END,
        ],
        [
            event("reasoning_summary_text.delta", delta="hm"),
            event("output_text.delta", delta="[1]"),
            event("completed", response=output(said("[1]"), usage=USAGE)),
        ],
        [
            event("reasoning_text.delta", delta="hm"),
            event("function_call_arguments.delta", delta="[1]"),
            event("completed", response={"usage": USAGE}),
        ],
    ],
)
def test_streams_of_every_shape(chunks):
    thinking, text, reader = read(*chunks)
    assert (thinking, text, reader.ended) == ("hm", "[1]", True)
    assert reader.reply() == Reply("[1]", "hm", False, Usage(3, 4))


@pytest.mark.parametrize("second", [{"index": 1}, {"index": 0, "id": "b"}, {"id": "b"}])
def test_several_tool_calls_stay_apart(second):
    _, text, reader = read(
        delta(tool_calls=[call("[1]", index=0, id="a")]), delta(tool_calls=[call("[2]", **second)])
    )
    assert (text, reader.reply().text) == ("[1]", "[1]\n[2]")


@pytest.mark.parametrize(
    ("last", "cut_off", "reason"),
    [
        (delta(content="2"), True, None),
        (delta("length"), True, None),
        (event("incomplete", response={"incomplete_details": {"reason": "max_output_tokens"}}), True, None),
        (delta("content_filter"), False, "refusal"),
        (delta("stop", refusal="No."), False, "refusal"),
        (delta("error") | {"error": {"code": 429, "message": "Slow"}}, True, "rate_limit"),
        ({"type": "error", "code": "server_error", "message": "Oops"}, True, "server"),
        (event("failed", response={"error": {"message": "Overloaded"}}), False, "overloaded"),
        ({"choices": [{"delta": 7}]}, True, "bad_response"),
    ],
)
def test_a_stream_never_ends_as_a_quiet_short_answer(last, cut_off, reason):
    reply = read(delta(content="1"), last)[2].reply()
    assert (reply.cut_off, reply.failure and reply.failure.reason) == (cut_off, reason)


KEYS = "choices message delta content text type output error usage prompt_tokens"
KEYS += " reasoning_tokens tool_calls function arguments role status candidates parts response finish_reason"
BODIES = st.recursive(
    st.sampled_from([None, 1, "", "message", "thinking", "response.completed"]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4)
    ),
)


@settings(derandomize=True, database=None, max_examples=150, deadline=None)
@given(BODIES)
def test_no_body_makes_the_readers_raise(body):
    for reply in (read_response(body), read(body)[2].reply()):
        assert isinstance(reply.text, str) and isinstance((reply.usage + Usage()).reasoning_tokens, int)
