import tomllib

import pytest
from pydantic import BaseModel

import structjson
from structjson.cli import main
from structjson.testing import MODELS, Failure, FakeGateway, Model, Reply
from tests.gateway.tables import read_table


class City(BaseModel):
    name: str


@pytest.fixture
def probe(tmp_path, monkeypatch, capsys):
    """Runs the command against a gateway, and gives its status, its table and its stderr."""
    monkeypatch.chdir(tmp_path)

    def probe(gateway, *arguments):
        with gateway.serve() as url:
            status = main(["probe", *arguments, "--base-url", url])
        out, err = capsys.readouterr()
        return status, read_table(out), err

    return probe


def written_rows(folder):
    (host,) = tomllib.loads((folder / "matrix.toml").read_text())["hosts"].values()
    return host["rows"]


def test_reproduces_the_seven_rows(probe):
    gateway = FakeGateway()
    status, table, _ = probe(gateway, *MODELS)
    columns = ("json_schema", "json_object", 'Needs "json"', "Reasoning", "Plain JSON")
    assert status == 0
    assert {model: tuple(row[name] for name in columns) for model, row in table.items()} == {
        "gpt-4.1-mini": ("enforced", "enforced", "no", "none", "yes"),
        "gemini-3.1-flash-lite": ("enforced", "enforced", "no", "none", "yes"),
        "grok-4.3": ("enforced", "enforced", "no", "reasoning_content", "yes"),
        "gpt-5.4-mini": ("enforced", "refused", "no", "inline", "no"),
        "qwen3.6-plus": ("any JSON", "enforced", "yes", "reasoning_content", "yes"),
        "claude-haiku-4-5": ("ignored", "refused", "no", "none", "no"),
        "glm-5.1": ("ignored", "enforced", "no", "reasoning_content", "yes"),
    }
    assert sum(int(row["Requests"]) for row in table.values()) == len(gateway.requests) <= 7 * len(MODELS)


@pytest.mark.parametrize("drops_tools", [False, True])
def test_with_its_file_every_model_takes_one_request(drops_tools, tmp_path):
    gateway, file = FakeGateway(drops_tools=drops_tools), tmp_path / "matrix.toml"
    with gateway.serve() as url:
        assert main(["probe", *MODELS, "--base-url", url, "--out", str(file)]) == 0
    for model in MODELS:
        sdk = FakeGateway(City(name="Oslo"), drops_tools=drops_tools).openai(url)
        result = structjson.Client(model, openai=sdk, matrix=file).run(City, "Oslo")
        assert (result.value, len(result.attempts)) == (City(name="Oslo"), 1)


def test_a_host_with_other_habits(probe, tmp_path):
    def host(request):
        if "max_tokens" in request.body:
            message = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
            return Failure(400, {"error": {"message": message}})
        if request.body.get("tool_choice") == "required":
            return Reply(tool_arguments="{}")
        return Reply('"A sentence in quotes."', hidden_tokens=5)

    _, table, _ = probe(FakeGateway(host), "m[1]")
    assert table["m[1]"]["Tools"] == 'only as "required"'
    (row,) = written_rows(tmp_path)
    assert (row["modes"], row["tool_choice"]) == (["tool", "prompt"], "required")
    assert (row["reasoning"], row["limit_field"]) == ("tokens", "max_completion_tokens")


@pytest.mark.parametrize("trouble", [Failure(503), Reply(reasoning="Hmm", finish_reason="length")])
def test_no_evidence_is_not_a_refusal(trouble, probe, tmp_path):
    gateway = FakeGateway(lambda request: trouble if request.mode == "json_schema" else None)
    _, table, _ = probe(gateway, "m")
    assert (table["m"]["json_schema"], table["m"]["json_object"]) == ("unknown", "enforced")
    assert not written_rows(tmp_path)[0]["confirmed"]
    assert len(gateway.requests) <= 9


def test_a_busy_host_is_asked_again(probe):
    _, table, _ = probe(FakeGateway(Failure(429), None, models={"m": Model(tools="refused")}), "m")
    assert (table["m"]["json_schema"], table["m"]["Tools"]) == ("enforced", "refused")


def test_an_unknown_model_costs_only_its_own_row(probe, tmp_path):
    missing = Failure(404, {"error": {"message": "The model `typo` does not exist"}})
    status, table, err = probe(FakeGateway(missing, None), "typo", "m")
    assert (status, list(table), len(written_rows(tmp_path))) == (1, ["m"], 1)
    assert "typo was not measured" in err


@pytest.mark.parametrize("out", ["mine.toml", "missing/matrix.toml", ".", "-"])
def test_an_unusable_output_is_refused_before_any_request(out, probe, tmp_path):
    (tmp_path / "mine.toml").write_text("mine")
    gateway = FakeGateway()
    status, _, err = probe(gateway, "m", "--out", out)
    assert (status, gateway.requests, len(err.splitlines())) == (2, [], 1)
    assert (tmp_path / "mine.toml").read_text() == "mine"


@pytest.mark.parametrize("name", ["office", "Office"])
def test_the_file_works_alone_and_keeps_the_rows_of_the_user(name, tmp_path):
    mine, out, gateway = tmp_path / "mine.toml", tmp_path / "out.toml", FakeGateway()
    with gateway.serve() as url:
        text = f"""version = 1
            [hosts.{name}]
            base_urls = ["{url}"]
            rows = [{{models = ["m"], modes = ["prompt"]}}, {{models = ["other"], modes = ["tool"]}}]"""
        mine.write_text(text)
        command = ["probe", "m", "--base-url", url, "--matrix", str(mine), "--force", "--out"]
        assert (main([*command, str(mine)]), gateway.requests, mine.read_text()) == (2, [], text)
        assert main([*command, str(out)]) == 0
    measured, other = (structjson.support(model, base_url=url, matrix=out) for model in ("m", "other"))
    assert (measured.provider, measured.modes[0], other.modes) == ("office", "json_schema", ("tool",))


def test_keys_stay_home(probe, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai")
    monkeypatch.setenv("MY_KEY", "sk-for-this-host")
    gateway = FakeGateway(Failure(401, {"error": {"message": "Bad key sk-for-this-host"}}), None)
    _, _, err = probe(gateway, "a", "b", "--api-key-env", "MY_KEY")
    assert {sent.headers["authorization"] for sent in gateway.requests} == {"Bearer sk-for-this-host"}
    assert "sk-for" not in err + (tmp_path / "matrix.toml").read_text()
    gateway.requests.clear()
    probe(gateway, "a", "--force")
    assert {sent.headers.get("authorization") for sent in gateway.requests} == {None}
