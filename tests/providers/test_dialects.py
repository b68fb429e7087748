import copy
import enum
import json
import re
from typing import Annotated, Any, Generic, Literal, TypeVar

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from jsonschema import Draft3Validator, Draft202012Validator
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, create_model

from structjson import ConfigError, InvalidError
from structjson.parsing import read_reply
from structjson.providers import load_matrix, rewrite_of
from structjson.targets import compile_target
from structjson.testing import Answer, FakeGateway
from tests.providers.common import OSLO, City, route

T = TypeVar("T")
HOSTS = [
    ("gpt-4.1", "openai"),
    ("ft:gpt-4.1:me", "openai"),
    ("claude", "anthropic"),
    ("gemini", "gemini"),
    ("grok", "xai"),
    ("m", "openrouter"),
    ("m", "fireworks"),
    ("m", "llamacpp"),
]


class Colour(enum.Enum):
    RED = "red"
    BLUE = "blue"


class Cat(BaseModel):
    kind: Literal["cat"] = "cat"
    lives: int = 9


class Dog(BaseModel):
    kind: Literal["dog", "puppy"] = "dog"
    colour: Colour = Field(Colour.RED, description="Of the coat")


class Tree(BaseModel):
    label: str
    children: list["Tree"] = []
    twin: "Tree | None" = Field(None, description="Its mirror")


class Page(BaseModel, Generic[T]):
    items: list[T]
    next: str | None = "start"


class 发票(BaseModel):
    金额: int = Field(ge=1, le=100)
    code: str = Field("A1", pattern=r"^[A-Z]\d$", max_length=2)


class Roomy(BaseModel):
    model_config = ConfigDict(extra="allow")
    properties: int


Pet = Annotated[Cat | Dog, Field(discriminator="kind")]
CASES = [
    (Pet, Dog(kind="puppy")),
    (list[Pet], [Cat(), Dog()]),
    (Tree, Tree(label="a", children=[Tree(label="b")])),
    (list[Tree], [Tree(label="a")]),
    (Page[City], Page[City](items=[OSLO], next=None)),
    (create_model("Shelf", page=Page[发票]), {"page": {"items": [{"金额": 5}]}}),
    (发票, 发票(金额=5)),
    (Roomy, Roomy(properties=1, more=[1])),
    (dict[str, City], {"no": OSLO}),
    (list[Any], [1, {"a": None}]),
    (tuple[str, int], ("a", 1)),
    (tuple[float, float], (1.5, 2.0)),
    (set[int], {1, 2}),
    (Colour, Colour.BLUE),
    (Literal["a", 1, None], 1),
    (int, 7),
    (City | None, None),
]


def sent_schema(body):
    if "tools" in body:
        return body["tools"][0]["function"]["parameters"]
    return body["response_format"]["json_schema"]["schema"]


def schema_for(spec, model, provider):
    target, chosen = compile_target(spec), route(model, provider)
    if "json_schema" not in chosen.modes(target):
        return None
    return sent_schema(chosen.request(target, "x", "json_schema").body)


@pytest.mark.parametrize("provider", load_matrix().hosts)
def test_every_kind_of_target_comes_back_right_on_every_host(provider):
    gateway = FakeGateway(lambda request: Answer(meant))
    client = gateway.client("gpt-4.1-mini" if provider in ("openai", "apiyi") else "m", provider=provider)
    for spec, given_value in CASES:
        value = TypeAdapter(spec).validate_python(given_value)
        meant = TypeAdapter(spec).dump_python(value, mode="json")
        result = client.run(spec, "x")
        assert (result.value, len(result.attempts)) == (value, 1), spec


def models(members):
    def build(fields):
        named = {f"f{i}": (kind, "default" if optional else ...) for i, (kind, optional) in enumerate(fields)}
        return create_model("Made", **named)

    return st.lists(st.tuples(members, st.booleans()), min_size=1, max_size=3).map(build)


