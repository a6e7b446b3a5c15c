"""script on large recordings."""

from collections.abc import Iterator

from ..compare import Job, compare
from ..harness import Harness
from ..table import Table


def run(harness: Harness) -> Iterator[Table]:
    yield compare(harness, "script", [
        Job("script", "fp.data", 10, 1 / 4),
        Job("script --no-inline", "fp.data", 10, 1 / 4, "script"),
        Job("script", "flat.data", 5, 1 / 2),
    ])
