"""Runs and measures commands, each in the same surroundings."""

import os
import signal
import statistics
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from .inputs import ROOT, find_perfs

TAKT = os.path.abspath(os.environ.get("TAKT", ROOT / "build/release/src/cli/takt"))
RUN_LIMIT_SECONDS = 600
# A command is repeated until either is reached, so slow ones run fewer times.
MAX_RUNS = 21
ENOUGH_SECONDS = 1.5


class Failed(Exception):
    """A measured command did not succeed."""


@dataclass
class Cost:
    seconds: float
    peak_bytes: float


class Harness:
    def __init__(self, scratch: Path, quick: bool) -> None:
        self.scratch = scratch
        self.quick = quick
        self.takt_failed = False
        self.peer_costs: dict[tuple[str, str | None], dict[str, Cost]] = {}
        self.perfs, self.notes = find_perfs()
        # An empty home, so that neither ~/.debug nor ~/.perfconfig plays a part.
        self.env = dict(os.environ, HOME=str(scratch), XDG_CACHE_HOME=str(scratch / "cache"))
        self.env.pop("DEBUGINFOD_URLS", None)
        self.meter = self.compile("measure.c")
        # Any recording leaves the kernel's symbols in takt's cache.
        subprocess.run([TAKT, "record", "--", "true"], cwd=scratch, env=self.env,
                       capture_output=True)

    def compile(self, source: str, *flags: str) -> str:
        program = str(self.scratch / Path(source).stem)
        subprocess.run(["cc", "-O2", ROOT / "bench" / source, "-o", program, *flags], check=True)
        return program

    def forget_all_but_kernel(self) -> None:
        for entry in self.scratch.glob("cache/takt/*"):
            if not entry.name.startswith("kernel-"):
                entry.unlink()

    def run(self, command: Sequence[str], piped: Path | None = None,
            output: Path = Path(os.devnull)) -> Cost:
        """Runs once. `piped` is fed to standard input through a real pipe."""
        result, log = self.scratch / "result", self.scratch / "log"
        with ExitStack() as stack:
            feed = ["cat", piped or os.devnull]
            feeder = stack.enter_context(subprocess.Popen(feed, stdout=subprocess.PIPE))
            subprocess.run(
                [self.meter, result, str(RUN_LIMIT_SECONDS), *command],
                cwd=self.scratch, env=self.env, check=True, stdin=feeder.stdout,
                stdout=stack.enter_context(output.open("w")),
                stderr=stack.enter_context(log.open("w")),
            )
        status, nanoseconds, peak_kib = map(int, result.read_text().split())
        if status == signal.SIGALRM:
            raise Failed(f"still running after {RUN_LIMIT_SECONDS} s")
        if os.WIFSIGNALED(status):
            raise Failed(f"killed by {signal.Signals(os.WTERMSIG(status)).name}")
        if status != 0:
            message = " ".join(log.read_text(errors="replace").split())[-200:]
            raise Failed(f"status {os.waitstatus_to_exitcode(status)}: {message}")
        return Cost(nanoseconds / 1e9, peak_kib * 1024)

    def measure(self, command: Sequence[str], piped: Path | None = None,
                keep_cache: bool = False) -> Cost:
        """The best time and the median peak. The first run fills the caches that are allowed."""
        costs: list[Cost] = []
        while len(costs) < (2 if self.quick else MAX_RUNS):
            if not keep_cache:
                self.forget_all_but_kernel()
            costs.append(self.run(command, piped))
            spent = sum(cost.seconds for cost in costs)
            # A second run matters unless the first was so long that no warm-up could.
            if spent > ENOUGH_SECONDS * (3 if len(costs) == 1 else 1):
                break
        return Cost(min(cost.seconds for cost in costs),
                    statistics.median(cost.peak_bytes for cost in costs[1:] or costs))
