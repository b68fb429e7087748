"""A fake OpenAI-compatible gateway, for testing code that uses structjson with no key and no network."""

from structjson.testing.gateway import FakeGateway
from structjson.testing.models import MODELS, Model
from structjson.testing.script import Answer, Failure, Reply, Request

__all__ = ["MODELS", "Answer", "Failure", "FakeGateway", "Model", "Reply", "Request"]
