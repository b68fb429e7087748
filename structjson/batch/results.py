"""The result line: one outcome as JSON. schemas/result.schema.json describes it."""

from collections.abc import Callable
from typing import Any

from structjson.calling import Outcome
from structjson.errors import InvalidError, ProviderError, StructJSONError
from structjson.records import Usage
from structjson.targets.encoding import encode

VERSION = 1
LINE_START = b'{"version":%d,"id":' % VERSION

_USAGE = b'{"prompt_tokens":%d,"completion_tokens":%d,"reasoning_tokens":%d,"cached_tokens":%d}'
_LINE = LINE_START + b'%b,"ok":%b,"repairs":%b,"usage":%b%b}\n'


def result_line(outcome: Outcome[Any], encode_value: Callable[[Any], bytes], tail: bytes = b"") -> bytes:
    """`tail` holds further members, each after a comma."""
    if outcome.error is None:
        body = b'true,"value":' + encode_value(outcome.value)
    else:
        body = b'false,"error":%b,"text":%b' % (encode(error_members(outcome.error)), encode(outcome.text))
    repairs = b"[]"
    if outcome.repairs:
        repairs = encode([{"kind": repair.kind, "where": repair.where} for repair in outcome.repairs])
    return _LINE % (encode(outcome.id), body, repairs, _usage_json(outcome.usage), tail)


def _usage_json(usage: Usage) -> bytes:
    return _USAGE % (
        usage.prompt_tokens,
        usage.completion_tokens,
        usage.reasoning_tokens,
        usage.cached_tokens,
    )


def error_members(error: StructJSONError) -> dict[str, Any]:
    members: dict[str, Any] = {"kind": error.kind, "message": str(error)}
    if isinstance(error, InvalidError):
        members["problems"] = [{"path": item.path, "message": item.message} for item in error.problems]
    if isinstance(error, ProviderError):
        members |= {"status": error.status, "reason": error.reason}
    return members
