"""The shape of a Python type, read from Pydantic's core schema.

Its JSON Schema would not do: that hides second aliases, strictness and the user's validators.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from enum import Enum
from functools import cached_property
from typing import Any

from structjson.targets.shape import ANYTHING, Field, Form, Shape, choice_forms

Node = Mapping[str, Any]

_SCALARS = {"str": "string", "int": "integer", "float": "number", "bool": "boolean", "none": "null"}
_FORMATTED = {"date", "time", "datetime", "timedelta", "uuid", "url", "multi-host-url", "bytes"}
_ARRAYS = {"list", "set", "frozenset", "generator", "deque"}
_MAPS = {"dict", "ordered-dict", "frozendict", "counter"}
_RECORDS = {"model-fields", "typed-dict", "dataclass-args"}
# Nodes that pass their input on, and the key of the node that gets it.
_WRAPPERS = {
    "definitions": "schema",
    "default": "schema",
    "custom-error": "schema",
    "model": "schema",
    "dataclass": "schema",
    "function-after": "schema",
    "function-before": "schema",
    "function-wrap": "schema",
    "json-or-python": "json_schema",
    "lax-or-strict": "lax_schema",
}
# Nodes that treat parsed JSON exactly as they treat JSON text, unless they are strict.
_SAME_IN_PYTHON = {
    *_SCALARS,
    "any",
    "literal",
    "enum",
    "date",
    "datetime",
    "decimal",
    "list",
    "dict",
    "nullable",
} | {
    *("definitions", "definition-ref", "default", "function-after", "no-info", "tagged-union"),
    *("model", "model-fields", "model-field", "typed-dict", "typed-dict-field"),
}


def _nodes(node: object) -> Iterator[Node]:
    if isinstance(node, dict):
        is_node = isinstance(node.get("type"), str)
        if is_node:
            yield node
        for key, child in node.items():
            if not (is_node and key in ("metadata", "serialization", "default", "computed_fields")):
                yield from _nodes(child)
    elif isinstance(node, list | tuple):
        for child in node:
            yield from _nodes(child)


class TypeShapes:
    """The shapes within one core schema."""

    def __init__(self, root: Node) -> None:
        self._nodes = list(_nodes(root))
        self.definitions: list[Node] = root.get("definitions", [])
        self._by_ref = {node["ref"]: node for node in self._nodes if "ref" in node}
        self._shapes: dict[tuple[int, int], Shape] = {}
        self.by_class: dict[type, Form] = {}

    @cached_property
    def same_in_python(self) -> bool:
        """Whether parsed JSON may be validated as it is, which spares parsing the text again."""
        return all(
            node["type"] in _SAME_IN_PYTHON
            and not (node.get("strict") or node.get("custom_init") or node.get("config", {}).get("strict"))
            and node.get("keys_schema", {"type": "str"})["type"] in ("str", "any")
            for node in self._nodes
        )

    @cached_property
    def reads_decimals(self) -> bool:
        """Whether every fraction may be given as a `Decimal`: a field wants one, and none keeps one."""
        kinds = {node["type"] for node in self._nodes}
        keeps_extras = any(
            "allow" in (node.get("extra_behavior"), node.get("config", {}).get("extra_fields_behavior"))
            for node in self._nodes
        )
        return self.same_in_python and "decimal" in kinds and not ("any" in kinds or keeps_extras)

    def shape(self, node: Node | None, config: Node) -> Shape:
        if node is None:
            return ANYTHING
        key = id(node), id(config)
        if key not in self._shapes:
            self._shapes[key] = Shape(lambda: self._forms(node, config, {}, ()), (node, config))
        return self._shapes[key]

    def _forms(self, node: Node, config: Node, traits: Node, refs: tuple[str, ...]) -> Iterator[Form]:
        kind = node["type"]
        config = node.get("config", config)
        if _is_guard(node):
            traits = {**traits, "guarded": True}
        if kind in ("model", "dataclass") and not node.get("root_model"):
            traits = {**traits, "cls": node["cls"]}
        if kind == "definition-ref":
            if (ref := node["schema_ref"]) not in refs:
                yield from self._forms(self._by_ref[ref], config, traits, (*refs, ref))
        elif inner := _alternatives(node):
            for alternative in inner:
                yield from self._forms(alternative, config, traits, refs)
        else:
            strict = node.get("strict", config.get("strict", False))
            yield from self._own_forms(node, config, {**traits, "strict": strict, "source": (node, config)})

    def _own_forms(self, node: Node, config: Node, traits: Node) -> list[Form]:
        kind = node["type"]
        if kind in _SCALARS:
            return [Form(_SCALARS[kind], **traits)]
        if kind in _FORMATTED:
            return [Form("string", formatted=True, **traits)]
        if kind == "decimal":
            return [Form("number", exact=True, **traits), Form("string", formatted=True, **traits)]
        if kind == "json":
            return [Form("string", formatted=True, embedded=self.shape(node.get("schema"), config), **traits)]
        if kind in ("literal", "enum"):
            choices = node.get("expected") or node["members"]
            return choice_forms([c.value if isinstance(c, Enum) else c for c in choices], **traits)
        if kind in _ARRAYS:
            return [Form("array", rest=self.shape(node.get("items_schema"), config), **traits)]
        if kind == "tuple":
            items = [self.shape(item, config) for item in node["items_schema"]]
            end = node.get("variadic_item_index", len(items))
            return [Form("array", prefix=items[:end], rest=next(iter(items[end:]), None), **traits)]
        if kind in _MAPS:
            return [Form("object", rest=self.shape(node.get("values_schema"), config), **traits)]
        if kind in _RECORDS:
            return [self._record(node, config, traits)]
        if kind == "named-tuple":
            items = [self.shape(field["schema"], config) for field in node["fields"]]
            return [Form("array", prefix=items, **traits), self._record(node, config, traits)]
        return [Form("any", **traits)]

    def _record(self, node: Node, config: Node, traits: Node) -> Form:
        fields = node["fields"]
        named = fields.items() if isinstance(fields, dict) else [(field["name"], field) for field in fields]
        extra = node.get("extra_behavior") or config.get("extra_fields_behavior", "ignore")
        form = Form(
            "object",
            fields=[self._field(name, field, config) for name, field in named if field.get("init", True)],
            drops_unknown=extra == "ignore",
            **traits,
        )
        if extra == "allow" and (not fields or "extras_schema" in node):
            form.rest = self.shape(node.get("extras_schema"), config)
        if form.cls:
            self.by_class[form.cls] = form
        return form

    def _field(self, name: str, node: Node, config: Node) -> Field:
        alias = node.get("validation_alias") if config.get("validate_by_alias", True) else None
        paths = [[alias]] if isinstance(alias, str) else alias or []
        paths = paths if not paths or isinstance(paths[0], list) else [paths]
        if not paths or config.get("validate_by_name"):
            paths = [*paths, [name]]
        keys = tuple(dict.fromkeys(path[0] for path in paths))
        # An alias path reaches into the value under its key, of which we then know nothing.
        shape = self.shape(node["schema"], config) if all(len(path) == 1 for path in paths) else ANYTHING
        return Field(name, keys, shape, node.get("required", True) and node["schema"]["type"] != "default")


def _is_guard(node: Node) -> bool:
    return bool(
        node["type"] in ("function-before", "function-wrap", "function-plain")
        or node.get("custom_init")
        or callable(node.get("discriminator"))
        or node.get("missing")
        or node.get("on_error", "raise") != "raise"
    )


def _alternatives(node: Node) -> list[Node]:
    kind = node["type"]
    if "json_schema_input_schema" in node:
        return [node["json_schema_input_schema"]]
    if kind in _WRAPPERS:
        return [node[_WRAPPERS[kind]]]
    if kind == "nullable":
        return [node["schema"], {"type": "none"}]
    if kind == "chain":
        return [node["steps"][0]]
    if kind == "union":
        return [choice[0] if isinstance(choice, tuple) else choice for choice in node["choices"]]
    if kind == "tagged-union":
        return list({id(choice): choice for choice in node["choices"].values()}.values())
    return []
