"""stat around a program that does nothing, so that all of the time is the tool's."""

from collections.abc import Iterator

from ..compare import Job, compare
from ..harness import Harness
from ..table import Table


def run(harness: Harness) -> Iterator[Table]:
    yield compare(harness, "stat", [
        Job("stat -- true", None, 2, 1),
        Job("stat -x, -- true", None, 2, 1),
    ])
