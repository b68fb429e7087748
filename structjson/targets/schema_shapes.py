"""The shape of a JSON Schema."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, islice, product
from typing import Any
from urllib.parse import unquote

from structjson.targets.shape import ANYTHING, Field, Form, Path, Shape, choice_forms, either

_ALL_KINDS = ("object", "array", "string", "number", "boolean", "null")
_IMPLIED_KINDS = {
    "properties": "object",
    "additionalProperties": "object",
    "required": "object",
    "items": "array",
    "prefixItems": "array",
}
_CONDITIONALS = ("then", "else")
_MOST_ALTERNATIVES = 512

# Subschemas that all apply at once, each by its path from the root.
_Parts = tuple[Path, ...]


class SchemaShapes:
    """The shapes within one schema. A reference to anything outside it is taken as "anything"."""

    def __init__(self, root: dict[str, Any]) -> None:
        self._root = root
        self._shapes: dict[_Parts, Shape] = {}
        self._named = dict(_named_places(root, ()))

    def shape(self, parts: _Parts) -> Shape:
        if not parts:
            return ANYTHING
        if parts not in self._shapes:
            self._shapes[parts] = Shape(lambda: self._forms(parts), parts)
        return self._shapes[parts]

    def _node(self, path: Path) -> dict[str, Any]:
        node: Any = self._root
        try:
            for step in path:
                node = node[int(step) if isinstance(node, list) else step]
        except (LookupError, TypeError, ValueError):
            return {}
        return node if isinstance(node, dict) else {}

    def _forms(self, parts: _Parts) -> Iterator[Form]:
        for alternative in _combine([self._alternatives(path, ()) for path in parts]):
            yield from self._plain_forms(alternative)

    def _alternatives(self, path: Path, seen: _Parts) -> list[_Parts]:
        """One subschema with its references and combinators multiplied out."""
        if path in seen:
            return []
        node, seen = self._node(path), (*seen, path)
        factors: list[list[_Parts]] = [[(path,)]]
        ref = node.get("$ref")
        if isinstance(ref, str) and (ref == "#" or ref.startswith("#/")):
            steps = unquote(ref).split("/")[1:]
            pointer = tuple(step.replace("~1", "/").replace("~0", "~") for step in steps)
            factors.append(self._alternatives(pointer, seen))
        elif isinstance(ref, str) and (place := self._named.get(ref.rpartition("/")[2])) is not None:
            factors.append(self._alternatives(place, seen))
        for keyword in ("allOf", "anyOf", "oneOf"):
            count = len(node.get(keyword, ()))
            branches = [self._alternatives((*path, keyword, index), seen) for index in range(count)]
            if keyword == "allOf":
                factors += branches
            elif branches:
                factors.append([parts for branch in branches for parts in branch])
        return _combine(factors)

    def _plain_forms(self, parts: _Parts) -> list[Form]:
        nodes = [self._node(path) for path in parts]
        for node in nodes:
            if "const" in node or "enum" in node:
                return choice_forms([node["const"]] if "const" in node else node["enum"])
        return [self._form(kind, parts) for kind in _kinds(nodes)]

    def _form(self, kind: str, parts: _Parts) -> Form:
        if kind == "object":
            return self._object(parts)
        if kind == "array":
            return self._array(parts)
        return Form(kind, formatted=any("format" in self._node(path) for path in parts))

    def _object(self, parts: _Parts) -> Form:
        places: dict[str, _Parts] = {}
        required: list[str] = []
        for path in parts:
            node = self._node(path)
            required += node["required"] if isinstance(node.get("required"), list) else []
            for key in node.get("properties", ()):
                places[key] = (*places.get(key, ()), (*path, "properties", key))
        conditional = [self._node((*path, name, "properties")) for path in parts for name in _CONDITIONALS]
        dependents = [self._node((*path, "dependentSchemas")).values() for path in parts]
        conditional += [node.get("properties", {}) for node in chain(*dependents) if isinstance(node, dict)]
        keys = dict.fromkeys([*places, *required, *(key for keys in conditional for key in keys)])
        fields = [Field(key, (key,), self.shape(places.get(key, ())), key in required) for key in keys]
        rest = [self.shape((place,)) for place in self._places(parts, "additionalProperties")]
        for place in self._places(parts, "patternProperties"):
            rest += [ANYTHING] * bool(self._node(place))
        return Form("object", fields=fields, rest=either(rest) if rest else None if fields else ANYTHING)

    def _array(self, parts: _Parts) -> Form:
        for path, keyword in product(parts, ("prefixItems", "items")):
            if isinstance(items := self._node(path).get(keyword), list):
                prefix = [self.shape(((*path, keyword, index),)) for index in range(len(items))]
                return Form("array", prefix=prefix, rest=self.shape(self._places(parts, "items")))
        return Form("array", rest=self.shape(self._places(parts, "items")))

    def _places(self, parts: _Parts, keyword: str) -> _Parts:
        return tuple((*path, keyword) for path in parts if self._node((*path, keyword)))


def _named_places(node: Any, path: Path) -> Iterator[tuple[str, Path]]:
    """Each anchor and id, by how a reference to it ends."""
    if isinstance(node, dict):
        for keyword, prefix in (("$anchor", "#"), ("$id", "")):
            if isinstance(name := node.get(keyword), str):
                yield prefix + name.rpartition("/")[2], path
    if isinstance(node, dict | list):
        for step, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _named_places(child, (*path, step))


def _combine(factors: list[list[_Parts]]) -> list[_Parts]:
    return [sum(choice, ()) for choice in islice(product(*factors), _MOST_ALTERNATIVES)]


def _kinds(nodes: list[dict[str, Any]]) -> list[str]:
    declared = [node["type"] for node in nodes if "type" in node]
    if not declared:
        implied = [kind for node in nodes for keyword, kind in _IMPLIED_KINDS.items() if keyword in node]
        return implied[:1] or ["any"]
    allowed = [{kinds} if isinstance(kinds, str) else set(kinds) for kinds in declared]
    kinds = [kind for kind in _ALL_KINDS if all(kind in kinds for kinds in allowed)]
    if "number" not in kinds and all(kinds & {"integer", "number"} for kinds in allowed):
        kinds.append("integer")
    return kinds
