"""A client's options, checked and turned into the models that its calls may ask."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, TypedDict

from structjson.calling.keys import check_header, check_header_name
from structjson.calling.ladder import Ladder
from structjson.calling.run import Run
from structjson.calling.steps import Leg
from structjson.errors import ConfigError
from structjson.providers import Api, Options, Prompt, Route
from structjson.records import Attempt, Mode
from structjson.targets import TargetSpec, compile_target

if TYPE_CHECKING:
    from structjson.calling.client import BaseClient
    from structjson.calling.link import Link

_LONGEST_TIMEOUT = 7 * 24 * 3600


class Changes(TypedDict, total=False):
    """What `with_options` can change: all but the address and key, which belong to the connections."""

    model: str
    api: Api
    mode: Mode | None
    fallback: str | BaseClient | Sequence[str | BaseClient]
    max_attempts: int
    timeout: float
    instructions: str | None
    max_tokens: int | None
    reasoning_effort: str | None
    reasoning: Mapping[str, Any] | None
    params: Mapping[str, Any] | None
    headers: Mapping[str, str] | None
    on_attempt: Callable[[Attempt], object] | None


class Plan:
    """Everything about a call but its target and prompt. Never changed, so threads share it freely."""

    def __init__(self, link: Link, settings: Changes, task: str = "") -> None:
        """`task` is a decorated function's instruction, which every model gets after its own."""
        _check(settings)
        self.link = link
        self.timeout = settings["timeout"]
        self._settings = settings
        self._task = task
        first, fallback = self._first_leg(), settings["fallback"] or ()
        others = [fallback] if isinstance(fallback, str) or not isinstance(fallback, Sequence) else fallback
        self.legs: tuple[Leg, ...] = (
            first,
            *(leg for other in others for leg in self._legs_of(other, first)),
        )

    def _first_leg(self) -> Leg:
        given: Mapping[str, Any] = self._settings
        options = Options(**{option.name: given[option.name] for option in fields(Options)})
        if self._task:
            options = replace(options, instructions=f"{options.instructions or ''}\n\n{self._task}".lstrip())
        headers = {
            check_header_name(name): check_header(f"The header {name!r}", value)
            for name, value in (given["headers"] or {}).items()
        }
        observers = (given["on_attempt"],) if given["on_attempt"] else ()
        route = Route(given["model"], self.link.host, options)
        return Leg(self.link, route, given["max_attempts"], headers, observers)

    def _legs_of(self, fallback: object, first: Leg) -> list[Leg]:
        if isinstance(fallback, str):
            return [
                replace(first, route=Route(fallback, self.link.host, first.route.options, inherited=True))
            ]
        other = getattr(fallback, "_plan", None)
        if not isinstance(other, Plan):
            raise ConfigError(f"fallback holds model names and clients, not a {type(fallback).__name__}.")
        if other.link.asynchronous and not self.link.asynchronous:
            raise ConfigError("A Client cannot fall back on an AsyncClient; use a Client.")
        # Another client keeps its own options, but with no instructions at all it would do another job.
        instructions = other._settings["instructions"] or self._settings["instructions"]
        legs = Plan(other.link, other._settings | {"instructions": instructions}, self._task).legs
        return [
            replace(
                leg, observers=(*first.observers, *(o for o in leg.observers if o not in first.observers))
            )
            for leg in legs
        ]

    def for_task(self, task: str) -> Plan:
        return Plan(self.link, self._settings, task)

    def changed(self, changes: Changes) -> Plan:
        if unknown := changes.keys() - self._settings.keys():
            names, known = ", ".join(sorted(unknown)), ", ".join(self._settings)
            raise ConfigError(f"with_options cannot change {names}; it takes {known}.")
        return Plan(self.link, self._settings | changes, self._task)

    def ladder(
        self, target: TargetSpec, prompt: Prompt, context: Any, *, stream: bool = False
    ) -> Ladder[Any]:
        if stream and any(leg.link.asynchronous != self.link.asynchronous for leg in self.legs):
            raise ConfigError("To stream, an AsyncClient needs fallbacks that are AsyncClients too.")
        return Ladder(self.legs, self.timeout, compile_target(target), prompt, context, stream)

    def run(self, target: TargetSpec, context: Any, concurrency: int | None, *, ordered: bool) -> Run[Any]:
        compiled = compile_target(target)
        self.legs[0].route.modes(compiled)  # A target that the pinned mode cannot hold fails now, and once.

        def ladder(prompt: Prompt) -> Ladder[Any]:
            return Ladder(self.legs, self.timeout, compiled, prompt, context, stream=False)

        return Run(ladder, self.legs[0], concurrency, ordered)


def _check(settings: Changes) -> None:
    attempts, timeout = settings["max_attempts"], settings["timeout"]
    if type(attempts) is not int or attempts < 1:
        raise ConfigError(f"max_attempts must be a whole number from 1, not {attempts!r}.")
    if not isinstance(timeout, int | float) or not 0 < timeout <= _LONGEST_TIMEOUT:
        raise ConfigError(f"timeout must be seconds, above 0 and up to {_LONGEST_TIMEOUT}, not {timeout!r}.")
    if not isinstance(settings["headers"] or {}, Mapping):
        raise ConfigError("headers must be a mapping of names to values.")
    observer = settings["on_attempt"]
    if observer is not None and (not callable(observer) or inspect.iscoroutinefunction(observer)):
        raise ConfigError("on_attempt must be a plain function that takes an Attempt; it is not awaited.")
