"""report and script on compressed, piped, tracepoint and stack-copy recordings."""

from collections.abc import Iterator

from ..compare import Job, compare
from ..harness import Harness
from ..table import Table


def run(harness: Harness) -> Iterator[Table]:
    table = compare(harness, "Other recordings", [
        Job(arguments, recording, 5, 1 / 2)
        for recording in ("fp.zstd.data", "fp.pipe.data", "sched.data", "dwarf.data")
        for arguments in ("report --stdio", "script")
    ])
    table.notes.append("On dwarf.data perf unwinds the stack copies and takt does not.")
    yield table
