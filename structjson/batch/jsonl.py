"""Reading JSON Lines in bounded memory. Knows nothing of what the records mean."""

import codecs
import gzip
import io
import json
import os
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, cast

from structjson.errors import ConfigError, LimitError
from structjson.providers.envelope import read_envelope

Source = str | os.PathLike[str] | IO[bytes]

MAX_LINE_BYTES = 64 * 2**20
_BLOCK_BYTES = 2**18


_OTHER_FORMATS = (
    (rb"\xff\xfe|\xfe\xff|.\x00.\x00", "is UTF-16 text; save it as UTF-8"),
    (rb"PK\x03\x04", "is a zip archive or a spreadsheet; unpack it, or export it as JSON Lines"),
    (rb"PAR1", "is a Parquet file; export it as JSON Lines"),
    (rb"BZh\d|\xfd7zXZ|\x28\xb5\x2f\xfd", "is compressed, but not with gzip; unpack it first"),
    (rb"\[\s*(?:[{\"]|$)", "is a JSON array; write one record a line, as `jq -c '.[]'` does"),
    (rb"\{$", "is indented JSON; write one record a line, as `jq -c .` does"),
    (rb"[^\r]*\r\S", "ends its lines with a lone CR; save it with LF or CRLF"),
    (rb"<", "is HTML or XML, not JSON Lines"),
    (rb"\"?[\w -]+\"?(?:[,;\t]\"?[\w -]+\"?)+$", "looks like CSV; export it as JSON Lines"),
)


def name_of(source: Source) -> str:
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    return str(getattr(source, "name", "The input"))


def size_of(sources: Sequence[Source]) -> int | None:
    """The bytes that reading will give, unless there is a pipe or a gzip file among the sources."""
    files = [path for path in sources if isinstance(path, Path) and path.is_file() and path.suffix != ".gz"]
    return sum(file.stat().st_size for file in files) if len(files) == len(sources) else None


def read_blocks(source: Source) -> Iterator[list[bytes]]:
    """The lines of a plain or gzipped file, stripped, some hundreds at a time. Empty lines are kept."""
    with ExitStack() as stack:
        file: Any = source
        if isinstance(source, str | os.PathLike):
            file = stack.enter_context(Path(source).open("rb"))
        elif not hasattr(file, "peek"):
            file = io.BufferedReader(file)
            stack.callback(file.detach)
        if file.peek(1).startswith(b"\x1f"):
            file = stack.enter_context(gzip.GzipFile(fileobj=file))
        try:
            for lines in _split(cast(io.BufferedIOBase, file)):
                # Files joined with `cat` have byte-order marks in the middle too.
                yield [line.removeprefix(codecs.BOM_UTF8).strip() for line in lines]
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise ConfigError(
                f"{name_of(source)} is a damaged gzip file ({error}); fetch it again."
            ) from None


def _split(file: io.BufferedIOBase) -> Iterator[list[bytes]]:
    held = bytearray()
    while block := file.read1(_BLOCK_BYTES):
        first, *lines = block.split(b"\n")
        # No more is kept of an overlong line than `decode` needs to refuse it.
        if len(held) <= MAX_LINE_BYTES + _BLOCK_BYTES:
            held += first
        if lines:
            yield [bytes(held), *lines[:-1]]
            held = bytearray(lines[-1])
    yield [bytes(held)]


def numbered_lines(source: Source) -> Iterator[tuple[int, bytes]]:
    """Each line that is not empty, with its number as an editor shows it."""
    lines = (line for block in read_blocks(source) for line in block)
    return ((number, line) for number, line in enumerate(lines, 1) if line)


def decode(line: bytes, *, exact: bool = False) -> Any:
    """`exact` reads fractions as `Decimal`, for records that may hold an answer as an object."""
    if len(line) > MAX_LINE_BYTES:
        message = f"The line is longer than {MAX_LINE_BYTES // 2**20} MiB; write one record a line."
        raise LimitError(message, limit="line", size=MAX_LINE_BYTES)
    try:
        return read_envelope(line) if exact else json.loads(line.decode())
    except UnicodeDecodeError:
        raise ConfigError("The line is not UTF-8 text; save the file as UTF-8.") from None
    except (ValueError, ArithmeticError, RecursionError) as error:
        cause = f"{error.msg}: column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
        raise ConfigError(f"The line is not JSON ({cause}); JSON Lines has one record a line.") from None


def other_format(first_line: bytes) -> str | None:
    """What a file that starts so is and what to do about it, as the rest of a sentence."""
    return next((what for sign, what in _OTHER_FORMATS if re.match(sign, first_line[:4096])), None)


def field_of(record: Any, names: Sequence[str], option: str) -> Any:
    """The value under the first of `names` that is there: keys, or dotted paths such as `outputs.0.text`."""
    for name in names:
        try:
            return _follow(record, name)
        except LookupError:
            continue
    wanted = " or ".join(map(repr, names))
    raise ConfigError(f"The record has no {wanted} ({describe(record)}); name the right key with {option}.")


def _follow(record: Any, name: str) -> Any:
    if isinstance(record, dict) and name in record:
        return record[name]
    value = record
    for step in name.split("."):
        if isinstance(value, dict) and step in value:
            value = value[step]
        elif isinstance(value, list) and step.isdecimal():
            value = value[int(step)]
        else:
            raise KeyError(name)
    return value


def describe(record: Any) -> str:
    """A few words on a record that is not what was expected."""
    if not isinstance(record, dict):
        return f"it is of type {type(record).__name__}"
    keys = [str(key)[:40] for key in record]
    return f"its keys are {', '.join(keys[:12])}" if keys else "it is empty"
