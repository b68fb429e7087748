"""Requests for one model on one host, and how to change one that was refused or cut off."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from structjson.errors import ConfigError, ParseError, TruncatedError
from structjson.parsing import Rewrite
from structjson.providers.failures import Failure
from structjson.providers.formats import Format, format_for
from structjson.providers.matrix import Host
from structjson.providers.messages import Prompt, conversation, prompt_field, with_feedback
from structjson.providers.options import LIMIT_FIELDS, Options
from structjson.providers.pieces import Reply
from structjson.records import Mode
from structjson.targets import Target

# /v1/completions stops after 16 tokens unless it is told otherwise.
_COMPLETION_LIMIT = 2048
_THINKING_COMPLETION_LIMIT = 16_384
_SMALLEST_LIMIT = 512
_LEAST_ROOM = 8192
_MOST_ROOM = 65_536

_FIELDS_OF_MODES: dict[Mode, set[str]] = {
    "json_schema": {"response_format"},
    "json_object": {"response_format"},
    "tool": {"tools", "tool_choice"},
    "prompt": set(),
}
_OTHER_LIMIT_FIELD = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_DEMANDED_SWITCH = re.compile(r"(\w+)\W* must be (?:set to )?\W?false", re.IGNORECASE)
_ABOUT_THINKING = re.compile(r"reasoning|thinking|\bthink\b|effort", re.IGNORECASE)


class Request(NamedTuple):
    """`body` is new at its top level only; what lies deeper is shared and must not be changed."""

    body: dict[str, Any]
    mode: Mode
    rewrite: Rewrite
    notes: tuple[str, ...]
    tweaks: frozenset[str]


@dataclass(frozen=True, slots=True)
class _Tweaks:
    """Changes learned from refusals. Callers keep them as a set of strings such as `drop:temperature`."""

    given: frozenset[str]

    def of(self, kind: str) -> list[str]:
        return sorted(tweak.partition(":")[2] for tweak in self.given if tweak.partition(":")[0] == kind)


class Route:
    """A model on a host with the caller's options.

    With `inherited`, the options were chosen for another model: those that this one cannot take are left
    out and named in each request's notes. Otherwise nothing that the user set is ever dropped.
    """

    def __init__(self, model: str, host: Host, options: Options, *, inherited: bool = False) -> None:
        if not isinstance(model, str) or not model.strip():
            raise ConfigError("The model's name must be a string that is not empty.")
        self.model, self.host, self.options = model, host, options
        self.support = host.support(model, options)
        self._inherited = inherited
        self._notes: tuple[str, ...] = ()
        self._check_effort()
        self._chosen = _merged(self._reasoning_fields(), self.options.params or {})
        self._limit_in_params = not self._chosen.keys().isdisjoint(LIMIT_FIELDS)

    def _check_effort(self) -> None:
        effort, allowed = self.options.effort, self.support.efforts
        if effort is None or allowed is None or effort in allowed:
            return
        remedy = f"use one of: {', '.join(allowed)}" if allowed else "it takes none"
        if not self._inherited:
            raise ConfigError(
                f"{self.model} on {self.host.name} has no reasoning_effort {effort!r}; {remedy}."
            )
        reasoning = {key: value for key, value in (self.options.reasoning or {}).items() if key != "effort"}
        self.options = replace(self.options, reasoning_effort=None, reasoning=reasoning)
        self.support = self.host.support(self.model, self.options)
        self._notes = (f"reasoning_effort={effort!r} was left out: {self.model} does not take it",)

    def _reasoning_fields(self) -> dict[str, Any]:
        effort, known = self.options.reasoning_effort, self.support.effort_fields
        fields: dict[str, Any] = {}
        if effort is not None and self.options.api == "responses":
            fields = {"reasoning": {"effort": effort}}
        elif effort is not None:
            fields = _filled(known.get(effort, known.get("other", {"reasoning_effort": effort})), effort)
        return _merged(fields, {"reasoning": self.options.reasoning}) if self.options.reasoning else fields

    def modes(self, target: Target[Any], *, stream: bool = False) -> tuple[Mode, ...]:
        """The modes to try for a target, best first."""
        pinned = self.options.mode
        if pinned and (not self._inherited or self._holds(target, pinned)):
            self._format(target, pinned)
            return (pinned,)
        usable = tuple(
            mode
            for mode in self.support.modes
            if not (stream and mode in self.support.unstreamable_modes)
            and _FIELDS_OF_MODES[mode].isdisjoint(self._chosen)
            and self._holds(target, mode)
        )
        return usable or ("prompt",)

    def _holds(self, target: Target[Any], mode: Mode) -> bool:
        return isinstance(self._format_or_lack(target, mode), Format)

    def _format_or_lack(self, target: Target[Any], mode: Mode) -> Format | str:
        known = self.support
        return format_for(
            target, mode, self.options.api, known.dialect, known.shows_schema, known.tool_choice
        )

    def _format(self, target: Target[Any], mode: Mode) -> Format:
        found = self._format_or_lack(target, mode)
        if isinstance(found, str):
            raise ConfigError(f"Mode {mode} on {self.host.name} cannot express {found}. Leave mode unset.")
        return found

    def request(
        self,
        target: Target[Any],
        prompt: Prompt,
        mode: Mode,
        *,
        stream: bool = False,
        feedback: Sequence[ParseError] = (),
        room: int | None = None,
        tweaks: frozenset[str] = frozenset(),
    ) -> Request:
        api, asked, learned = self.options.api, self._format(target, mode), _Tweaks(tweaks)
        takes_system = self.support.takes_system and "fold_system" not in tweaks
        messages = conversation(prompt, asked.instruction, self.options.instructions, takes_system)
        body = {
            "model": self.model,
            **prompt_field(messages, api),
            **asked.fields,
            **self.support.extra_fields,
        }
        body |= self._limit(room, learned)
        if stream:
            body["stream"] = True
            if api != "responses" and self.support.takes_stream_options:
                body["stream_options"] = {"include_usage": True}
        body |= dict.fromkeys(learned.of("off"), False)
        body = _merged(body, self._chosen)
        notes = self._notes
        if self.options.mode not in (None, mode):
            notes += (f"mode={self.options.mode!r} was left out: {self.model} cannot use it for this target",)
        for name in learned.of("drop"):
            if name in body and self._may_drop(name):
                del body[name]
                notes += (f"{name} was left out: {self.model} refused it",) * self._is_chosen(name)
        for error in feedback:
            body = with_feedback(body, error)
        return Request(body, mode, asked.rewrite, notes, tweaks)

    def _limit(self, room: int | None, learned: _Tweaks) -> dict[str, int]:
        api, limit = self.options.api, self.options.max_tokens
        if limit is None:
            if api == "completions":
                room = room or (_THINKING_COMPLETION_LIMIT if self.support.thinking else _COMPLETION_LIMIT)
            limit = room and min([room, *map(int, learned.of("cap"))])
        if not limit or self._limit_in_params:
            return {}
        if api != "chat":
            return {"max_output_tokens" if api == "responses" else "max_tokens": limit}
        field = self.support.limit_field
        return {_OTHER_LIMIT_FIELD[field] if "swap_limit" in learned.given else field: limit}

    def _is_chosen(self, field: str) -> bool:
        return field in self._chosen or (field in LIMIT_FIELDS and self.options.max_tokens is not None)

    def _may_drop(self, field: str) -> bool:
        return self._inherited or not self._is_chosen(field)

    def adjust(self, request: Request, failure: Failure) -> frozenset[str] | None:
        """The tweaks with which to send a refused request again, or None if no field of ours is to blame."""
        if failure.reason in ("param_unsupported", "bad_request"):
            remedies = self._remedies(request.body, failure.evidence or failure.message)
        elif failure.reason == "context_too_long":
            remedies = self._smaller_limit(request.body, failure.message)
        else:
            return None
        return next((request.tweaks | {tweak} for tweak in remedies if tweak not in request.tweaks), None)

    def _remedies(self, body: Mapping[str, Any], words: str) -> Iterator[str]:
        for field in body.keys() & LIMIT_FIELDS:
            if any(_is_named(name, words) for name in LIMIT_FIELDS):
                yield from self._limit_remedies(field, body[field], words)
        if self.options.instructions and re.search(r"\b(system|developer)\b", words, re.IGNORECASE):
            yield "fold_system"
        if (switch := _DEMANDED_SWITCH.search(words)) and switch[1] not in body:
            yield f"off:{switch[1]}"
        for field in body:
            ours = field == "stream_options" or field in self.support.extra_fields or field in self._chosen
            alike = _ABOUT_THINKING.search(words) and _ABOUT_THINKING.search(
                f"{field} {body[field]}" if ours else ""
            )
            if ours and self._may_drop(field) and (alike or _is_named(field, words)):
                yield f"drop:{field}"

    def _limit_remedies(self, field: str, limit: Any, words: str) -> Iterator[str]:
        numbers = [int(number) for number in re.findall(r"(?<![\w.-])\d{3,7}\b", words)]
        caps = [number for number in numbers if isinstance(limit, int) and _SMALLEST_LIMIT <= number < limit]
        if caps and not self._is_chosen(field):
            yield f"cap:{max(caps)}"
        if not caps and self.options.api == "chat" and not self._limit_in_params:
            yield "swap_limit"
        if self._may_drop(field):
            yield f"drop:{field}"

    def _smaller_limit(self, body: Mapping[str, Any], message: str) -> Iterator[str]:
        """Some hosts count the limit against the context, so a limit of ours can be the cause."""
        for field in body.keys() & LIMIT_FIELDS:
            if not self._is_chosen(field) and body[field] > _SMALLEST_LIMIT and str(body[field]) in message:
                yield f"cap:{max(body[field] // 4, _SMALLEST_LIMIT)}"

    def more_room(self, reply: Reply) -> int | None:
        """The token limit for one more try after a cut-off, or None if the user set it or it cannot grow."""
        used = reply.usage.completion_tokens
        if self.options.max_tokens is not None or self._limit_in_params or used >= _MOST_ROOM:
            return None
        least = 2 * _THINKING_COMPLETION_LIMIT if self.support.thinking else _LEAST_ROOM
        return min(max(2 * used, least), _MOST_ROOM)


def follow_up(body: Mapping[str, Any], error: ParseError) -> dict[str, Any]:
    """A stored request, asked again: with the problems, or with twice the room if it was cut off."""
    if not isinstance(error, TruncatedError):
        return with_feedback(body, error)
    return {**body, **{field: 2 * body[field] for field in LIMIT_FIELDS if isinstance(body.get(field), int)}}


def _is_named(field: str, words: str) -> bool:
    """Whether an error names the field, in snake case, camel case or plain words."""
    spelling = "[_ ]?".join(map(re.escape, field.split("_")))
    return re.search(rf"(?<![a-z_]){spelling}(?![a-z_])", words, re.IGNORECASE) is not None


def _merged(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> dict[str, Any]:
    """Their fields win. Objects are merged, so that `text.verbosity` does not remove our `text.format`."""
    merged = {**ours, **theirs}
    for key in ours.keys() & theirs.keys():
        if isinstance(ours[key], dict) and isinstance(theirs[key], dict) and "type" not in theirs[key]:
            merged[key] = _merged(ours[key], theirs[key])
    return merged


def _filled(fields: Any, effort: str) -> Any:
    if isinstance(fields, dict):
        return {key: _filled(value, effort) for key, value in fields.items()}
    return effort if fields == "$effort" else fields
