import subprocess
import sys

import pytest

from tests.cli.common import ROOT, check_against

PRINTS = {
    "parse_reply.py": "Nordlicht Paper asks for 13.5 EUR",
    "classify_tickets.py": "1 category='bug' urgent=False",
    "check_batch.py": "mail-5 truncated",
    "invoices.py": "",
}


@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.name)
def test_an_example_runs_from_any_folder(path, tmp_path):
    done = subprocess.run([sys.executable, path], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert PRINTS[path.name] in done.stdout


def test_the_example_schemas_accept_their_samples(cli):
    check_against("invoice", *cli("parse", ROOT / "examples/data/reply.txt").rows)
    check_against("ticket", {"category": "bug", "urgent": True, "summary": "The export crashes."})
