"""Marks external content, taints sessions, and records what they then do."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any, TypedDict

from . import _native
from ._values import payload, settings_json


@dataclass(frozen=True, slots=True)
class Outcome:
    """What the guard made of an event. It holds no verdict: the host always goes ahead."""

    header: str | None = None
    """A line to put before the result, without a line end."""
    records: tuple[dict[str, Any], ...] = ()
    """What was appended to the trace, with the trace's keys."""


class TaintedSession(TypedDict):
    """A session that is tainted, and by what."""

    sessionId: str
    tool: str
    score: int
    atMs: int


class Status(TypedDict):
    """Whether the guard is on duty, and what it has seen, as `status --json` gives it."""

    enabled: bool
    taintThreshold: int
    tracePath: str
    build: str
    externalCount: int
    hitCount: int
    dangerCount: int
    clearedCount: int
    errorCount: int
    taintedSessions: list[TaintedSession]
    problems: list[str]


class Guard:
    """Watches any number of sessions, from any number of threads.

    No event raises, whatever its values: a fault becomes an `error` record. A session's id is any
    value, read with `str`; `None` means the session `default`.
    """

    def __init__(
        self,
        *,
        home: str | PathLike[str] | None = None,
        config: Mapping[str, object] | None = None,
        lenient: bool = False,
        shared: bool = False,
    ) -> None:
        """Raises `ValueError` for a faulty config.

        Args:
            home: Where the trace goes. By default, the command line's home.
            config: The keys of `prompt-defense.toml`, used in place of that file in the home.
            lenient: Record a faulty config key and go on with its default, rather than raise.
            shared: Keep taint and counters in the home, for every process that uses it.
        """
        settings = None if config is None else settings_json(config)
        self._native = _native.Guard(home, settings, lenient, shared)

    @property
    def enabled(self) -> bool:
        """False when the config switches the guard off, and a host need not call it at all."""
        return self._native.is_enabled()

    def tool_call(self, session_id: object, tool: str, args: object) -> Outcome:
        """A tool is about to run. Under taint, a dangerous call is recorded."""
        return self._observe(
            session_id, lambda session: self._native.tool_call(session, _name(tool), payload(args))
        )

    def tool_result(self, session_id: object, tool: str, args: object, result: object) -> Outcome:
        """A tool returned, or failed. The result is a string, bytes or any other value."""
        return self._observe(
            session_id,
            lambda session: self._native.tool_result(
                session, _name(tool), payload(args), payload(result)
            ),
        )

    def human_message(self, session_id: object = None) -> Outcome:
        """A person wrote to the agent. Call it only on evidence: it clears the taint."""
        return self._observe(session_id, self._native.human_message)

    def subagent_start(self, session_id: object, parent_id: object) -> Outcome:
        """The session is a sub-agent of another, and from now on shares its taint."""
        return self._observe(
            session_id, lambda session: self._native.subagent_start(session, _name(parent_id))
        )

    def session_end(self, session_id: object = None) -> Outcome:
        """The session ended. Its agent's taint stays, since a session can be resumed."""
        return self._observe(session_id, self._native.session_end)

    def record_error(self, session_id: object, note: str) -> Outcome:
        """Counts and records a failure in your own code that connects the guard."""
        return self._observe(
            session_id, lambda session: self._native.record_error(session, _name(note))
        )

    def status(self, session_id: object = None) -> Status:
        """The counters and the tainted sessions. Show an agent only its own, by giving its id."""
        session = None if session_id is None else _name(session_id)
        status: Status = json.loads(self._native.status(session))
        return status

    def _observe(self, session_id: object, event: Callable[[str], str | None]) -> Outcome:
        try:
            answer = event(_name(session_id)) if self.enabled else None
        except Exception as error:
            answer = self._native.record_error("", f"the event was not read: {error!r}")
        if answer is None:
            return Outcome()
        outcome = json.loads(answer)
        return Outcome(outcome["header"], tuple(outcome["records"]))


def _name(value: object) -> str:
    return "" if value is None else str(value)
