"""annotate of one function, and diff of two large recordings."""

import json
import subprocess
from collections.abc import Iterator

from ..compare import Job, compare
from ..harness import TAKT, Harness
from ..inputs import Unavailable, recording
from ..table import Table


def hottest_function() -> str:
    """Of a program, since the kernel's code is often not at hand."""
    path = str(recording("flat.data"))
    command = [TAKT, "report", "--format=json", "--sort=dso,symbol", "-i", path]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    for row in report["events"][0]["rows"]:
        if (row["symbol"] or "").isidentifier() and not row["dso"].startswith("["):
            return str(row["symbol"])
    raise Unavailable("flat.data has no function to annotate")


def run(harness: Harness) -> Iterator[Table]:
    jobs = [
        Job("diff", "flat.data", 10, 1 / 4, is_pair=True),
        Job("diff --format json", "flat.data", 10, 1 / 4, "diff", is_pair=True),
    ]
    notes = []
    try:
        jobs.insert(0, Job(f"annotate --stdio {hottest_function()}", "flat.data", 8, 1))
    except (Unavailable, subprocess.CalledProcessError) as reason:
        notes.append(f"Skipped `annotate`: {reason}.")
    table = compare(harness, "annotate and diff", jobs)
    table.notes += notes
    yield table
