"""record from start to end, with the binaries already cached."""

from collections.abc import Iterator

from ..compare import Job, compare
from ..harness import Harness
from ..table import Table


def run(harness: Harness) -> Iterator[Table]:
    yield compare(harness, "record", [
        Job("record -- true", None, 10, 1, keep_cache=True),
        # Much of perf's time above is a wait for its thread that watches BPF programs.
        Job("record -- true", None, 10, 1, "record --no-bpf-event -- true", keep_cache=True),
    ])
