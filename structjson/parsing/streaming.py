"""The parser fed a chunk at a time.

Events come from the same scanner and reader that read whole texts, resumed where they left off. They
are a preview: the result is one reading of the whole text, so chunk boundaries cannot change it.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

from structjson.parsing.candidates import Candidate
from structjson.parsing.escapes import unescape
from structjson.parsing.events import Event, Item, Partial, Restart, Thinking
from structjson.parsing.fitting import Rewrite, fit, without_root_key
from structjson.parsing.limits import MAX_CHARACTERS, past_limit
from structjson.parsing.reading import Pick, read_reply
from structjson.parsing.scanner import Scanner
from structjson.parsing.values import Conflict
from structjson.parsing.wrappers import claims, unwrapped
from structjson.records import Parsed
from structjson.targets import Json, Misfit, Path, SchemaSpec, Shape, Target, compile_target

if TYPE_CHECKING:
    from typing_extensions import TypeForm

    from structjson.parsing.syntax import Reader

T = TypeVar("T")

# Characters that may be scanned again, or members copied, for each character that arrives. Past that,
# events for a very long string or list come less often, which keeps the time linear.
_WORK_PER_CHARACTER = 128
_UNFINISHED_ESCAPE = re.compile(
    r"(?<!\\)((?:\\\\)*+)(?:\\u[dD][89abAB]\w\w)?(?:\\(?:u\w{0,3}|[bf][a-z]{0,9})?)?\Z"
)


class _Allowance:
    def __init__(self) -> None:
        self.credit = 1024

    def covers(self, cost: int) -> bool:
        if cost > self.credit:
            return False
        self.credit -= cost
        return True


class StreamParser(Generic[T]):
    """Turns the chunks of one reply into events, and then into a value of `target`."""

    @overload
    def __init__(
        self,
        target: TypeForm[T] | Target[T],
        *,
        pick: Pick = ...,
        context: Any = ...,
        rewrite: Rewrite | None = ...,
    ) -> None: ...
    @overload
    def __init__(
        self: StreamParser[Any],
        target: SchemaSpec = ...,
        *,
        pick: Pick = ...,
        context: Any = ...,
        rewrite: Rewrite | None = ...,
    ) -> None: ...
    def __init__(
        self, target: Any = Any, *, pick: Pick = None, context: Any = None, rewrite: Rewrite | None = None
    ) -> None:
        self._target: Target[T] = compile_target(target)
        self._pick, self._context, self._rewrite = pick, context, rewrite
        self._chunks: list[str] = []
        self._size = 0
        self._scanned = 0  # how many chunks the scanner has been given
        self._scanned_size = 0
        self._scanner = Scanner("", live=True)
        self._scans, self._scans_at_closers = _Allowance(), _Allowance()
        self._thoughts = self._withdrawals = 0
        self._preview = _Preview(self._target, context, rewrite)

    @property
    def text(self) -> str:
        """Everything that was fed."""
        return "".join(self._chunks)

    def feed(self, chunk: str | None) -> list[Event]:
        if not chunk:
            return []
        self._size += len(chunk)
        if self._size > MAX_CHARACTERS:
            raise past_limit("size", MAX_CHARACTERS)
        self._chunks.append(chunk)
        for allowance in (self._scans, self._scans_at_closers, self._preview.copies):
            allowance.credit += _WORK_PER_CHARACTER * len(chunk)
        cost = len(self._scanner.text) + self._size - self._scanned_size
        if self._scans.covers(cost) or (
            ("}" in chunk or "]" in chunk) and self._scans_at_closers.covers(cost)
        ):
            return self._advance(final=False)
        return []

    def flush(self) -> list[Event]:
        """The events for text that was held back in case it went on. Call it when the reply has ended."""
        return self._advance(final=True)

    def finish(self, *, cut_off: bool = False) -> T:
        """The validated value, or a `ParseError`. `cut_off` says that the reply hit its token limit."""
        return self.explain(cut_off=cut_off).value

    def explain(self, *, cut_off: bool = False) -> Parsed[T]:
        """Like `finish`, with the repairs and the reasoning."""
        return read_reply(
            self.text,
            self._target,
            pick=self._pick,
            context=self._context,
            cut_off=cut_off,
            rewrite=self._rewrite,
        )

    def _advance(self, final: bool) -> list[Event]:
        scanner = self._scanner
        scanner.text += "".join(self._chunks[self._scanned :])
        self._scanned, self._scanned_size = len(self._chunks), self._size
        scanner.advance(final)
        events: list[Event] = []
        if scanner.withdrawals > self._withdrawals:
            self._withdrawals = scanner.withdrawals
            self._preview.withdraw("what came so far was reasoning", events)
        if len(scanner.thoughts) > self._thoughts:
            thought, self._thoughts = "".join(scanner.thoughts[self._thoughts :]), len(scanner.thoughts)
            if thought:
                events.append(Thinking(thought))
        if damage := scanner.damage:
            for reader in damage.begun:
                self._preview.show(reader, damage.grown if reader is damage.reader else None, final, events)
            damage.begun = [damage.reader] if damage.reader else []
        scanner.forget()
        return events


class _Preview:
    """Decides which of the values being read is shown, and makes its events."""

    def __init__(self, target: Target[Any], context: Any, rewrite: Rewrite | None) -> None:
        self.copies = _Allowance()
        self._target, self._context, self._rewrite = target, context, rewrite
        self._item_rewrite = Rewrite(None, bool(rewrite and rewrite.null_for_default))
        self._reader: Reader | None = None
        self._root: Path = ()  # the keys of wrappers around the answer
        self._objects: list[Json] | None = None  # for a list target, the items that stood alone so far
        self._shown: Json = None
        self._given = 0  # how many items of the oldest list that the reader still has
        self._progress: object = None

    def withdraw(self, reason: str, events: list[Event]) -> None:
        if self._reader:
            events.append(Restart(reason))
        self._reader, self._objects, self._shown = None, None, None

    def show(self, reader: Reader, grown: str | None, final: bool, events: list[Event]) -> None:
        progress = reader, reader.steps, grown and len(grown)
        if progress == self._progress:
            return
        cost = sum([len(frame.node) for frame in reader.stack]) + len(self._objects or ())
        closed = not reader.stack
        if not (self.copies.covers(cost) or final or (closed and self._objects is None)):
            if reader is self._reader:
                self._give_items(reader, events)
            if not closed:
                return
        self._progress = progress
        value = reader.snapshot(None if grown is None else _grown_text(grown))
        if reader is not self._reader and not self._adopt(reader, value, events):
            return
        self._give_items(reader, events)
        for key in self._root:
            value = value.get(key) if type(value) is dict else None
        if self._objects is not None:
            value = self._with_objects(reader, value, events)
        if value is not None:
            self._shown = value
            events.append(Partial(value, self._target))

    def _adopt(self, reader: Reader, value: Json, events: list[Event]) -> bool:
        """Starts to show `reader`, once what it has read is aimed at the target."""
        shape = self._target.shape
        root = self._root_of(value, shape) if value else None
        is_item = (
            root is None
            and type(value) is dict
            and value
            and shape.array
            and claims(value, shape.array.item(0))
        )
        if (root is None and not is_item) or reader.in_prose:
            return False
        if not (is_item and self._objects is not None):
            self.withdraw("another answer began", events)
            self._objects = [] if is_item else None
        self._reader, self._root, self._given = reader, root or (), 0
        return True

    def _root_of(self, value: Json, shape: Shape) -> Path | None:
        if without_root_key(value, self._rewrite) is not value:
            return tuple(value)
        if type(value) is dict:
            path: Path = ()
            outer = value
            for inner in unwrapped(value, shape, is_root=False):
                path, outer = (*path, next(key for key in outer if outer[key] is inner)), inner
                if inner and claims(inner, shape):
                    return path
        return () if claims(value, shape) else None

    def _with_objects(self, reader: Reader, value: Json, events: list[Event]) -> Json:
        assert self._objects is not None and self._target.shape.array
        if reader.stack:
            return [*self._objects, value]
        if not (self._objects and self._objects[-1] is value):
            index = len(self._objects)
            self._give(reader, value, (index,), self._target.shape.array.item(index), events)
            self._objects.append(value)
        return self._objects.copy() if self.copies.covers(len(self._objects)) else None

    def _give_items(self, reader: Reader, events: list[Event]) -> None:
        lists = reader.lists
        while lists and self._objects is None:
            path, items = lists[0]
            if len(items) > self._given and path[: len(self._root)] == self._root:
                path, shape = _list_at(path[len(self._root) :], self._target.shape)
                for index in range(self._given, len(items)) if shape and shape.array else ():
                    assert shape and shape.array
                    self._give(reader, items[index], (*path, index), shape.array.item(index), events)
            self._given = len(items)
            if len(lists) == 1:
                return
            del lists[0]
            self._given = 0

    def _give(self, reader: Reader, item: Json, path: Path, shape: Shape, events: list[Event]) -> None:
        if reader.conflict:
            return
        candidate = Candidate(item, 0, 0, None)
        candidate.spellings = reader.spellings
        try:
            fitted = fit(candidate, self._target.part(shape), self._context, self._item_rewrite)
        except (Misfit, Conflict):
            return  # the result will report it
        events.append(Item(path, fitted.value))


def _list_at(path: Path, shape: Shape) -> tuple[Path, Shape | None]:
    """The shape under some keys, and those keys as the target spells them."""
    keys: list[str | int] = []
    for key in map(str, path):
        members = [(f.keys[0], f.shape) for form in shape.objects if (f := form.field_for(key))]
        members += [(key, form.rest) for form in shape.objects if form.rest]
        if len({member for _, member in members}) != 1:
            return (), None
        keys.append(members[0][0])
        shape = members[0][1]
    return tuple(keys), shape


def _grown_text(raw: str) -> str:
    if "\\" not in raw:
        return raw
    head, tail = raw[:-24], raw[-24:]
    while head.endswith("\\"):
        head, tail = head.rstrip("\\"), raw[len(head.rstrip("\\")) :]
    return unescape(head + _UNFINISHED_ESCAPE.sub(r"\1", tail, count=1), '"')[0]
