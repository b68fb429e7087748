"""A raw reply with reasoning, prose, a fence and a stray comma, as a typed object."""

from pathlib import Path

from invoices import Invoice

import structjson

reply = (Path(__file__).parent / "data" / "reply.txt").read_text(encoding="utf-8")

parsed = structjson.explain(reply, Invoice)
print(f"{parsed.value.vendor} asks for {parsed.value.total} {parsed.value.currency}")
print("repairs:", ", ".join(repair.kind for repair in parsed.repairs))

try:
    structjson.parse(reply[:200], Invoice)
except structjson.TruncatedError as error:
    print("half of it is refused:", error)
