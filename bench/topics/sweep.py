"""Every reader in every format, on recordings that takt was not tuned to."""

import json
import subprocess
from collections.abc import Iterator

from ..compare import Job, against_perf
from ..harness import TAKT, Failed, Harness
from ..inputs import Unavailable, recording, tell
from ..table import Table, megabytes

RECORDINGS = ["small.data", "database.data", "jvm.data", "build.data", "flat10.data"]
# takt's arguments, and perf's. HOT is the hottest function that has code.
JOBS = [
    ("report --stdio -g none", "report --stdio -g none"),
    ("report --format json", "report --stdio -g none"),
    ("report --format csv", "report --stdio -g none"),
    ("script", "script"),
    ("annotate --stdio HOT", "annotate --stdio HOT"),
    ("annotate --format json HOT", "annotate --stdio HOT"),
    ("annotate --format csv HOT", "annotate --stdio HOT"),
    ("diff", "diff"),
    ("diff --format json", "diff"),
    ("diff --format csv", "diff"),
    ("diff --format html", "script"),
    ("diff --format html", "diff"),
    ("export --format folded", "script"),
    ("export --format pprof", "script"),
    ("export --format html", "script"),
]


def hottest(harness: Harness, name: str) -> str:
    command = [TAKT, "report", "--format", "json", "--no-children", "-i", str(recording(name))]
    report = json.loads(subprocess.run(command, env=harness.env, capture_output=True).stdout)
    return str(next(
        row["symbol"] for row in report["events"][0]["rows"]
        if (row["symbol"] or "").isidentifier() and not row["dso"].startswith("[")
    ))


def column(harness: Harness, name: str, table: Table) -> Iterator[str]:
    hot = hottest(harness, name)
    table.notes.append(f"{name} is {megabytes(recording(name).stat().st_size)}; HOT is `{hot}`.")
    for ours, theirs in JOBS:
        job = Job(ours.replace("HOT", hot), name, 5, 1, theirs.replace("HOT", hot),
                  is_pair=ours.startswith("diff"))
        tell(f"Timing {job.label()}")
        try:
            takt, _, perf = against_perf(harness, job, table)
            runs = 2 if job.is_pair and theirs == "script" else 1
            yield f"{runs * perf.seconds / takt.seconds:.1f}×"
        except (Failed, Unavailable) as reason:
            harness.takt_failed |= isinstance(reason, Failed)
            table.notes.append(f"No figure for {job.label()}: {reason}.")
            yield "-"


def run(harness: Harness) -> Iterator[Table]:
    table = Table("Speed on other workloads", ["Job", "Against perf"],
                  [[f"`{ours}`", f"`{theirs}`"] for ours, theirs in JOBS],
                  ["The target is 5× on recordings over 20 MB.",
                   "`diff` compares a recording with itself. Against it, `perf script` counts "
                   "twice: once for each side of a differential flame graph."])
    for name in RECORDINGS:
        try:
            cells = list(column(harness, name, table))
        except Unavailable as reason:
            table.notes.append(f"Skipped {name}: {reason}.")
            continue
        table.columns.append(name)
        for row, cell in zip(table.rows, cells):
            row.append(cell)
    yield table
