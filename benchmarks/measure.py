"""Timing and printing shared by the benchmarks."""

import time
from collections.abc import Callable, Iterable, Sequence

ROUNDS = 5


def race(contenders: dict[str, Callable[[], object]], seconds: float = 1.0) -> dict[str, float]:
    """Best seconds per call for each contender. They take turns, so that load hits all alike."""
    turn = seconds / ROUNDS / len(contenders)
    calls = {}
    for name, contender in contenders.items():
        contender()
        calls[name] = max(1, int(turn / _seconds_per_call(contender, 1)))
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(ROUNDS):
        for name, contender in contenders.items():
            best[name] = min(best[name], _seconds_per_call(contender, calls[name]))
    return best


def _seconds_per_call(contender: Callable[[], object], calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        contender()
    return (time.perf_counter() - start) / calls


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
