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
    ("annotate", "a"),
]
DIFF_KEYS = [("move", "j"), ("", "/"), ("", "_PyEval_EvalFrameDefault"), ("search", "\n"),
             ("side by side", "a")]
# These first say that they are working. Their own screen has this text.
AWAITED = {"annotate": b"Tab hottest", "side by side": b"Tab next code"}


def wait_for_screen(terminal: int, start: float, holding: bytes = b"") -> float:
    """The time from `start` to the last byte of the next screen."""
    shown, end = b"", start
    while select.select([terminal], [], [], 0.05 if shown and holding in shown else 60)[0]:
        shown += os.read(terminal, 1 << 16)
        end = time.perf_counter()
    if not shown:
        raise TimeoutError("the browser did not answer")
    return end - start


def browse(harness: Harness, command: list[str], keys: list[tuple[str, str]]) -> list[float]:
    harness.forget_all_but_kernel()
    terminal, inner = pty.openpty()
    fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("4H", 50, 160, 0, 0))
    start = time.perf_counter()
    with subprocess.Popen(["setsid", "--ctty", *command], stdin=inner, stdout=inner, stderr=inner,
                          env={**harness.env, "TERM": "xterm-256color"}) as takt:
        os.close(inner)
        try:
            times = [wait_for_screen(terminal, start, b"q quit")]
            for name, key in keys:
                start = time.perf_counter()
                os.write(terminal, key.encode())
                times.append(wait_for_screen(terminal, start, AWAITED.get(name, b"")))
        finally:
            takt.terminate()
            os.close(terminal)
    return times


def time_browser(harness: Harness, title: str, arguments: list[str],
                 keys: list[tuple[str, str]]) -> Table:
    command = [TAKT, *arguments]
    text = harness.measure([*command[:2], "--stdio", *command[2:]]).seconds
    runs = [browse(harness, command, keys) for _ in range(1 if harness.quick else 5)]
    first, *answers = (float(min(times)) for times in zip(*runs))
    table = Table(title, ["Step", "Time", "Target", "Verdict"])
    table.rows.append([f"first screen, {first / text:.2f}x `--stdio`", duration(first),
                       f"{FIRST_SCREEN_RATIO}x", verdict(first <= FIRST_SCREEN_RATIO * text)])
    table.rows += [[name, duration(seconds), duration(KEY_SECONDS), verdict(seconds <= KEY_SECONDS)]
                   for (name, _), seconds in zip(keys, answers) if name]
    return table


def run(harness: Harness) -> Iterator[Table]:
    path = str(recording("fp.data"))
    yield time_browser(harness, "The browser of `report`, on fp.data", ["report", "-i", path], KEYS)
    yield time_browser(harness, "The browser of `diff`, on fp.data twice", ["diff", path, path],
                       DIFF_KEYS)
