"""How the time of `parse` and `StreamParser` grows when hostile text gets ten times as long."""

import contextlib
import time

from pydantic import BaseModel

from benchmarks.measure import print_table
from structjson import ParseError, StreamParser, parse

RUNS = [
    *("{", "[", "]", '"', "'", "“", "\\", '\\"', "<", "`", " ", "\n", "9", "$", "\ud800"),
    *("<think>", "</think>", "<think></think>", "```", "```json\n", "/*", "//", "<|a|>", "<tool_call>{"),
    *(
        "{}",
        "[1] ",
        '{"name": "a"}\n',
        '{"name": 1} ',
        '{"',
        '{"a',
        "{a ",
        "{a:",
        "[a ",
        "{'",
        '["x\n</think>',
    ),
    *('"a" ', 'a"', '1"', "a\\b", "\\frac$", "\\q", "”,", ",", "1,", '"a":1,', '},"a":1', "// c\n", "a-"),
]
LEADS = ["", '{"name": "', '{"name": ', "[", "<think>", "Here: ```python\n"]


class Leaf(BaseModel):
    name: str


class Branch(BaseModel):
    name: str
    next: "Branch | Leaf | None" = None


def whole(text):
    parse(text, list[Branch | Leaf])


def streamed(text):
    parser = StreamParser(list[Branch | Leaf])
    for at in range(0, len(text), 16):
        parser.feed(text[at : at + 16])
    parser.flush()
    parser.finish()


def seconds(read, text):
    start = time.process_time()
    with contextlib.suppress(ParseError):
        read(text)
    return time.process_time() - start


def growth(read, size):
    """For each text that takes long enough to time: its growth, its longer time, and how it starts."""
    for lead in LEADS:
        for run in RUNS:
            small, large = (lead + run * (length // len(run)) + '"}' for length in (size, 10 * size))
            if (slow := seconds(read, large)) > 0.005:
                slow = min(slow, seconds(read, large))
                yield slow / min(seconds(read, small) for _ in range(2)), slow, ascii(lead + run * 2)


if __name__ == "__main__":
    for read in (whole, streamed):
        results = list(growth(read, 10_000))
        worst = dict.fromkeys(sorted(results)[:-6:-1] + sorted(results, key=lambda r: r[1])[:-4:-1])
        rows = [[f"`{text}...`", f"{ratio:.1f}x", f"{slow * 1000:.0f}"] for ratio, slow, text in worst]
        print_table(
            [f"Worst of {len(LEADS) * len(RUNS)}, {read.__name__}", "10 KB to 100 KB", "ms at 100 KB"], rows
        )
