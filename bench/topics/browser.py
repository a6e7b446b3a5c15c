"""The terminal browser: its first screen, and its answer to each kind of key."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time
from collections.abc import Iterator

from ..harness import TAKT, Harness
from ..inputs import recording
from ..table import Table, duration, verdict

KEY_SECONDS = 0.05
FIRST_SCREEN_RATIO = 1.2
# In order: each must change the screen that the one before it left.
KEYS = [
    ("move", "j"), ("next page", " "), ("sort by Total", "s"), ("open a row", "+"),
    ("open its hottest path", "e"), ("total period", "t"), ("flame graph", "f"), ("walk it", "j"),
    ("zoom it", "\n"), ("invert it", "r"), ("back", "q"), ("sort by Self", "s"),
    ("zoom into a binary", "d"), ("list threads", "T"), ("", "j"), ("zoom into a thread", "\n"),
    ("", "T"), ("zoom out", "\n"), ("", "d"), ("", "/"), ("", "e"), ("search", "\n"),
]


def wait_for_screen(terminal: int, start: float, holding: bytes = b"") -> float:
    """The time from `start` to the last byte of the next screen."""
    shown, end = b"", start
    while select.select([terminal], [], [], 0.05 if shown and holding in shown else 60)[0]:
        shown += os.read(terminal, 1 << 16)
        end = time.perf_counter()
    if not shown:
        raise TimeoutError("the browser did not answer")
    return end - start


def browse(harness: Harness, command: list[str]) -> list[float]:
    harness.forget_all_but_kernel()
    terminal, inner = pty.openpty()
    fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("4H", 50, 160, 0, 0))
    start = time.perf_counter()
    with subprocess.Popen(["setsid", "--ctty", *command], stdin=inner, stdout=inner, stderr=inner,
                          env={**harness.env, "TERM": "xterm-256color"}) as takt:
        os.close(inner)
        try:
            times = [wait_for_screen(terminal, start, b"q quit")]
            for _, key in KEYS:
                start = time.perf_counter()
                os.write(terminal, key.encode())
                times.append(wait_for_screen(terminal, start))
        finally:
            takt.terminate()
            os.close(terminal)
    return times


def run(harness: Harness) -> Iterator[Table]:
    command = [TAKT, "report", "-i", str(recording("fp.data"))]
    text = harness.measure([*command, "--stdio"]).seconds
    runs = [browse(harness, command) for _ in range(1 if harness.quick else 5)]
    first, *answers = (float(min(times)) for times in zip(*runs))
    table = Table("The terminal browser, on fp.data", ["Step", "Time", "Target", "Verdict"])
    table.rows.append([f"first screen, {first / text:.2f}x `report --stdio`", duration(first),
                       f"{FIRST_SCREEN_RATIO}x", verdict(first <= FIRST_SCREEN_RATIO * text)])
    table.rows += [[name, duration(seconds), duration(KEY_SECONDS), verdict(seconds <= KEY_SECONDS)]
                   for (name, _), seconds in zip(KEYS, answers) if name]
    yield table
