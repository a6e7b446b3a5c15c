"""export, against the perf script that other converters start from."""

from collections.abc import Iterator

from ..compare import Job, compare
from ..harness import Harness
from ..table import Table


def run(harness: Harness) -> Iterator[Table]:
    yield compare(harness, "export", [
        Job("export --format folded", "fp.data", 20, 1 / 4, "script"),
        Job("export --format folded --no-inline", "fp.data", 20, 1 / 4, "script"),
        Job("export --format pprof", "fp.data", 10, 1 / 4, "script"),
    ])
