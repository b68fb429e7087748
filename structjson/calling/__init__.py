"""The ladder, clients, decorator, streams and concurrency. Knows nothing of any host's quirks."""

from structjson.calling.results import Outcome, Result

__all__ = ["Outcome", "Result"]