TYPES = st.recursive(
    st.sampled_from([int, float, str, bool, Any, Colour, Literal["a", 1], Pet, Tree, Page[int], Roomy]),
    lambda inner: st.one_of(
        models(inner),
        inner.map(lambda kind: list[kind]),
        inner.map(lambda kind: dict[str, kind]),
        inner.map(lambda kind: kind | None),
        st.tuples(inner, st.sampled_from([bool, list[str]])).map(lambda pair: tuple[pair]),
    ),
    max_leaves=5,
)
SCHEMAS = st.recursive(
    st.sampled_from(
        [
            {"type": "string"},
            {"type": ["integer", "null"]},
            {"enum": ["a", 2, None]},
            {"const": True},
            {},
            {"$ref": "#/definitions/a~1b", "description": "d"},
            {"allOf": [{"$ref": "#/definitions/a~1b"}]},
        ]
    ),
    lambda inner: st.one_of(
        inner.map(lambda item: {"type": "array", "items": item}),
        inner.map(lambda item: {"anyOf": [item, {"type": "boolean"}]}),
        inner.map(lambda item: {"type": "object", "additionalProperties": item}),
        st.tuples(inner, inner | st.just({"type": "array", "items": {"$ref": "#"}})).map(
            lambda pair: {
                "type": "object",
                "properties": {"items": pair[0], "type": pair[1]},
                "required": ["items"],
            }
        ),
    ),
    max_leaves=5,
).map(lambda schema: {**schema, "definitions": {"a/b": {"type": "number"}}})
SCALARS = {"string": "text", "integer": 3, "number": 2.5, "boolean": False, "null": None}


def admitted(node, root, random, depth=0):
    """Some value that the schema admits. Past a depth it takes the ways that end."""

    def inner(child):
        return admitted(child if isinstance(child, dict) else {}, root, random, depth + 1)

    count = random.randint(0, 2) if depth < 6 else 0
    if "$ref" in node:
        return inner(root["$defs"][node["$ref"].removeprefix("#/$defs/")])
    if "anyOf" in node:
        return inner(random.choice(node["anyOf"]) if depth < 6 else node["anyOf"][-1])
    if "enum" in node:
        return random.choice(node["enum"])
    if node.get("type") == "array":
        size = node.get("minItems", count)
        return [inner(item) for item in node.get("prefixItems") or [node["items"]] * size]
    if node.get("type") == "object":
        names = [name for name in node.get("properties", ()) if name in node["required"] or count == 1]
        extras = {
            f"k{i}": inner(node["additionalProperties"])
            for i in range(count * bool(node["additionalProperties"]))
        }
        return {**{name: inner(node["properties"][name]) for name in names}, **extras}
    return SCALARS[node.get("type") or random.choice(list(SCALARS))]


@settings(
    derandomize=True, deadline=None, max_examples=200, database=None, suppress_health_check=list(HealthCheck)
)
@given(TYPES | SCHEMAS, st.randoms(use_true_random=True))
def test_what_a_rewritten_schema_admits_maps_back_to_the_target(spec, random):
    target = compile_target(spec)
    original = copy.deepcopy(target.schema)
    for model, provider in HOSTS:
        chosen = route(model, provider)
        if "json_schema" not in chosen.modes(target):
            continue
        request = chosen.request(target, "x", "json_schema")
        sent = sent_schema(request.body)
        if "minItems: 2" in json.dumps(sent):
            continue  # The length of a tuple is only described here.
        Draft202012Validator.check_schema(sent)
        written = admitted(sent, sent, random)
        Draft202012Validator(sent).validate(written)
        value = read_reply(json.dumps(written), target, rewrite=request.rewrite).value
        plain = (
            value
            if isinstance(spec, dict)
            else TypeAdapter(spec).dump_python(value, mode="json", exclude_unset=True)
        )
        Draft202012Validator(original).validate(plain)
        key = request.rewrite.root_key
        assert without_nulls(plain) == without_nulls(written[key] if key else written)
        assert rewrite_of(json.loads(json.dumps(request.body)), target) == request.rewrite
    assert target.schema == original


def without_nulls(value):
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


def nodes(value):
    if isinstance(value, dict):
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from nodes(item)


@pytest.mark.parametrize("spec", [spec for spec, _ in CASES])
def test_openai_strict_rules(spec):
    sent = schema_for(spec, "gpt-4.1", "openai")
    assert (sent is None) == (spec in (Roomy, dict[str, City], list[Any], tuple[str, int]))
    for node in nodes(sent):
        assert not node.keys() & {"oneOf", "allOf", "default", "const", "discriminator", "uniqueItems"}
        assert "$ref" not in node or (
            re.fullmatch(r"#/\$defs/\w+", node["$ref"], re.ASCII) and len(node) == 1
        )
        if node.get("type") == "object":
            assert (node["required"], node["additionalProperties"]) == (list(node["properties"]), False)


