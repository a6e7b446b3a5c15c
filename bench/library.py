"""Builds and runs programs that use libtakt. Each prints its figures as lines of `NAME VALUE`."""

import os
import statistics
import subprocess
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from .harness import TAKT, Failed, Harness
from .inputs import ROOT, tell
from .table import Table

LIBRARIES = Path(TAKT).parents[2] / "lib"
Figures = dict[str, list[float]]


def build(harness: Harness, source: str, *flags: str) -> str:
    """Links the shared library, as pkg-config has users do."""
    try:
        return harness.compile(source, f"-I{ROOT / 'include'}", f"-I{ROOT}", f"-L{LIBRARIES}",
                               f"-Wl,-rpath,{LIBRARIES}", "-ltakt", "-pthread", *flags)
    except subprocess.CalledProcessError as error:
        raise Failed(f"{source} does not build") from error


def preloaded(command: Sequence[str]) -> list[str]:
    library = LIBRARIES / "libtakt-preload.so"
    if not library.exists():  # the dynamic linker would only warn
        raise Failed(f"there is no {library}")
    return ["env", f"LD_PRELOAD={library}", *command]


def figures(harness: Harness, command: Sequence[str], cpus: int = 1) -> Figures:
    """Runs once, pinned to the last CPUs, since the first tends to take the interrupts."""
    chosen = ",".join(map(str, sorted(os.sched_getaffinity(0))[-cpus:]))
    output = harness.scratch / "figures"
    harness.run(["taskset", "-c", chosen, *command], output=output)
    found = defaultdict(list)
    for name, value in map(str.split, output.read_text().splitlines()):
        found[name].append(float(value))
    return dict(found)


def paired(tops: Sequence[float], bottoms: Sequence[float]) -> tuple[float, float]:
    """The median ratio of timings that were taken side by side, and its median deviation."""
    ratios = [top / bottom for top, bottom in zip(tops, bottoms)]
    middle = statistics.median(ratios)
    return middle, statistics.median(abs(ratio - middle) for ratio in ratios)


def filled(harness: Harness, table: Table, *steps: Callable[[Harness, Table], None]) -> Table:
    """Lets each step add its rows. One that fails leaves a note, and fails the benchmark."""
    tell(f"Measuring: {table.title}")
    for step in steps:
        try:
            step(harness, table)
        except Failed as failure:
            harness.takt_failed = True
            table.notes.append(f"FAILED: {failure}")
    return table


def nanoseconds(value: float) -> str:
    return f"{value:.1f} ns" if value < 100 else f"{value:,.0f} ns"
