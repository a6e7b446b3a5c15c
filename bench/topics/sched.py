"""The scheduler reports, against perf and on ten times the events."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from ..compare import Job, compare
from ..harness import TAKT, Failed, Harness
from ..inputs import Unavailable, tell
from ..table import Table, duration, megabytes, verdict

COLUMNS = ["Job", "Data", "Time", "Time, larger", "Growth", "RSS", "RSS, larger", "Verdict"]
# Memory that follows tasks still varies a little with the size of the file.
MOST_MEMORY_GROWTH = 1.5


def record(harness: Harness, loops: int) -> Path:
    """The same 160 threads each time, so only the number of events differs."""
    if os.geteuid() != 0 or not harness.perfs:
        raise Unavailable("recording the scheduler needs root and perf")
    tell(f"Recording {loops} rounds of messages")
    path = harness.scratch / f"sched-{loops}.data"
    workload = [next(iter(harness.perfs.values())), *"bench sched messaging -t -g 4 -l".split()]
    subprocess.run([TAKT, "sched", "record", "-o", path, "--", *workload, str(loops)],
                   env=harness.env, capture_output=True, check=True)
    return path


def record_pair(harness: Harness) -> list[Path]:
    """Longer runs switch less for each message, so a second try corrects the length."""
    loops = 200 if harness.quick else 2000
    small, large = record(harness, loops), record(harness, loops * 10)
    growth = large.stat().st_size / small.stat().st_size
    if growth < 9:
        large.unlink()
        large = record(harness, round(loops * 100 / growth))
    return [small, large]


def growth_row(harness: Harness, job: str, paths: list[Path]) -> list[str]:
    small, large = (harness.measure([TAKT, *job.split(), "-i", str(path)]) for path in paths)
    data = paths[1].stat().st_size / paths[0].stat().st_size
    growth = large.seconds / small.seconds
    return [
        f"`{job}`", f"{data:.1f}×", duration(small.seconds), duration(large.seconds),
        f"{growth:.1f}×", megabytes(small.peak_bytes), megabytes(large.peak_bytes),
        verdict(growth <= data and large.peak_bytes <= small.peak_bytes * MOST_MEMORY_GROWTH),
    ]


def growth_table(harness: Harness) -> Table:
    table = Table("sched, ten times the events", COLUMNS)
    try:
        paths = record_pair(harness)
        for job in ("sched latency", "sched timehist"):
            table.rows.append(growth_row(harness, job, paths))
        table.notes.append("Target: time grows no more than the data, and memory at most "
                           f"{MOST_MEMORY_GROWTH:g}×.")
    except Unavailable as reason:
        table.notes.append(f"Skipped: {reason}.")
    except (Failed, subprocess.CalledProcessError) as failure:
        harness.takt_failed = True
        table.notes.append(f"takt FAILED: {failure}")
    return table


def run(harness: Harness) -> Iterator[Table]:
    yield compare(harness, "sched", [
        Job("sched latency", "sched.data", 5, 1 / 4),
        Job("sched timehist", "sched.data", 3, 1 / 4),
        Job("sched timehist -s", "sched.data", 3, 1 / 4),
    ])
    yield growth_table(harness)
