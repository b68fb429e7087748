"""Small facts about plain JSON values."""

from __future__ import annotations

from collections.abc import Iterator

from structjson.targets import Json

Spellings = dict[int, tuple[float, str]]  # by the float's id; holding the float keeps that id its own


class Conflict(Exception):
    """Two spellings of one key, with different values."""

    def __init__(self, key: str, first: Json, second: Json) -> None:
        self.conflict = key, first, second


def same_json(first: Json, second: Json) -> bool:
    """Equality that does not take true for 1."""
    if first != second:
        return False
    if type(first) is dict:
        return all(map(same_json, first.values(), map(second.get, first)))
    if type(first) is list:
        return all(map(same_json, first, second))
    return (type(first) is bool) == (type(second) is bool)


def leaves(value: Json, key: str = "") -> Iterator[tuple[str, Json]]:
    """Every scalar in `value`, with the key that it stands under."""
    pending = [iter([(key, value)])]
    while pending:
        for key, value in pending[-1]:
            if type(value) is dict:
                pending.append(iter(value.items()))
                break
            if type(value) is list:
                pending.append(zip([key] * len(value), value, strict=True))
                break
            yield key, value
        else:
            pending.pop()
