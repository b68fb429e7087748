"""Text to value: reasoning, candidates, syntax and shape. Knows nothing of providers."""

from structjson.parsing.events import Event, Item, Partial, Restart, Thinking
from structjson.parsing.fitting import Rewrite
from structjson.parsing.limits import MAX_CHARACTERS
from structjson.parsing.reading import Pick, check_pick, explain, parse, read_reply, split_reasoning
from structjson.parsing.streaming import StreamParser

__all__ = [
    "MAX_CHARACTERS",
    "Event",
    "Item",
    "Partial",
    "Pick",
    "Restart",
    "Rewrite",
    "StreamParser",
    "Thinking",
    "check_pick",
    "explain",
    "parse",
    "read_reply",
    "split_reasoning",
]
