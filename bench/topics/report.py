"""report on large recordings, as text, JSON and CSV."""

from collections.abc import Iterator

from ..compare import Job, compare
from ..harness import Harness
from ..table import Table


def run(harness: Harness) -> Iterator[Table]:
    yield compare(harness, "report", [
        Job("report --stdio", "flat.data", 10, 1 / 4),
        Job("report --stdio --children -g none", "fp.data", 25, 1 / 4),
        Job("report --stdio --children -g graph", "fp.data", 25, 1 / 4),
        # perf report has no JSON, and no CSV but a choice of separator.
        Job("report --format json", "flat.data", 10, 1 / 4, "report --stdio"),
        Job("report --format csv", "flat.data", 10, 1 / 4, "report --stdio -t ,"),
    ])
