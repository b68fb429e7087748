"""A whole reply to a value or an error: the functions that users call."""

from __future__ import annotations

from itertools import starmap
from typing import TYPE_CHECKING, Any, Literal, TypeVar, overload

from structjson.errors import ConfigError, LimitError, ParseError
from structjson.parsing import failures
from structjson.parsing.candidates import BLANK, Candidate
from structjson.parsing.choice import answers
from structjson.parsing.fitting import Fitted, Rewrite, fit
from structjson.parsing.limits import MAX_CHARACTERS, MAX_DEPTH, past_limit
from structjson.parsing.native import keep_spellings
from structjson.parsing.plain import Layout, read_plain, set_aside
from structjson.parsing.scanner import Scanner, scan
from structjson.parsing.values import Conflict, leaves, same_json
from structjson.records import Parsed, Repair
from structjson.targets import Misfit, SchemaSpec, Target, compile_target

if TYPE_CHECKING:
    from typing_extensions import TypeForm

T = TypeVar("T")
D = TypeVar("D")
Pick = Literal["first", "last"] | None

_RAISE: Any = object()


@overload
def parse(text: str | bytes | None, target: TypeForm[T], *, pick: Pick = ..., context: Any = ...) -> T: ...
@overload
def parse(
    text: str | bytes | None, target: TypeForm[T], *, default: D, pick: Pick = ..., context: Any = ...
) -> T | D: ...
@overload
def parse(
    text: str | bytes | None,
    target: SchemaSpec = ...,
    *,
    default: Any = ...,
    pick: Pick = ...,
    context: Any = ...,
) -> Any: ...
def parse(
    text: str | bytes | None,
    target: Any = Any,
    *,
    default: Any = _RAISE,
    pick: Pick = None,
    context: Any = None,
) -> Any:
    """The value that a model's reply means, as `target`: a type, a JSON Schema or a `jsonschema` validator.

    Raises a `ParseError`, or returns `default` in its place. `pick` settles a reply that holds several
    answers, and `context` goes to Pydantic's validators.
    """
    try:
        text = text if isinstance(text, str) else _as_text(text)
        return _read(text, compile_target(target), pick, context, False, None)[0].value
    except ParseError:
        if default is _RAISE:
            raise
        return default


@overload
def explain(
    text: str | bytes | None, target: TypeForm[T], *, pick: Pick = ..., context: Any = ...
) -> Parsed[T]: ...
@overload
def explain(
    text: str | bytes | None, target: SchemaSpec = ..., *, pick: Pick = ..., context: Any = ...
) -> Parsed[Any]: ...
def explain(
    text: str | bytes | None, target: Any = Any, *, pick: Pick = None, context: Any = None
) -> Parsed[Any]:
    """Like `parse`, with the repairs that were made and the reasoning that was set aside."""
    return read_reply(text, compile_target(target), pick=pick, context=context)


def read_reply(
    text: str | bytes | None,
    target: Target[T],
    *,
    pick: Pick = None,
    context: Any = None,
    cut_off: bool = False,
    rewrite: Rewrite | None = None,
) -> Parsed[T]:
    """`explain` for a reply from a host. `cut_off` says that it ended at the token limit."""
    text = text if isinstance(text, str) else _as_text(text)
    fitted, answer, layout = _read(text, target, pick, context, cut_off, rewrite)
    if isinstance(layout, tuple):
        around, reasoning, said = set_aside(text, layout)
    else:
        around, reasoning, said = _repairs_around(answer, layout), layout.reasoning, layout.answer
    repairs = tuple(starmap(Repair, [*around, *answer.repairs]))
    if fitted.repairs:
        repairs += tuple(Repair(kind, failures.path_text(path)) for kind, path in fitted.repairs)
    return Parsed(fitted.value, repairs, reasoning, said)


def _repairs_around(answer: Candidate, scanner: Scanner) -> list[tuple[str, int | str]]:
    others = [other for other in scanner.found if not answer.start <= other.start < answer.end]
    around = [repair for repair in scanner.repairs if repair != ("prose", answer.start)]
    return around + [("other_json", other.start) for other in others]


def split_reasoning(text: str) -> tuple[str | None, str]:
    """The reasoning within a reply, and the reply without it."""
    try:
        scanner = scan(text[:MAX_CHARACTERS])
    except LimitError:
        return None, ""  # nothing is known to be free of reasoning
    return scanner.reasoning, scanner.answer


