"""`structjson demo`: seven imitated models through the real client."""

from textwrap import indent

from structjson.cli.terminal import console, printable

PROMPT = "Extract the invoice: Nordlys AS bills 1250.50 EUR under number A-17, due on 1 March 2027."


def demo() -> None:
    """See a typed object come back from seven imitated models. Needs no key.

    The client and the parser are the real ones. The models are played by structjson.testing.
    """
    import datetime

    from pydantic import BaseModel

    from structjson.testing import MODELS, FakeGateway

    class Invoice(BaseModel):
        number: str
        seller: str
        total: float
        due: datetime.date

    meant = Invoice(number="A-17", seller="Nordlys AS", total=1250.5, due=datetime.date(2027, 3, 1))
    gateway, screen = FakeGateway(meant, drops_tools=True), console()
    screen.soft_wrap = True
    screen.print("These models are imitated, after APIYI's published table. Nothing leaves this machine.")
    screen.print(f"Prompt: {PROMPT}")
    for model in MODELS:
        result = gateway.client(model, provider="apiyi").run(Invoice, PROMPT)
        screen.print(f"\n{model}", style="bold")
        for label, text, style in (
            ("mode", result.mode, "cyan"),
            ("requests", str(len(result.attempts)), ""),
            ("reasoning", result.reasoning or "none", "dim"),
            ("raw reply", result.attempts[-1].text, "yellow"),
            ("repairs", ", ".join(repair.kind for repair in result.repairs) or "none", ""),
            ("result", repr(result.value), "green"),
        ):
            lines = indent(printable(text), " " * 13).lstrip()
            screen.print(f"  {label:<11}{lines}", style=style)
