import gzip
import io
import itertools
import json
import subprocess
import sys
import zipfile
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openai.types.chat import ChatCompletion
from pydantic import BaseModel, field_validator

from structjson import ConfigError, parse_batch
from tests.batch.records import (
    Item,
    answer,
    anthropic_line,
    chat,
    expired_line,
    gemini,
    item,
    jsonl,
    openai_line,
    write,
)

TEXT = answer(2)
RESPONSES = {
    "id": "a",
    "object": "response",
    "status": "completed",
    "output": [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": TEXT}]}],
    "usage": {"input_tokens": 10, "output_tokens": 4},
}
GOOD = {
    "openai": openai_line("a", TEXT),
    "openai responses": openai_line("a", RESPONSES),
    "early vllm": {"id": "vllm-1", "custom_id": "a", "response": chat(TEXT), "error": None},
    "anthropic": anthropic_line("a", TEXT),
    "anthropic tool": anthropic_line(
        "a", {"type": "tool_use", "name": "Item", "input": json.loads(TEXT)}, "tool_use"
    ),
    "gemini": {"key": "a", "response": gemini(TEXT)},
    "gemini inline": {"metadata": {"key": "a"}, "response": gemini(TEXT), "error": None},
    "vertex": {"key": "a", "request": {}, "status": "", "response": gemini(TEXT)},
    "chat dump": chat(TEXT) | {"id": "a"},
    "completions dump": chat("") | {"id": "a", "choices": [{"text": TEXT, "finish_reason": "stop"}]},
    "responses dump": RESPONSES,
}
OVERLOADED = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
BAD = {
    "expired": (expired_line("a"), "provider", "expired"),
    "http error": (openai_line("a", {"error": {"message": "Boom"}}, 500), "provider", "Boom"),
    "vllm error": (
        {"custom_id": "a", "response": {"status_code": 400, "body": None}, "error": "Boom"},
        "provider",
        "Boom",
    ),
    "nothing": ({"custom_id": "a", "response": None, "error": None}, "provider", "neither"),
    "refusal": (openai_line("a", chat(None, refusal="I cannot")), "refusal", "I cannot"),
    "cut off": (openai_line("a", chat(TEXT[:-3], "length")), "truncated", ""),
    "prose": (openai_line("a", "Sorry, no idea."), "no_json", ""),
    "misfit": (openai_line("a", '{"qty": 2}'), "invalid", "name"),
    "anthropic errored": (
        {"custom_id": "a", "result": {"type": "errored", "error": OVERLOADED}},
        "provider",
        "Overloaded",
    ),
    "anthropic expired": ({"custom_id": "a", "result": {"type": "expired"}}, "provider", "expired"),
    "anthropic canceled": ({"custom_id": "a", "result": {"type": "canceled"}}, "provider", "cancelled"),
    "anthropic cut off": (anthropic_line("a", TEXT[:-3], "max_tokens"), "truncated", ""),
    "gemini error": ({"key": "a", "error": {"code": 3, "message": "Boom"}}, "provider", "Boom"),
    "gemini filter": ({"key": "a", "response": gemini("", "SAFETY")}, "refusal", ""),
    "torn line": (jsonl([openai_line("a", TEXT)])[:90], "config", "not JSON"),
    "not utf-8": (b'{"custom_id": "a", "text": "caf\xe9"}', "config", "UTF-8"),
    "huge number": (b'{"custom_id": "a", "n": 1e99999999999999999999999}', "config", "not JSON"),
    "unknown record": ({"custom_id": "a", "colour": "red"}, "config", "colour"),
}
LINES = [openai_line(f"id-{number}", answer(number)) for number in range(3)]
EXPECTED = [(f"id-{number}", item(number)) for number in range(3)]


def pairs(outcomes):
    return [(outcome.id, outcome.value) for outcome in outcomes]


@pytest.mark.parametrize("record", GOOD.values(), ids=GOOD)
def test_each_format_gives_id_value_and_usage(record, tmp_path):
    (outcome,) = parse_batch(write(tmp_path / "out.jsonl", [record]), Item)
    assert (outcome.id, outcome.value, outcome.usage.total_tokens) == ("a", item(2), 14)


@pytest.mark.parametrize(("record", "kind", "words"), BAD.values(), ids=BAD)
def test_a_bad_record_costs_one_outcome_even_at_the_start(record, kind, words, tmp_path):
    failed, *rest = parse_batch(write(tmp_path / "out.jsonl", [record, *LINES]), Item)
    assert (failed.id, failed.ok, failed.error.kind) == ("a", False, kind)
    assert words in str(failed.error)
    assert pairs(rest) == EXPECTED


@pytest.mark.parametrize("count", [float("nan"), float("inf"), 10.0, "n/a", None, [1]])
def test_an_odd_token_count_does_not_cost_the_answer(count):
    (outcome,) = parse_batch(io.BytesIO(jsonl([chat(TEXT) | {"usage": {"prompt_tokens": count}}])), Item)
    assert (outcome.value, type(outcome.usage.prompt_tokens)) == (item(2), int)


def test_a_generation_rejected_at_the_token_limit_is_cut_off():
    message = "max completion tokens reached before generating a valid document"
    error = {"code": "json_validate_failed", "message": message, "failed_generation": answer(1) + "\n"}
    (outcome,) = parse_batch([openai_line("a", {"error": error}, 400)], list[Item])
    assert outcome.error.kind == "truncated"


def test_a_failure_keeps_its_text_and_what_it_cost():
    (outcome,) = parse_batch([chat("<think>hm</think>No.")], Item)
    assert (outcome.text, outcome.usage.total_tokens) == ("<think>hm</think>No.", 14)


SAVED = {
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "joined files with boms": lambda data: data.replace(b"\n", b"\n\xef\xbb\xbf"),
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "empty lines": lambda data: b"\n" + data.replace(b"\n", b"\n \n\n"),
    "no last newline": bytes.rstrip,
    "gzip": gzip.compress,
    "gzip members": lambda data: gzip.compress(data[:100]) + gzip.compress(data[100:]),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_how_a_file_was_saved_changes_nothing(save, tmp_path):
    (path := tmp_path / "out").write_bytes(save(jsonl([*LINES, answer(3)])))
    assert pairs(parse_batch(path, Item)) == [*EXPECTED, (3, item(3))]


def zipped():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("out.jsonl", jsonl(LINES))
    return buffer.getvalue()


OTHER = {
    "JSON array": json.dumps(LINES).encode(),
    "a JSON array": json.dumps([answer(1), answer(2)], indent=2).encode(),
    "indented": json.dumps(chat(TEXT) | {"tags": ["x"]}, indent=2).encode(),
    "CSV": b'id,reply\n1,"{}"\n',
    "UTF-16": jsonl(LINES).decode().encode("utf-16"),
    "zip": zipped(),
    "a request": jsonl([{"custom_id": "a", "method": "POST", "url": "/v1/chat/completions", "body": {}}]),
    "ticket, reply.*--field": jsonl([{"ticket": 1, "reply": TEXT}]),
    "not JSON": b"Dear reader, this is a letter.\n",
}


@pytest.mark.parametrize("cause", OTHER)
def test_a_file_of_another_format_is_refused_before_any_work(cause, tmp_path):
    (other := tmp_path / "other").write_bytes(OTHER[cause])
    with pytest.raises(ConfigError, match=cause):
        parse_batch([write(tmp_path / "good", LINES), other], Item)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_torn_gzip_file_gives_what_it_holds_and_then_says_so(workers, tmp_path):
    (path := tmp_path / "out.gz").write_bytes(gzip.compress(jsonl(map(answer, range(3000))))[:-2000])
    values = []
    with pytest.raises(ConfigError, match="damaged gzip"):
        values.extend(outcome.value for outcome in parse_batch(path, Item, workers=workers))
    assert len(values) > 2000
    assert values == [item(number) for number in range(len(values))]


def test_an_overlong_line_is_one_failure():
    data = jsonl([LINES[0], b'"' + b"x" * 66 * 2**20 + b'"', LINES[1]])
    first, long, last = parse_batch(io.BytesIO(data), Item)
    assert (first.ok, long.error.kind, last.ok) == (True, "limit", True)
    assert len(long.text) <= 100_000


def test_field_and_id_take_keys_and_dotted_paths(tmp_path):
    records = [
        {"meta": {"n": 7}, "out": [{"text": answer(1)}]},
        {"meta": {"n": 8}, "out": [{"text": None}]},
        {"meta": {"n": 9}, "out": []},
        {"out": [{"text": chat(answer(2))}]},
        {"meta.n": 11, "out.0.text": {"name": "item 3", "qty": 3}},
    ]
    outcomes = list(parse_batch(write(tmp_path / "log", records), Item, field="out.0.text", id="meta.n"))
    assert pairs(outcomes) == [(7, item(1)), (8, None), (9, None), (None, item(2)), (11, item(3))]
    assert [outcome.error.kind for outcome in outcomes[1:3]] == ["no_json", "config"]


@pytest.mark.parametrize("options", [{"field": "txet"}, {"field": "text", "id": "di"}])
def test_a_mistyped_key_is_refused_with_the_keys_that_there_are(options, tmp_path):
    with pytest.raises(ConfigError, match="its keys are id, text"):
        parse_batch(write(tmp_path / "log", [{"id": 1, "text": TEXT}]), Item, **options)


def test_an_answer_stored_as_an_object_keeps_its_digits():
    digits = "0.12345678901234567890123"
    tool = jsonl([anthropic_line("a", {"type": "tool_use", "name": "f", "input": {"x": 0.5}}, "tool_use")])
    (by_tool,) = parse_batch(io.BytesIO(tool.replace(b"0.5", digits.encode())), dict[str, Decimal])
    (by_field,) = parse_batch(io.StringIO(f'{{"out": {{"x": {digits}}}}}'), dict[str, Decimal], field="out")
    assert by_tool.value == by_field.value == {"x": Decimal(digits)}


def test_an_iterable_may_mix_texts_dicts_sdk_objects_and_missing_values():
    column = [answer(0), None, float("nan"), chat(answer(3)), ChatCompletion(**chat(answer(4))), 5]
    outcomes = list(parse_batch(column, Item))
    assert [outcome.value for outcome in outcomes] == [item(0), None, None, item(3), item(4), None]
    assert [outcome.error.kind for outcome in outcomes if not outcome.ok] == ["no_json", "no_json", "config"]


def test_with_a_field_a_text_is_a_line_and_never_the_reply_itself():
    lines = [json.dumps({"out": TEXT}), TEXT, json.dumps(TEXT)]
    assert [outcome.value for outcome in parse_batch(lines, Item, field="out")] == [item(2), None, None]


def test_a_mapping_supplies_the_ids():
    assert pairs(parse_batch({"x": answer(1), 7: chat(answer(2))}, Item)) == [("x", item(1)), (7, item(2))]


@pytest.mark.parametrize("mode", ["r", "rb"])
def test_an_open_file_is_read_as_a_file_and_left_open(mode, tmp_path):
    with write(tmp_path / "out", LINES).open(mode) as file:
        assert pairs(parse_batch(file, Item)) == EXPECTED
        assert not file.closed


def test_no_more_is_read_than_is_asked_for():
    numbers = itertools.count()
    outcomes = parse_batch(map(answer, numbers), Item)
    assert pairs(itertools.islice(outcomes, 2)) == [(0, item(0)), (1, item(1))]
    assert next(numbers) == 2


@pytest.mark.parametrize("source", ["no-such-file.jsonl", TEXT * 100, b"bytes", 7])
def test_what_is_no_source_is_refused(source):
    with pytest.raises(ConfigError):
        parse_batch(source, Item)


@pytest.mark.parametrize("source", [*GOOD.values(), expired_line("a"), ChatCompletion(**chat(TEXT))])
def test_one_response_is_not_taken_for_many(source):
    with pytest.raises(ConfigError, match="put it in a list"):
        parse_batch(source, str)


def test_ids_may_spell_the_keys_of_a_response():
    replies = {"candidates": answer(1), "response": answer(2)}
    assert pairs(parse_batch(replies, Item)) == [("candidates", item(1)), ("response", item(2))]


def test_a_wrong_pick_is_refused_at_once():
    with pytest.raises(ConfigError, match="pick"):
        parse_batch(["1"], int, pick="best")


def test_a_bug_in_a_validator_surfaces_as_itself():
    class Buggy(BaseModel):
        name: str

        @field_validator("name")
        def look_up(cls, name, info):
            return info.context[name]

    assert next(parse_batch([answer(1)], Buggy, context={"item 1": "pen"})).value.name == "pen"
    with pytest.raises(KeyError):
        list(parse_batch([answer(1)], Buggy, context={}))


def test_openai_is_never_imported():
    code = "import sys, structjson; [*structjson.parse_batch(['1'])]; sys.exit('openai' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


KEYS = "custom_id key response result error status body status_code type message metadata choices candidates"
RECORDS = st.recursive(
    st.none() | st.integers(0, 600) | st.sampled_from(["", "succeeded", "errored", TEXT, 0.5]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4)
    ),
)
NOISE = st.binary(min_size=1).map(lambda noise: b"?" + noise.replace(b"\n", b""))


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(RECORDS | NOISE, max_size=4))
def test_any_lines_between_good_ones_cost_one_outcome_each(middle):
    outcomes = list(parse_batch(io.BytesIO(jsonl([LINES[0], *middle, LINES[2]])), Item))
    assert len(outcomes) == len(middle) + 2
    assert pairs([outcomes[0], outcomes[-1]]) == [EXPECTED[0], EXPECTED[2]]
