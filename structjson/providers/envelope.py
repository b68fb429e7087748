"""The JSON around a reply. Some hosts put the answer there as an object, which must come out unchanged."""

from __future__ import annotations

import json
from decimal import Decimal
from typing import Any

import jiter


class _RepeatedKeys(dict[str, Any]):
    """An object that gave a key twice. Whether that matters is for the parser to say."""

    pairs: list[tuple[str, Any]]


def read_envelope(data: bytes) -> Any:
    """Fractions are read as `Decimal`. Raises `ValueError`, `ArithmeticError` or `RecursionError`."""
    try:
        return jiter.from_json(data, cache_mode="keys", float_mode="decimal", catch_duplicate_keys=True)
    except (ValueError, ArithmeticError):
        # jiter also refuses half of a surrogate pair, which a reply cut inside an emoji can hold.
        return json.loads(data.decode("utf-8-sig"), parse_float=Decimal, object_pairs_hook=_object_of)


def _object_of(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(plain := dict(pairs)) == len(pairs):
        return plain
    repeated = _RepeatedKeys(plain)
    repeated.pairs = pairs
    return repeated


def source_of(value: Any) -> str:
    """A part of an envelope as JSON text again, with every digit and every repeated key."""
    if isinstance(value, dict):
        pairs = value.pairs if isinstance(value, _RepeatedKeys) else value.items()
        return "{" + ",".join([f"{_write(str(key))}:{source_of(part)}" for key, part in pairs]) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(source_of, value)) + "]"
    return str(value) if isinstance(value, Decimal) else _write(value)


_write = json.JSONEncoder(ensure_ascii=False).encode
