"""What the replies of all endpoints are made of, whether they come whole or in chunks."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from structjson.parsing import split_reasoning
from structjson.providers.envelope import source_of
from structjson.providers.failures import Failure, classify
from structjson.records import Usage

Json = Mapping[str, Any]

_NO_USAGE = Usage()
_CUT_OFF = frozenset(
    {"length", "model_length", "max_tokens", "max_output_tokens", "model_context_window_exceeded"}
    | {"incomplete", "pause_turn"}
)
_FILTERED = frozenset(
    {
        "content_filter",
        "refusal",
        "sensitive",
        "safety",
        "recitation",
        "blocklist",
        "prohibited_content",
        "spii",
    }
)
_BROKEN = frozenset(
    {"error", "network_error", "insufficient_system_resource", "abort", "failed", "cancelled"}
)
_UNFINISHED = frozenset({"queued", "in_progress"})


class Reply(NamedTuple):
    """`text` is the content or the tool call's arguments; `reasoning` is what came apart from it."""

    text: str
    reasoning: str | None = None
    cut_off: bool = False
    usage: Usage = _NO_USAGE
    failure: Failure | None = None


class Pieces:
    """What a reply is made of, gathered from a whole response or from a stream."""

    __slots__ = ("calls", "closed_by_host", "reasoning", "refusal", "text")

    def __init__(self) -> None:
        self.text: list[str] = []
        self.reasoning: list[str] = []
        self.refusal: list[str] = []
        self.calls: list[str] = []
        self.closed_by_host = False

    def add_call(self, arguments: Any) -> None:
        self.calls.append(json_text(arguments))
        self.closed_by_host = isinstance(arguments, dict)

    def add_message(self, message: Json) -> None:
        """A chat message or a delta of one, without its tool calls."""
        # Where a host fills several of these, they are copies of each other.
        thought = (
            message.get("reasoning_content") or message.get("reasoning") or message.get("reasoning_details")
        )
        if thought:
            self.reasoning.append(_text_of(thought))
        if content := message.get("content"):
            if type(content) is str:
                self.text.append(content)
            else:
                self.add_parts(content)
        if refusal := message.get("refusal"):
            self.refusal.append(str(refusal))

    def add_parts(self, parts: Any) -> None:
        """Content blocks of any host, or the items of a Responses output."""
        if not isinstance(parts, list):
            self.text.append(json_text(parts))
            return
        for part in parts:
            kind = "text" if isinstance(part, str) else part.get("type") or "text"
            if kind == "message":
                self._add_output_message(part)
            elif kind in ("thinking", "reasoning") or (isinstance(part, dict) and part.get("thought")):
                self.reasoning.append(_text_of(part))
            elif kind == "refusal":
                self.refusal.append(str(part.get("refusal")))
            elif kind in ("tool_use", "function_call"):
                self.add_call(part.get("arguments") or part.get("input"))
            elif isinstance(part, dict) and part.get("functionCall"):
                self.add_call(part["functionCall"].get("args"))
            elif kind in ("text", "output_text"):
                self.text.append(_text_of(part))

    def _add_output_message(self, item: Json) -> None:
        if item.get("phase") == "commentary":
            self.reasoning.append(_text_of(item))
        else:
            self.text += ["\n"] if self.text else []
            self.add_parts(item.get("content"))

    def reply(self, finish: object, usage: Usage, answer_in_reasoning: bool) -> Reply:
        text, reasoning = "".join(self.text), "".join(self.reasoning)
        # Several calls are several answers: the parser finds them equal, ambiguous, or items of a list.
        if self.calls and (arguments := "\n".join(self.calls)).strip():
            text, reasoning = arguments, reasoning or split_reasoning(text)[0] or ""
        ending = str(getattr(finish, "value", finish)).lower()
        if self.closed_by_host and ending in _CUT_OFF:
            text = text.removesuffix("}")  # Arguments that come as an object look whole even when cut off.
        failure = None
        if self.refusal or ending in _FILTERED:
            failure = Failure("refusal", "".join(self.refusal) or f"the reply ended with {finish}")
        elif ending in _BROKEN or ending in _UNFINISHED:
            failure = Failure("server" if ending in _BROKEN else "other", f"the reply's state is {finish}")
        elif answer_in_reasoning and ending not in _CUT_OFF and not text.strip():
            text, reasoning = reasoning, ""
        return Reply(text, reasoning or None, ending in _CUT_OFF, usage, failure)


def json_text(value: Any) -> str:
    """Some hosts hand over arguments or content as a JSON value where others give its text."""
    if value is None or isinstance(value, str):
        return value or ""
    return source_of(value)


def _text_of(value: Any) -> str:
    if isinstance(value, list):
        return "".join(map(_text_of, value))
    if isinstance(value, dict):
        return _text_of(
            value.get("text") or value.get("thinking") or value.get("content") or value.get("summary")
        )
    return value if isinstance(value, str) else ""


def usage_of(body: Json) -> Usage:
    usage = body.get("usage") or body.get("usageMetadata")
    try:
        return _counted(usage) if usage else _NO_USAGE
    except (ArithmeticError, AttributeError, TypeError, ValueError):
        return _NO_USAGE  # An odd count must not cost the answer.


def _counted(usage: Json) -> Usage:
    get = usage.get
    read = get("cache_read_input_tokens") or 0
    prompt = (get("prompt_tokens") or get("promptTokenCount")) or (
        (get("input_tokens") or 0) + read + (get("cache_creation_input_tokens") or 0)
    )
    completion = get("completion_tokens") or get("output_tokens") or get("candidatesTokenCount") or 0
    # Gemini and xAI leave reasoning out of the completion tokens, but not out of the total.
    hidden = max(0, (get("total_tokens") or get("totalTokenCount") or 0) - prompt - completion)
    spent = get("completion_tokens_details") or get("output_tokens_details") or {}
    given = get("prompt_tokens_details") or get("input_tokens_details") or {}
    reasoning = spent.get("reasoning_tokens") or get("reasoning_tokens") or get("thoughtsTokenCount")
    cached = given.get("cached_tokens") or get("prompt_cache_hit_tokens") or get("cachedContentTokenCount")
    return Usage(int(prompt), int(completion + hidden), int(reasoning or hidden), int(cached or read))


def error_in(body: Json) -> Failure | None:
    """The error that a body or a chunk carries, whatever its HTTP status was."""
    if error := body.get("error"):
        return classify(None, body if isinstance(error, str) and "choices" not in body else error)
    if (base := body.get("base_resp")) and base.get("status_code"):
        return classify(None, base)
    return classify(None, body) if "error" in (body.get("object"), body.get("type")) else None


def response_ending(response: Json) -> object:
    """The Responses API's counterpart of a finish reason."""
    reason = (response.get("incomplete_details") or {}).get("reason")
    return reason if reason in _FILTERED else response.get("status")
