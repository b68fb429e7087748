"""The ladder, clients, decorator, streams and concurrency. Knows nothing of any host's quirks."""

from importlib import import_module
from typing import TYPE_CHECKING

from structjson.calling.results import Outcome, Result

if TYPE_CHECKING:
    from structjson.calling.client import AsyncClient, Client
else:
    # Loaded on first use: stored batches need `Outcome`, but not asyncio.
    def __getattr__(name: str) -> object:
        if name in __all__:
            return getattr(import_module("structjson.calling.client"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = ["AsyncClient", "Client", "Outcome", "Result"]
