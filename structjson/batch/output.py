"""Writing files without harming what is there."""

import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from structjson.errors import ConfigError

File = Path | IO[bytes]


def refuse_overwriting(outputs: Iterable[File | None], inputs: Iterable[File | None]) -> None:
    """Raise if an output is an input or another output, under any name, link or redirection."""
    taken = {_identity(file) for file in inputs if file is not None}
    for file in outputs:
        if file is None or (identity := _identity(file)) is None:
            continue
        name = file if isinstance(file, Path) else "Standard output"
        if identity in taken:
            raise ConfigError(f"{name} is also another file of this command; write somewhere else.")
        if isinstance(file, Path) and file.suffix.lower() == ".gz":
            raise ConfigError(f"{name} would not be compressed; leave out .gz, and run gzip afterwards.")
        if isinstance(file, Path) and (file.is_dir() or not file.parent.is_dir()):
            raise ConfigError(f"{name} cannot be written; name a file in a folder that exists.")
        taken.add(identity)


def _identity(file: File) -> object:
    """None for terminals and pipes, where nothing can be overwritten."""
    try:
        status = file.stat() if isinstance(file, Path) else os.fstat(file.fileno())
    except OSError:
        return file.resolve() if isinstance(file, Path) else None
    stored = stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)
    return (status.st_dev, status.st_ino) if stored else None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write, which takes the place of `path` once it is whole, or not at all."""
    if path.exists() and not path.is_file():
        yield path  # a device or a pipe
        return
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("wb"):
            if path.exists():
                shutil.copymode(path, draft)
        yield draft
        with draft.open("ab") as file:
            os.fsync(file)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
