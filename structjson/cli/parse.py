from pathlib import Path
from typing import Annotated

import typer

from structjson.cli.inputs import load_target, read_text
from structjson.cli.options import Pick, Schema, Type, input_file
from structjson.cli.terminal import note, print_json


def parse(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A model's raw reply; - is stdin.")] = Path(
        "-"
    ),
    schema: Schema = None,
    type_name: Type = None,
    pick: Pick = None,
    explain: Annotated[bool, typer.Option("--explain", help="List every repair on stderr.")] = False,
) -> None:
    """Print the JSON value in one raw reply.

    \b
    structjson parse reply.txt --schema invoice.schema.json
    echo "{'total': 12,}" | structjson parse
    """
    from structjson import parsing

    target = load_target(schema, type_name, required=False)
    parsed = parsing.explain(read_text(input_file(file)), target.spec, pick=pick)
    print_json(parsed.value, target)
    for repair in parsed.repairs if explain else ():
        note(f"{repair.kind} at {repair.where}")
