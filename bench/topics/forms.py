"""report and script on compressed, piped and tracepoint recordings."""

from collections.abc import Iterator

from ..compare import Job, compare
from ..harness import Harness
from ..table import Table


def run(harness: Harness) -> Iterator[Table]:
    yield compare(harness, "Other recordings", [
        Job(arguments, recording, 5, 1 / 2)
        for recording in ("fp.zstd.data", "fp.pipe.data", "sched.data")
        for arguments in ("report --stdio", "script")
    ])
