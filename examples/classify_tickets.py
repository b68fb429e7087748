"""A function that a model carries out: once, as a stream, and over many inputs. The model is imitated."""

from typing import Literal

from pydantic import BaseModel

from structjson import Partial
from structjson.testing import FakeGateway, Request


class Ticket(BaseModel):
    category: Literal["billing", "bug", "account", "other"]
    urgent: bool


def imitate(request: Request) -> Ticket:
    return Ticket(category="billing" if "charged" in request.prompt else "bug", urgent="!" in request.prompt)


# For a real model: client = structjson.Client("glm-5.1", provider="apiyi")
client = FakeGateway(imitate).client("glm-5.1", provider="apiyi")


@client.structured
def classify(message: str) -> Ticket:
    """Classify the customer's message."""


print(classify("I was charged twice."))

with classify.stream("The export button crashes!") as stream:
    for event in stream:
        if isinstance(event, Partial):
            print("so far:", event.value)
    print(stream.result().value)

for outcome in classify.map(["I was charged twice!", "The logo is blurry."]):
    print(outcome.id, outcome.value if outcome.ok else outcome.error)
