import copy

import pytest
from openai.types.chat import ChatCompletionMessage

from structjson import ConfigError, InvalidError, NoJSONError, Problem, TruncatedError, Usage
from structjson.providers import MODES, Reply, classify, follow_up, rewrite_of
from structjson.targets import compile_target
from structjson.testing import FakeGateway
from tests.providers.common import CITY, OSLO, City, first_request, route

IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
WAYS = [
    (api, mode)
    for api in ("chat", "responses", "completions")
    for mode in MODES
    if (api, mode) != ("completions", "tool")
]


def extras(request):
    return {
        key: value
        for key, value in request.body.items()
        if key not in ("model", "messages", "response_format")
    }


def refusal(message, status=400):
    return classify(status, {"error": {"message": message}})


@pytest.mark.parametrize(("api", "mode"), WAYS)
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_every_endpoint_and_mode_whole_and_streamed(api, mode):
    gateway = FakeGateway(OSLO)
    client = gateway.client("m", api=api, mode=mode, instructions="Be exact.")
    assert client.extract(City, "Oslo") == OSLO
    with client.stream(City, "Oslo") as stream:
        assert stream.result().value == OSLO
    for request in gateway.requests:
        assert (request.api == api and api == "completions") or request.mode == mode
        assert "Return only json" in request.prompt and "Be exact." in str(request.body)
    target = compile_target(list[City])
    request = first_request(route(api=api, mode=mode), target=target)
    assert rewrite_of(request.body, target) == request.rewrite


def test_the_schema_is_in_the_prompt_unless_the_host_shows_it():
    assert "In English" not in str(first_request(route()).body["messages"])
    assert "In English" in str(first_request(route("m", "vllm")).body["messages"])
    assert extras(first_request(route())) == {}


def test_messages_are_not_mutated_and_reasoning_is_not_sent_back():
    prompt = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Hello"},
        {"role": "assistant", "content": "<think>secret</think>Hi", "reasoning_content": "secret"},
        ChatCompletionMessage(role="assistant", content="Yes?", reasoning="secret"),
        {"role": "user", "content": [{"type": "text", "text": "Which city?"}, IMAGE]},
    ]
    before = copy.deepcopy(prompt)
    error = InvalidError("", text="<think>secret</think>{}", problems=[Problem("name", "is missing")])
    sent = first_request(route(instructions="Be exact."), prompt, feedback=[error]).body["messages"]
    assert prompt == before and "secret" not in str(sent)
    assert [m["content"] for m in sent if m["role"] == "system"] == ["Be exact.\n\nBe brief."]
    assert sent[4]["content"][1] == IMAGE and "Return only json" in sent[4]["content"][2]["text"]
    assert sent[5] == {"role": "assistant", "content": "{}"} and "name: is missing" in sent[6]["content"]


def test_a_prompt_without_a_user_message_gets_one():
    sent = first_request(route(), [{"role": "system", "content": "Name a city."}]).body["messages"]
    assert sent[-1]["role"] == "user" and "Return only json" in sent[-1]["content"]


def test_chat_messages_become_responses_items():
    call = {"id": "c1", "type": "function", "function": {"name": "look", "arguments": "{}"}}
    prompt = [
        {"role": "user", "content": [IMAGE]},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "Oslo"},
    ]
    asked, called, answered = first_request(route(api="responses"), prompt).body["input"]
    assert [part["type"] for part in asked["content"]] == ["input_image", "input_text"]
    assert called == {"type": "function_call", "call_id": "c1", "name": "look", "arguments": "{}"}
    assert answered == {"type": "function_call_output", "call_id": "c1", "output": "Oslo"}
    with pytest.raises(ConfigError, match="text only"):
        first_request(route(api="completions"), prompt)


@pytest.mark.parametrize(
    "prompt", ["", " \n", [], None, 5, ["hi"], {"role": "user"}, [{"role": "user", "content": {}}]]
)
def test_a_bad_prompt_is_refused(prompt):
    with pytest.raises(ConfigError):
        first_request(route(), prompt)


@pytest.mark.parametrize(
    "options",
    [
        {"api": "x"},
        {"mode": "json"},
        {"max_tokens": 0},
        {"max_tokens": True},
        {"params": {"stream": True}},
        {"params": {"a": object()}},
        {"reasoning": "high"},
        {"api": "completions", "mode": "tool"},
        {"reasoning_effort": "low", "reasoning": {"effort": "high"}},
    ],
)
def test_a_bad_option_is_refused(options):
    with pytest.raises(ConfigError):
        route("m", None, **options)


@pytest.mark.parametrize(
    ("model", "provider", "effort", "fields"),
    [
        ("gpt-5.5", "openai", "low", {"reasoning_effort": "low", "max_completion_tokens": 99}),
        ("deepseek-v4-pro", "deepseek", "none", {"thinking": {"type": "disabled"}, "max_tokens": 99}),
        (
            "deepseek-v4-pro",
            "deepseek",
            "max",
            {"thinking": {"type": "enabled"}, "reasoning_effort": "max", "max_tokens": 99},
        ),
        ("qwen3-32b", "dashscope", None, {"enable_thinking": False, "max_tokens": 99}),
        ("qwen3-32b", "dashscope", "high", {"enable_thinking": True, "max_tokens": 99}),
        ("a/b", "openrouter", "low", {"reasoning": {"effort": "low"}, "max_tokens": 99}),
        (
            "Qwen/Qwen3-8B",
            "vllm",
            "none",
            {"chat_template_kwargs": {"enable_thinking": False}, "max_tokens": 99},
        ),
        ("m", None, "odd", {"reasoning_effort": "odd", "max_tokens": 99}),
    ],
)
def test_effort_and_limit_become_the_hosts_fields(model, provider, effort, fields):
    assert extras(first_request(route(model, provider, reasoning_effort=effort, max_tokens=99))) == fields


