"""A recording under 1 MB, where the cost of starting is most of the time."""

from collections.abc import Iterator

from ..compare import Job, compare
from ..harness import Harness
from ..table import Table


def run(harness: Harness) -> Iterator[Table]:
    yield compare(harness, "A small recording", [
        Job("report --stdio", "small.data", 2, 1),
        Job("report --format json", "small.data", 2, 1, "report --stdio"),
        Job("script", "small.data", 2, 1),
    ])
