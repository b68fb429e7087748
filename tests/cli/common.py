import json
import sys
from pathlib import Path

import jsonschema

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "structjson"]
ITEM = ("--type", "tests.batch.records:Item")


def check_against(name, *documents):
    validator = jsonschema.Draft202012Validator(
        json.loads((ROOT / "schemas" / f"{name}.schema.json").read_text())
    )
    validator.check_schema(validator.schema)
    for document in documents:
        validator.validate(document)
