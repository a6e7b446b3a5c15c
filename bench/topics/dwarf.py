"""report and script on a recording of stack copies, beside perf and samply."""

import os
import shutil
from collections.abc import Iterator

from ..compare import Job, compare, measure
from ..harness import TAKT, Failed, Harness
from ..inputs import Unavailable, recording
from ..table import Table, duration, megabytes, verdict

REPORT = Job("report --stdio --no-inline -g none", "dwarf.data", 10, 1 / 4)
SAMPLY_TARGET = 2


def beside_samply(harness: Harness) -> Table:
    table = Table("Stack copies, beside samply", [
        "Job", "takt", "samply", "Speed", "takt RSS", "samply RSS", "Target", "Verdict"])
    samply = shutil.which(os.environ.get("TAKT_BENCH_SAMPLY", "samply"))
    if not samply:
        table.notes.append("Skipped: samply is neither on PATH nor named by TAKT_BENCH_SAMPLY.")
        return table
    try:
        takt = measure(harness, REPORT, TAKT, REPORT.arguments)
        peer = harness.measure(
            [os.path.abspath(samply), "import", "--save-only", str(recording("dwarf.data"))])
    except (Unavailable, Failed) as reason:
        table.notes.append(f"Skipped: {reason}.")
        return table
    speed = peer.seconds / takt.seconds
    table.rows.append([
        f"{REPORT.label()} against `import --save-only`", duration(takt.seconds),
        duration(peer.seconds), f"{speed:.1f}×", megabytes(takt.peak_bytes),
        megabytes(peer.peak_bytes), f"{SAMPLY_TARGET}×", verdict(speed >= SAMPLY_TARGET),
    ])
    return table


def run(harness: Harness) -> Iterator[Table]:
    yield compare(harness, "Stack copies", [
        Job("script --inline", "dwarf.data", 30, 1 / 4),
        REPORT,
    ])
    yield beside_samply(harness)
