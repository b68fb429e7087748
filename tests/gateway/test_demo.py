import re

from structjson.cli import main
from structjson.testing import MODELS


def test_demo_takes_each_model_to_a_typed_result_in_one_request(capsys):
    assert main(["demo"]) == 0
    opening, *shown = re.split(rf"^(?:{'|'.join(MODELS)})$", capsys.readouterr().out, flags=re.MULTILINE)
    parts = dict(zip(MODELS, shown, strict=True))
    assert "imitated" in opening
    for part in parts.values():
        assert re.search(r"requests +1\n", part)
        assert "Invoice(number='A-17', seller='Nordlys AS', total=1250.5, due=datetime.date(2027" in part
    assert re.search(r"raw reply +<think>.*repairs +reasoning", parts["gpt-5.4-mini"], re.DOTALL)
    assert re.search(r"mode +prompt.*```json.*repairs .*fence", parts["claude-haiku-4-5"], re.DOTALL)
