"""Scores text for prompt injection."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from mmap import mmap
from os import PathLike

from . import _native
from ._values import settings_json

Input = str | bytes | bytearray | memoryview | mmap
"""Text to scan. `str` and `bytes` are read where they lie; other buffers are copied."""


@dataclass(frozen=True, slots=True)
class Hit:
    """One place where a rule matched. `text[start:end]` is the match, for `str` as for `bytes`."""

    rule: str
    kind: str
    weight: int
    start: int
    end: int
    disguises: tuple[str, ...]
    """How the text was disguised, such as `base64` or `look-alike`."""
    needle: str | None = None
    """The match with secrets redacted, at most 80 characters. Only with `needles=True`."""


@dataclass(frozen=True, slots=True)
class Report:
    """The score of a text, and the evidence for it."""

    score: int
    """The score of the strongest passage."""
    suspicious: bool
    """Whether the score reaches the scanner's threshold."""
    kinds: tuple[str, ...]
    """The distinct kinds of the hits, such as `instruction-override`."""
    hits: tuple[Hit, ...]
    """The evidence, in the order of the text."""


_CLEAN = Report(0, False, (), ())


def _report(answer: str | None) -> Report:
    if answer is None:
        return _CLEAN
    found = json.loads(answer)
    hits = [Hit(**hit | {"disguises": tuple(hit["disguises"])}) for hit in found["hits"]]
    return Report(found["score"], found["suspicious"], tuple(found["kinds"]), tuple(hits))


class Stream:
    """Scans a text that arrives in pieces, all `str` or all bytes, without holding it."""

    def __init__(self, native: _native.Stream) -> None:
        """Use `Scanner.stream`."""
        self._native = native

    def push(self, piece: Input) -> None:
        """Scans the next piece. If it raises, so will `finish`: some text was not scanned."""
        self._native.push(piece)

    def finish(self) -> Report:
        """Ends the text and gives its report. The stream is then ready for another text."""
        return _report(self._native.finish())


class Scanner:
    """Scores text. Make one and keep it: any number of threads can use it at once.

    It can be pickled. The pickle holds the text of the rule files, so it works on other machines.
    """

    def __init__(
        self,
        *,
        threshold: int | None = None,
        rule_files: Iterable[str | PathLike[str]] = (),
        disabled_rules: Iterable[str] = (),
        needles: bool = False,
    ) -> None:
        """Raises `ValueError` for a faulty option or rule file.

        Args:
            threshold: The score at which text is suspicious; 6 by default.
            rule_files: Files of further rules.
            disabled_rules: The ids of rules to switch off.
            needles: Whether each hit gets a `needle`.
        """
        options = {
            "threshold": threshold,
            "ruleFiles": rule_files,
            "disabledRules": disabled_rules,
            "needles": needles,
        }
        self._native = _native.Scanner.from_options(settings_json(options))

    def scan(self, text: Input) -> Report:
        """Scans `text`. Other threads run meanwhile, unless it is very short."""
        return _report(self._native.scan(text))

    def scan_many(self, texts: Iterable[Input], *, threads: int | None = None) -> list[Report]:
        """The reports on `texts`, in order. It uses every core, or at most `threads`."""
        if isinstance(texts, Input):
            raise TypeError("expected several texts; use `scan` for one")
        if threads is not None and threads < 1:
            raise ValueError("threads must be at least 1")
        return [_report(answer) for answer in self._native.scan_many(list(texts), threads)]

    def stream(self) -> Stream:
        """Starts a stream with this scanner's options."""
        return Stream(self._native.stream())

    def __getstate__(self) -> str:
        return self._native.settings()

    def __setstate__(self, settings: str) -> None:
        self._native = _native.Scanner.from_settings(settings)
