import pytest

import structjson
from scripts.local_server import MODEL
from structjson.cli import main
from tests.gateway.tables import read_table

pytestmark = pytest.mark.real

COLUMNS = ("json_schema", "json_object", "Tools", "max_completion_tokens")


@pytest.mark.parametrize(
    ("server", "verdicts", "modes"),
    [
        ("llama_cpp", ("enforced", "ignored", "ignored", "enforced"), ("json_schema", "prompt")),
        ("ollama", ("enforced", "enforced", "refused", "ignored"), ("json_schema", "json_object", "prompt")),
    ],
)
def test_probe_finds_the_known_quirks(server, verdicts, modes, request, tmp_path, capsys):
    url, file = request.getfixturevalue(server), tmp_path / "matrix.toml"
    steady = ["--max-tokens", "40", "--param", "temperature=0"]
    assert main(["probe", MODEL, "--base-url", url, "--out", str(file), *steady]) == 0
    row = read_table(capsys.readouterr().out)[MODEL]
    assert tuple(row[name] for name in COLUMNS) == verdicts
    assert structjson.support(MODEL, base_url=url, matrix=file).modes == modes
