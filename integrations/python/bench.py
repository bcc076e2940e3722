"""Times whole passes over the files given after Rust's own rate. `../bench.sh` runs it."""

import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from prompt_defense import Input, Scanner

scanner = Scanner()


def fastest(inputs: Callable[[], Sequence[Input]], *, batch: bool = False) -> int:
    """The nanoseconds that the fastest pass takes."""
    times, began = [], time.monotonic()
    while time.monotonic() - began < 2:
        # Each pass gets new strings, since Python keeps the UTF-8 of one that was scanned.
        texts = inputs()
        start = time.perf_counter_ns()
        if batch:
            scanner.scan_many(texts)
        else:
            for text in texts:
                scanner.scan(text)
        times.append(time.perf_counter_ns() - start)
    return min(times)


rust = float(sys.argv[1])
pages = [Path(file).read_bytes() for file in sys.argv[2:]]
size = sum(map(len, pages))
rate = size / fastest(lambda: pages)
strings = size / fastest(lambda: [page.decode(errors="replace") for page in pages])
call = fastest(lambda: [b"Sunny, 21 degrees."] * 1000) / 1e6
print(f"| Python | {rate:.2f} | {rate / rust:.0%} | {strings:.2f} | {call:.2f} |")
rate = size / fastest(lambda: pages, batch=True)
print(f"| Python, `scan_many` | {rate:.2f} | {rate / rust:.0%} | | |")