def check_pick(pick: Pick) -> None:
    if pick not in (None, "first", "last"):
        raise ConfigError(f'pick must be "first" or "last", not {pick!r}.')


def _read(
    text: str, target: Target[T], pick: Pick, context: Any, cut_off: bool, rewrite: Rewrite | None
) -> tuple[Fitted[T], Candidate, Layout | Scanner]:
    if pick is not None:
        check_pick(pick)
    try:
        if len(text) > MAX_CHARACTERS:
            raise past_limit("size", MAX_CHARACTERS)
        if not cut_off and (plain := read_plain(text, list in target.root_types)):
            candidate, layout = plain
            return _fit(candidate, target, context, rewrite, text), candidate, layout
        scanner = scan(text)
        rivals = _rivals(scanner, target, pick, cut_off, rewrite)
        fitted = _fit_if_all_agree(rivals, target, context, rewrite, text)
        if cut_off and ("list_of_one", ()) in fitted.repairs:  # a closed item is not a closed list
            raise failures.cut_off(fitted.data)
        return fitted, rivals[0], scanner
    except RecursionError:
        error: ParseError = past_limit("depth", MAX_DEPTH)
        error.text = text
        raise error from None
    except ParseError as failure:
        failure.text = failure.text or text
        raise


def _rivals(
    scanner: Scanner, target: Target[Any], pick: Pick, cut_off: bool, rewrite: Rewrite | None
) -> list[Candidate]:
    if scanner.block:
        raise failures.cut_in_reasoning()
    rivals = answers(scanner, target.shape, rewrite)
    if cut_off and not _is_one_closed_value(rivals, scanner):
        raise failures.cut_off(rivals[-1].value if rivals else None)
    if not rivals:
        raise failures.no_json(scanner)
    return rivals[:1] if pick == "first" else rivals[-1:] if pick else rivals


def _as_text(reply: object) -> str:
    if reply is None:  # the SDK's `content` when the model wrote nothing
        return ""
    if not isinstance(reply, bytes | bytearray):
        raise TypeError(
            f"Expected a reply's text, not {type(reply).__name__}; parse_response reads responses."
        )
    try:
        return reply.decode()
    except UnicodeDecodeError as error:
        raise failures.not_text(error) from None


def _is_one_closed_value(rivals: list[Candidate], scanner: Scanner) -> bool:
    if len(rivals) != 1 or rivals != scanner.found or scanner.prose:
        return False
    return not rivals[0].cut and not scanner.text[rivals[0].end :].strip(BLANK)


def _fit(
    candidate: Candidate, target: Target[T], context: Any, rewrite: Rewrite | None, text: str
) -> Fitted[T]:
    if candidate.cut:
        raise failures.cut_off(candidate.value)
    if candidate.fault:
        raise failures.broken(text, *candidate.fault)
    if candidate.conflict:
        raise failures.conflicting(*candidate.conflict)
    try:
        return fit(candidate, target, context, rewrite)
    except Misfit as misfit:
        raise failures.invalid(misfit) from None
    except Conflict as conflict:
        raise failures.conflicting(*conflict.conflict) from None


def _spelled(candidate: Candidate) -> list[str]:
    keep_spellings(candidate)
    spellings = candidate.spellings or {}
    return [spellings[id(value)][1] for _, value in leaves(candidate.value) if id(value) in spellings]


def _fit_if_all_agree(
    rivals: list[Candidate], target: Target[T], context: Any, rewrite: Rewrite | None, text: str
) -> Fitted[T]:
    """Repeats of one answer are that answer."""
    distinct = (
        list({repr((r.value, r.whole, r.conflict, _spelled(r))): r for r in rivals}.values())
        if rivals[1:]
        else rivals
    )
    if len(distinct) == 1 or not any(rival.whole for rival in rivals):
        return _fit(rivals[0], target, context, rewrite, text)
    try:
        first = _fit(distinct[0], target, context, rewrite, text)
        others = (_fit(rival, target, context, rewrite, text) for rival in distinct[1:])
        if all(same_json(first.data, other.data) for other in others):
            return first
    except ParseError:
        if all(rival.whole and same_json(rival.value, rivals[0].value) for rival in distinct):
            raise
    raise failures.ambiguous([rival.value for rival in distinct])