def test_knox_reasoning_on_all_endpoints():
    options = {"reasoning_effort": "xhigh", "reasoning": {"summary": "auto", "exclude": False}}
    chat, completions, responses = (
        first_request(route("openai/gpt-5.5", "knox", api=api, **options))
        for api in ("chat", "completions", "responses")
    )
    assert extras(chat) == options
    assert completions.body.items() >= options.items() and completions.body["max_tokens"] > 4096
    assert responses.body["reasoning"] == {"effort": "xhigh", **options["reasoning"]}


@pytest.mark.parametrize("options", [{"reasoning_effort": "minimal"}, {"reasoning": {"effort": "minimal"}}])
def test_an_effort_is_checked_unless_it_was_inherited(options):
    with pytest.raises(ConfigError, match="none, low, medium, high, xhigh"):
        route("openai/gpt-5.4", "knox", **options)
    request = first_request(route("openai/gpt-5.4", "knox", inherited=True, **options))
    assert extras(request) == {} and "minimal" in request.notes[0]


def test_params_win_without_removing_the_format():
    body = first_request(route(api="responses", params={"text": {"verbosity": "low"}, "seed": None})).body
    assert body["text"].keys() == {"format", "verbosity"} and body["seed"] is None
    assert route(params={"response_format": {"type": "text"}}).modes(CITY) == ("tool", "prompt")
    assert extras(first_request(route(max_tokens=5, params={"max_tokens": 7}))) == {"max_tokens": 7}


def test_streams_follow_the_matrix():
    assert route("openai/gpt-oss-20b", "groq").modes(CITY, stream=True)[0] == "json_object"
    assert extras(first_request(route("m", "mistral"), stream=True)) == {"stream": True}


def adjusted(chosen, message, **details):
    tweaks = chosen.adjust(first_request(chosen, **details), refusal(message))
    return tweaks and first_request(chosen, tweaks=tweaks, **details)


def test_a_field_that_we_added_is_sent_another_way_or_dropped():
    limited = route("m", None, max_tokens=99)
    assert extras(adjusted(limited, "Unsupported parameter: 'max_tokens'")) == {"max_completion_tokens": 99}
    plain = route("m", None)
    assert extras(adjusted(plain, "Unknown field stream_options", stream=True)) == {"stream": True}
    assert extras(adjusted(plain, "parameter.enable_thinking must be set to false")) == {
        "enable_thinking": False
    }
    assert extras(adjusted(plain, "max_tokens must be less than or equal to 4096", room=8192)) == {
        "max_tokens": 4096
    }
    folded = adjusted(route("m", None, instructions="Be exact."), "role does not support 'system'")
    assert [m["content"][:9] for m in folded.body["messages"]] == ["Be exact."]
    overflow = "maximum context length is 2000 tokens, however you requested 2048 for the completion"
    assert adjusted(route("m", None, api="completions"), overflow).body["max_tokens"] == 512


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"params": {"temperature": 0}}, "`temperature` is deprecated for this model."),
        ({"reasoning_effort": "low"}, "Model does not support parameter reasoningEffort."),
        ({"reasoning_effort": "none"}, "Reasoning is mandatory for this endpoint and cannot be disabled"),
        ({"max_tokens": 9000}, "max_tokens must be less than or equal to 4096"),
    ],
)
def test_what_the_user_set_is_dropped_only_for_a_fallback_and_with_a_note(options, message):
    own = route("m", None, **options)
    assert adjusted(own, message) is None
    request = adjusted(route("m", None, inherited=True, **options), message)
    assert extras(request) == {} and "left out" in request.notes[0]
    assert extras(first_request(own, tweaks=request.tweaks)) == extras(first_request(own))


def test_adjusting_ends():
    chosen = route("m", None, max_tokens=99)
    again = adjusted(chosen, "Unsupported parameter: max_tokens")
    assert chosen.adjust(again, refusal("Unsupported parameter: max_completion_tokens")) is None


def test_more_room_is_bounded_and_never_overrides_the_user():
    def after(tokens, **options):
        return route(**options).more_room(Reply("", usage=Usage(0, tokens)))

    assert [after(100), after(10_000), after(60_000), after(70_000)] == [8192, 20_000, 65_536, None]
    assert after(100, max_tokens=100) is after(100, params={"max_tokens": 100}) is None


@pytest.mark.parametrize(
    ("api", "field"), [("chat", "messages"), ("responses", "input"), ("completions", "prompt")]
)
def test_a_stored_request_can_be_followed_up(api, field):
    body = first_request(route(api=api, max_tokens=50)).body
    before = copy.deepcopy(body)
    again = follow_up(body, NoJSONError("", text=""))[field]
    assert again[: len(body[field])] == body[field] and "(no answer)" in str(again)
    assert 100 in follow_up(body, TruncatedError("", text="{")).values()
    assert body == before


def test_an_effort_inside_reasoning_is_translated_where_the_object_is_unknown():
    reasoning = {"effort": "none"}
    assert extras(first_request(route("m", "deepseek", reasoning=reasoning))) == {
        "thinking": {"type": "disabled"}
    }
    assert extras(first_request(route("m", "knox", reasoning=reasoning))) == {"reasoning": reasoning}


def test_a_fallback_that_cannot_think_is_not_asked_to():
    options = {"reasoning_effort": "high", "reasoning": {"summary": "auto"}}
    request = first_request(route("gpt-4.1-mini", "apiyi", inherited=True, **options))
    assert extras(request) == {} and len(request.notes) == 2
