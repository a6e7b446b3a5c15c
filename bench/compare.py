"""One job done by takt and by each perf, as a row of ratios to the faster perf."""

from collections.abc import Iterable
from dataclasses import dataclass

from .harness import TAKT, Cost, Failed, Harness
from .inputs import Unavailable, recording, tell
from .table import Table, duration, megabytes, verdict

COLUMNS = ["Job", "takt", "perf", "Faster perf", "Speed", "takt RSS", "perf RSS", "Memory",
           "Target", "Verdict"]


@dataclass
class Job:
    arguments: str
    recording: str | None
    speed: float  # at least this many times as fast
    memory: float  # in at most this share of the memory
    perf_arguments: str | None = None  # where they differ
    keep_cache: bool = False
    is_pair: bool = False  # the recording is named twice, as diff takes two

    def label(self) -> str:
        source = f", {self.recording}" if self.recording else ""
        peer = f" against `{self.perf_arguments}`" if self.perf_arguments else ""
        return f"`{self.arguments}`{peer}{source}"


def measure(harness: Harness, job: Job, program: str, arguments: str) -> Cost:
    command = [program, *arguments.split()]
    if not job.recording:
        return harness.measure(command, keep_cache=job.keep_cache)
    path = recording(job.recording)
    if job.is_pair and arguments.startswith("diff"):
        return harness.measure([*command, str(path), str(path)], keep_cache=job.keep_cache)
    if ".pipe." in path.name:
        return harness.measure([*command, "-i", "-"], path, job.keep_cache)
    return harness.measure([*command, "-i", str(path)], keep_cache=job.keep_cache)


def against_perf(harness: Harness, job: Job, table: Table) -> tuple[Cost, str, Cost]:
    """takt's cost, and the faster perf's name and cost. Each job of perf's is timed once a run."""
    takt = measure(harness, job, TAKT, job.arguments)
    arguments = job.perf_arguments or job.arguments
    if (arguments, job.recording) not in harness.peer_costs:
        peers = harness.peer_costs[arguments, job.recording] = {}
        for name, path in harness.perfs.items():
            try:
                peers[name] = measure(harness, job, path, arguments)
            except Failed as failure:
                table.notes.append(f"{name} failed at {job.label()}: {failure}")
    peers = harness.peer_costs[arguments, job.recording]
    if not peers:
        raise Unavailable("no perf did the job")
    return takt, *min(peers.items(), key=lambda peer: peer[1].seconds)


def add_row(harness: Harness, job: Job, table: Table) -> None:
    takt, name, perf = against_perf(harness, job, table)
    speed, memory = perf.seconds / takt.seconds, takt.peak_bytes / perf.peak_bytes
    table.rows.append([
        job.label(), duration(takt.seconds), duration(perf.seconds), name.split()[-1],
        f"{speed:.1f}×", megabytes(takt.peak_bytes), megabytes(perf.peak_bytes), f"{memory:.2f}",
        f"{job.speed:g}×, {job.memory:g}", verdict(speed >= job.speed and memory <= job.memory),
    ])


def compare(harness: Harness, title: str, jobs: Iterable[Job]) -> Table:
    table = Table(title, COLUMNS)
    for job in jobs:
        tell(f"Timing {job.label()}")
        try:
            add_row(harness, job, table)
        except Unavailable as reason:
            table.notes.append(f"Skipped {job.label()}: {reason}.")
        except Failed as failure:
            harness.takt_failed = True
            table.notes.append(f"takt FAILED at {job.label()}: {failure}")
        else:
            if job.recording:
                size = megabytes(recording(job.recording).stat().st_size)
                table.notes.append(f"{job.recording} is {size}.")
    return table
