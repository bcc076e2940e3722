"""Sees prompt injection in what an AI agent's tools bring back. It observes and never blocks."""

from ._assessor import Assessment, Assessor
from ._guard import Guard, Outcome, Status, TaintedSession
from ._native import VERSION as _VERSION
from ._scanner import Hit, Input, Report, Scanner, Stream

__version__: str = _VERSION

__all__ = [
    "Assessment",
    "Assessor",
    "Guard",
    "Hit",
    "Input",
    "Outcome",
    "Report",
    "Scanner",
    "Status",
    "Stream",
    "TaintedSession",
]
