"""Times whole passes over the files given after Rust's own rate. `../bench.sh` runs it."""

import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from prompt_defense import Scanner

T = TypeVar("T")


def fastest(scan: Callable[[T], object], inputs: Callable[[], Sequence[T]]) -> int:
    """The nanoseconds of a whole pass, with each input at its best time."""
    best, began = [sys.maxsize] * len(inputs()), time.monotonic()
    while time.monotonic() - began < 5:
        # Each pass gets new strings, since Python keeps the UTF-8 of one that was scanned.
        for at, text in enumerate(inputs()):
            start = time.perf_counter_ns()
            scan(text)
            best[at] = min(best[at], time.perf_counter_ns() - start)
    return sum(best)


scanner, rust = Scanner(), float(sys.argv[1])
pages = [Path(file).read_bytes() for file in sys.argv[2:]]
size = sum(map(len, pages))
rate = size / fastest(scanner.scan, lambda: pages)
strings = size / fastest(scanner.scan, lambda: [page.decode(errors="replace") for page in pages])
calls = fastest(
    lambda text: [scanner.scan(text) for _ in range(1000)], lambda: [b"Sunny, 21 degrees."]
)
print(f"| Python | {rate:.2f} | {rate / rust:.0%} | {strings:.2f} | {calls / 1e6:.2f} |")
rate = size / fastest(scanner.scan_many, lambda: [pages])
print(f"| Python, `scan_many` | {rate:.2f} | {rate / rust:.0%} | | |")
