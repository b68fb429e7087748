"""Whole processes that read one small reply: the library's import, and the command line's start."""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.measure import print_table, race

VALUE = {"name": "pen", "qty": 2}
SCHEMA = {"type": "object", "properties": {"name": {"type": "string"}, "qty": {"type": "integer"}}}
MODEL = "from pydantic import BaseModel\nclass Item(BaseModel):\n    name: str\n    qty: int\n"
PYDANTIC = f"{MODEL}print(Item.model_validate_json({json.dumps(VALUE)!r}).model_dump_json())"
OURS = f"""import sys, structjson
{MODEL}print(structjson.parse({json.dumps(VALUE)!r}, Item).model_dump_json())
assert "openai" not in sys.modules"""


def process(*command: str | Path) -> Callable[[], None]:
    def run() -> None:
        printed = subprocess.run(command, check=True, capture_output=True).stdout
        if json.loads(printed) != VALUE:
            raise SystemExit(f"{command[0]} printed {printed!r}")

    return run


def main() -> None:
    scripts = Path(sysconfig.get_path("scripts"))
    with tempfile.TemporaryDirectory() as folder:
        # An installed package has its bytecode. This gives both sides theirs, after one first run.
        os.environ.update(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=folder)
        reply, schema = Path(folder) / "reply.txt", Path(folder) / "item.schema.json"
        reply.write_text(f"```json\n{json.dumps(VALUE)[:-1]},}}\n```")
        schema.write_text(json.dumps(SCHEMA))
        parse, repair = (scripts / "structjson", "parse", reply), (scripts / "json_repair", reply)
        pairs = {
            "`import structjson` and one `parse`, to Pydantic alone": (
                (sys.executable, "-c", OURS),
                (sys.executable, "-c", PYDANTIC),
            ),
            "`structjson parse`, to `json_repair`": (parse, repair),
            "The same, both with `--schema`": ((*parse, "--schema", schema), (*repair, "--schema", schema)),
        }
        rows = []
        for name, (ours, theirs) in pairs.items():
            we, they = race({"ours": process(*ours), "theirs": process(*theirs)}, seconds=4).values()
            rows.append((name, f"{we * 1000:.0f} ms", f"{they * 1000:.0f} ms", f"{we / they:.2f}x"))
    print_table(("Start-up", "structjson", "Other", "Time taken (lower is better)"), rows)


if __name__ == "__main__":
    main()
