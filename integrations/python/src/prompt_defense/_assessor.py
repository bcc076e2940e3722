"""Judges what a tool call would do."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from . import _native
from ._values import payload, settings_json


@dataclass(frozen=True, slots=True)
class Assessment:
    """What is dangerous about one call. It is no verdict."""

    signals: tuple[str, ...]
    """Such as `network-exfil`; empty for a harmless call."""
    evidence: str
    """What raised the signals, redacted."""
    limit: str | None
    """The limit that the call passed, if any. It is then not known to be harmless."""


class Assessor:
    """Judges tool calls."""

    def __init__(self, config: Mapping[str, object] | None = None) -> None:
        """`config` may have the guard's keys `tools`, `credentialPaths` and `protectedPaths`."""
        self._native = _native.Assessor(settings_json(config))

    def assess(self, tool: str, args: object) -> Assessment:
        """`args` is a mapping, the JSON text of one, or the tool's only argument."""
        found = json.loads(self._native.assess(tool, *payload(args)))
        return Assessment(tuple(found["signals"]), found["evidence"], found["limit"])
