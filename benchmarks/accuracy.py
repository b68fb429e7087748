"""Right, refused and wrong answers on the project's own labelled replies, for us and the peers."""

import json
from collections import Counter

import fast_json_repair
import json_repair
import jsonschema
import repairjson
from instructor.v2.core.json import extract_json_from_codeblock
from langchain_core.utils.json import parse_json_markdown
from pydantic import TypeAdapter
from pydantic_ai._utils import strip_markdown_fences

import structjson
from benchmarks.measure import print_table
from benchmarks.peers import baml_parser
from tests.parsing.cases import CASES, as_json, as_type


def through_pydantic(to_json_text):
    def read(text, schema):
        type_ = as_type(schema)
        return as_json(TypeAdapter(type_).validate_json(to_json_text(text)), type_)

    return read


def through_baml(text, schema):
    value = baml_parser(schema)(text)
    jsonschema.validate(value, schema)
    return value


READERS = {
    "structjson": lambda text, schema: as_json(structjson.parse(text, type_ := as_type(schema)), type_),
    "BAML": through_baml,
    "json_repair": through_pydantic(json_repair.repair_json),
    "fast-json-repair": through_pydantic(fast_json_repair.repair_json),
    "repairjson": through_pydantic(repairjson.repair),
    "instructor": through_pydantic(extract_json_from_codeblock),
    "pydantic-ai": through_pydantic(strip_markdown_fences),
    "LangChain": through_pydantic(lambda text: json.dumps(parse_json_markdown(text))),
}


def verdict(read, case):
    """An error of any kind is right where the label is an error."""
    try:
        value = read(case["text"], case["schema"])
    except Exception:
        return "refused" if "expect" in case else "right"
    return "right" if "expect" in case and value == case["expect"] else "wrong"


if __name__ == "__main__":
    counts = {name: Counter(verdict(read, case) for case in CASES) for name, read in READERS.items()}
    rows = [[name, count["right"], count["refused"], count["wrong"]] for name, count in counts.items()]
    print(f"We wrote these {len(CASES)} cases, and our parser was built to pass them.\n")
    print_table(["Library", "Right", "Refused", "Wrong value"], rows)
