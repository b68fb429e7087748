"""BAML's parser for a JSON Schema, which BAML only offers behind its own language."""

import os
from itertools import count
from types import ModuleType

os.environ.setdefault("BAML_LOG", "off")

from baml_py import BamlRuntime

SCALARS = {"string": "string", "integer": "int", "number": "float", "boolean": "bool", "null": "null"}
FUNCTION = 'function Read() -> %s {\n client "openai/gpt-4o"\n prompt #"unused"#\n}'


def baml_parser(schema):
    """A function from a reply to the plain value that BAML reads from it."""
    classes, keys, numbers = [], {}, count()

    def type_of(node):
        if "$ref" in node:
            return type_of(schema["$defs"][node["$ref"].rpartition("/")[2]])
        if "anyOf" in node:
            return "(" + " | ".join(map(type_of, node["anyOf"])) + ")"
        if "enum" in node:
            return "(" + " | ".join(f'"{v}"' if isinstance(v, str) else str(v) for v in node["enum"]) + ")"
        if node["type"] == "array":
            return type_of(node["items"]) + "[]"
        if node["type"] != "object":
            return SCALARS[node["type"]]
        if "properties" not in node:
            return f"map<string, {type_of(node['additionalProperties'])}>"
        return class_of(node)

    def class_of(node):
        name, lines = f"Class{next(numbers)}", []
        for key, member in node["properties"].items():
            field, required = f"field{next(numbers)}", key in node.get("required", ())
            keys[field] = key, required
            lines.append(f' {field} {type_of(member)}{"" if required else "?"} @alias("{key}")')
        classes.append(f"class {name} {{\n" + "\n".join(lines) + "\n}")
        return name

    class Types(ModuleType):
        """Stands in for the generated module, giving dicts for its classes."""

        def __getattr__(self, name):
            return self

        def __call__(self, **fields):
            return self.model_validate(fields)

        def model_validate(self, fields):
            return {keys[f][0]: value for f, value in fields.items() if value is not None or keys[f][1]}

    root = type_of(schema)
    runtime = BamlRuntime.from_files("baml_src", {"read.baml": "\n".join([*classes, FUNCTION % root])}, {})
    types, context = Types("types"), runtime.create_context_manager()
    return lambda text: runtime.parse_llm_response(
        "Read", text, types, types, types, False, context, None, None, {}
    )