def test_what_a_dialect_cannot_say_is_described_and_still_checked():
    amount = schema_for(发票, "claude", "anthropic")["properties"]["金额"]
    assert amount == {"type": "integer", "description": "(minimum: 1, maximum: 100)"}
    with pytest.raises(InvalidError):
        FakeGateway({"金额": 101}).client("claude", provider="anthropic").extract(发票, "x")


@pytest.mark.parametrize(
    ("constraint", "kept"),
    [
        ({"pattern": "^[0-9]{3}$"}, True),
        ({"pattern": r"^\d+$"}, False),
        ({"pattern": "abc"}, False),
        ({"maxLength": 20}, True),
        ({"maxLength": 5000}, False),
        ({"format": "date"}, True),
        ({"format": "email"}, False),
    ],
)
def test_grammars_get_only_what_compiles(constraint, kept):
    sent = schema_for({"type": "string", **constraint}, "m", "ollama")["properties"]["value"]
    assert (constraint.keys() <= sent.keys(), "description" in sent) == (kept, not kept)


def test_a_title_is_kept_when_it_says_more_than_the_name():
    model = create_model("Row", unit_price=int, q=(int, Field(title="Quantity")))
    properties = schema_for(model, "gpt-4.1", "openai")["properties"]
    assert [node.get("description") for node in properties.values()] == [None, "Quantity."]


def test_an_old_draft_is_still_sent():
    old = Draft3Validator({"type": "object", "properties": {"a": {"type": "string", "required": True}}})
    assert schema_for(old, "gpt-4.1", "openai")["required"] == ["a"]


def test_what_cannot_be_held_takes_the_next_mode():
    nullable = create_model("Wide", **{f"f{i}": (int | None, ...) for i in range(17)})
    many = {"type": "string", "enum": [str(i) for i in range(1001)]}
    doubling = {
        f"d{i}": {"type": "object", "properties": {k: {"$ref": f"#/$defs/d{i + 1}"} for k in "ab"}}
        for i in range(40)
    }
    huge = {"$ref": "#/$defs/d0", "$defs": {**doubling, "d40": {"type": "integer"}}}
    both = {"allOf": [{"properties": {"a": {"type": "integer"}}}, {"properties": {"b": {"type": "integer"}}}]}
    for spec, provider in [
        (Tree, "anthropic"),
        (nullable, "anthropic"),
        (many, "openai"),
        (huge, "xai"),
        (both, "vllm"),
    ]:
        assert schema_for(spec, "gpt-4.1", provider) is None
    with pytest.raises(ConfigError, match="cannot express recursion"):
        route("claude", "anthropic", mode="json_schema").modes(compile_target(Tree))


@pytest.mark.parametrize(("spec", "value"), CASES)
def test_a_tool_can_carry_any_target(spec, value):
    target = compile_target(spec)
    request = route(mode="tool").request(target, "x", "tool")
    assert sent_schema(request.body)["type"] == "object"
    assert re.fullmatch(r"[a-zA-Z][\w-]{0,63}", request.body["tools"][0]["function"]["name"], re.ASCII)
    value = TypeAdapter(spec).validate_python(value)
    gateway = FakeGateway(Answer(TypeAdapter(spec).dump_python(value, mode="json")))
    assert gateway.client(mode="tool").extract(spec, "x") == value
    assert rewrite_of(request.body, target) == request.rewrite


class Refund(BaseModel):
    order: int
    reason: str = "none"


class Cancel(BaseModel):
    order: int
    when: str = "now"


class Note(BaseModel):
    order: int
    lines: list[str] = Field(default_factory=list)


@pytest.mark.parametrize("spec", [Refund | Cancel, list[Refund] | list[Cancel], Page[Refund] | Page[Cancel]])
def test_null_never_stands_for_the_key_that_tells_branches_apart(spec):
    cancel = schema_for(spec, "gpt-4.1", "openai")["$defs"]["Cancel"]
    assert Draft202012Validator(cancel).is_valid({"order": 1, "when": "now"})
    assert not Draft202012Validator(cancel).is_valid({"order": 1, "when": None})


def test_a_telling_key_with_no_default_to_write_takes_the_next_mode():
    result = FakeGateway(Note(order=1)).client("gpt-4.1", provider="openai").run(Refund | Note, "x")
    assert (result.value, result.mode) == (Note(order=1), "json_object")


def test_an_unwrapped_answer_is_not_taken_for_a_wrapped_one():
    Reading = create_model("Reading", value=int)
    assert FakeGateway('{"value": 3}').client().extract(Reading | None, "x") == Reading(value=3)
