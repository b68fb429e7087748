"""Where the commands read and write."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from structjson.testing import FakeGateway
from tests.batch.records import answer, write
from tests.cli.common import COMMAND, ITEM

PREPARE = ("prepare", "prompts.txt", "-m", "gpt-4.1-mini")
MAP = ("map", "prompts.txt", "-m", "m", "--base-url")
VALIDATE = ("validate", "replies.jsonl")


@pytest.fixture(autouse=True)
def files(cli):
    Path("prompts.txt").write_text("A pen")
    write(Path("replies.jsonl"), [answer(1)])
    cli(*PREPARE, *ITEM, "-o", "requests.jsonl")


@pytest.fixture
def url():
    with FakeGateway({"name": "pen"}).serve() as url:
        yield url


@pytest.mark.parametrize("module", ["shop", "shop.py"])
@pytest.mark.parametrize("victim", ["shop.py", "shop_base.py", "link"])
def test_no_output_overwrites_the_code_behind_the_type(cli, url, module, victim):
    code = {"shop.py": "from shop_base import Item", "shop_base.py": "from tests.batch.records import Item"}
    for name, text in code.items():
        Path(name).write_text(text)
        sys.modules.pop(name.removesuffix(".py"), None)
    Path("link").symlink_to("shop.py")
    for command in [
        (*VALIDATE, "-o"),
        (*VALIDATE, "--summary"),
        (*VALIDATE, "--requests", "requests.jsonl", "--follow-up"),
        (*PREPARE, "-o"),
        (*MAP, url, "-o"),
        (*MAP, url, "-o", "results.jsonl", "--summary"),
    ]:
        assert cli(*command, victim, "--type", f"{module}:Item").is_one_error(2, "somewhere else")
    assert {name: Path(name).read_text() for name in code} == code


def test_a_dash_is_stdout_or_is_refused(cli, url):
    for command in (VALIDATE, PREPARE):
        assert cli(*command, *ITEM, "-o", "-") == cli(*command, *ITEM)
    for command in (VALIDATE, (*MAP, url)):
        assert cli(*command, *ITEM, "-o", f"{command[0]}.jsonl", "--summary", "-").rows[0]["total"] == 1
    assert cli(*VALIDATE, "--summary", "-").is_one_error(2, "only one")
    assert cli(*VALIDATE, "--requests", "requests.jsonl", "--follow-up", "-").is_one_error(2, "name a file")
    assert cli(*MAP, url, *ITEM, "-o", "-").is_one_error(2, "name a file")
    assert not Path("-").exists()


def test_a_module_that_exits_on_import_is_wrong_use(cli):
    Path("script.py").write_text("raise SystemExit")
    assert cli("parse", "--type", "script:Item", stdin="{}").is_one_error(2, "__main__")


def in_a_shell(words):
    return subprocess.run(f"{shlex.join(COMMAND)} {words}", shell=True, capture_output=True, text=True)


@pytest.mark.parametrize("words", ["parse <&-", "parse replies.jsonl >&-"])
def test_a_closed_stream_is_wrong_use(words):
    done = in_a_shell(words)
    assert (done.returncode, done.stderr.count("\n"), "is closed" in done.stderr) == (2, 1, True)


def test_without_stderr_the_data_stays_clean():
    done = in_a_shell("validate replies.jsonl 2>&-")
    assert (done.returncode, json.loads(done.stdout)["ok"]) == (0, True)
