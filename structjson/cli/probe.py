"""`structjson probe`: measure models on the user's endpoint, print the table and write a matrix file."""

import datetime
import glob
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import urlsplit

import typer

from structjson.cli import options
from structjson.cli.terminal import note, print_table
from structjson.errors import ConfigError, ProviderError, RefusalError

if TYPE_CHECKING:
    from structjson.calling import Client
    from structjson.cli.probe_checks import Findings

HEADER = (
    *("Model", "json_schema", "json_object", "Tools", 'Needs "json"'),
    *("Reasoning", "Plain JSON", "max_completion_tokens", "Requests"),
)


def probe(
    models: Annotated[list[str], typer.Argument(metavar="MODEL...", help="As their host names them.")],
    provider: options.Provider = None,
    base_url: options.BaseUrl = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The matrix file to write.")] = Path(
        "matrix.toml"
    ),
    force: Annotated[bool, typer.Option("--force", help="Replace that file if it exists.")] = False,
    max_tokens: Annotated[int, typer.Option(metavar="N", min=1, help="The most tokens for a reply.")] = 2048,
    param: options.Params = None,
    matrix: options.Matrix = None,
    api_key_env: options.ApiKeyEnv = None,
    headers: options.Headers = None,
    timeout: options.Timeout = None,
) -> None:
    """Measure which ways of asking for JSON work on your endpoint.

    structjson probe glm-5.1 qwen3.6-plus --provider apiyi

    Each model gets 5 to 7 short requests, and at most 2 repeats if the host is busy. Give the file that
    this writes to Client(matrix=...) or --matrix.
    """
    from structjson.calling import Client
    from structjson.providers import dump_matrix

    _check_output(out, force)
    reach = options.Calling(
        models[0],
        provider,
        base_url,
        matrix=matrix,
        api_key_env=api_key_env,
        headers=headers,
        timeout=timeout,
    )
    with Client(**reach.client_options()) as client:
        found = _measure(client, models, max_tokens, options.params_from(param) or {})
        document = _document(client, found)
    if found:
        print_table(HEADER, [_cells(model, findings) for model, findings in found.items()])
        out.write_text(dump_matrix(document), encoding="utf-8")
        note(f"Wrote {out}. Give it to Client(matrix=...) or --matrix.")
    if found.keys() != set(models):
        raise typer.Exit(1)


def _check_output(out: Path, force: bool) -> None:
    """Before any request is paid for."""
    if out.is_dir() or not out.parent.is_dir():
        raise ConfigError(f"--out must name a file in a folder that exists, not {out}.")
    if out.exists() and not force:
        raise ConfigError(f"{out} exists. Name another file with --out, or replace it with --force.")


def _measure(
    client: "Client", models: list[str], max_tokens: int, params: dict[str, Any]
) -> dict[str, "Findings"]:
    from structjson.calling import send_body
    from structjson.cli.probe_checks import Probe

    found = {}
    for model in dict.fromkeys(models):
        note(f"Probing {model}")
        try:
            found[model] = Probe(lambda body: send_body(client, params | body), model, max_tokens).run()
        except (ProviderError, RefusalError) as error:
            note(f"structjson: {model} was not measured. {error}")
    return found


def _cells(model: str, found: "Findings") -> list[object]:
    tools = 'only as "required"' if found.tool_choice == "required" else found.tools
    needs_word, plain = ("yes" if flag else "no" for flag in (found.needs_json_word, found.plain))
    return [
        *(model, found.json_schema, found.json_object, tools, needs_word),
        *(found.reasoning, plain, found.max_completion_tokens, found.requests),
    ]


def _document(client: "Client", found: dict[str, "Findings"]) -> dict[str, Any]:
    from structjson.calling import location

    host, url = location(client)
    entry: dict[str, Any] = {"rows": [_row(model, findings) for model, findings in found.items()]}
    # A known host keeps its addresses: one more would be sent that host's key from the environment.
    if host.name != "unknown":
        return {"hosts": {host.name: entry}}
    return {"hosts": {urlsplit(url).netloc: {"base_urls": [url.rstrip("/")], **entry}}}


def _row(model: str, found: "Findings") -> dict[str, Any]:
    verdicts = {"json_schema": found.json_schema, "json_object": found.json_object, "tools": found.tools}
    row = {
        "models": [glob.escape(model)],
        "modes": found.modes,
        "reasoning": found.reasoning,
        "limit_field": found.limit_field,
        "note": "; ".join(f"{feature}: {verdict}" for feature, verdict in verdicts.items()),
        "source": "structjson probe",
        "date": datetime.date.today(),
        "confirmed": "unknown" not in verdicts.values(),
    }
    return row | {"tool_choice": found.tool_choice} if found.tool_choice else row
