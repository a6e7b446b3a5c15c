"""The thread CPU clock: what a read costs, how far off it is, and what the preload changes."""

import os
import sys
from collections.abc import Iterator
from statistics import median

from ..harness import Harness
from ..library import Figures, build, figures, filled, nanoseconds, paired, preloaded
from ..table import Table, verdict

PEERS = {
    "system_call": "`clock_gettime(CLOCK_THREAD_CPUTIME_ID)`",
    "task_clock": "`read()` of a task-clock event",
    "papi": "`PAPI_get_virt_nsec()`",
    "counter": "A bare cycle-counter read",
}
CPUS = min(2, len(os.sched_getaffinity(0)))
CROWD = 8 * CPUS
# Threads, reads, and reads between sleeps.
LOADS = {
    "Idle": (1, 1_000_000, 0),
    "Eight threads a core": (CROWD, 2_000_000, 0),
    "A sleep every 10 reads": (1, 100_000, 10),
    "A sleep before each read": (1, 10_000, 1),
}
PYTHON_LOOP = """
import timeit
for seconds in timeit.repeat("read()", "from time import thread_time_ns as read", number=50000):
    print("ns", seconds / 50000 * 1e9)
"""


def add_costs(harness: Harness, table: Table) -> None:
    times = figures(harness, [build(harness, "clock_cost.c", "-lpapi")])
    ratios = {peer: paired(times[peer], times["takt"])[0] for peer in PEERS if peer in times}
    met = ratios["system_call"] >= 30 or ratios.get("counter", 0) >= 1 / 1.25
    table.rows.append(["`takt_thread_cpu_ns()`", nanoseconds(median(times["takt"])), "",
                       "30× the system call, or 0.8× the counter", verdict(met)])
    for peer, label in PEERS.items():
        if peer in ratios:
            table.rows.append([label, nanoseconds(median(times[peer])), f"{ratios[peer]:.2f}×",
                               "", ""])
        else:
            table.notes.append(f"{label} is not available here.")
    if state := times["state"][0]:
        table.notes.append(f"takt used the system call: `takt_clock_state` was {state:.0f}.")


def read_counts(found: Figures) -> list[str]:
    reads = sum(found["reads"])
    return [f"{reads:,.0f}", f"{sum(found['fast_reads']) / reads:.0%}"]


def add_distances(harness: Harness, table: Table) -> None:
    program = build(harness, "clock_error.c")
    for label, load in LOADS.items():
        found = figures(harness, [program, "distance", *map(str, load)], CPUS)
        distances = [f"{found[name][0]:,.0f} ns" for name in ("p99", "p99.9", "worst")]
        table.rows.append([label, *read_counts(found), *distances, "p99.9 under 2 µs",
                           verdict(found["p99.9"][0] < 2000)])


def add_steps_back(harness: Harness, table: Table) -> None:
    program = build(harness, "clock_error.c")
    found = figures(harness, [program, "order", str(CROWD), "100000000", "0"], CPUS)
    steps = sum(found["steps_back"])
    table.rows.append(["Eight threads a core", *read_counts(found), f"{steps:.0f}", "0",
                       verdict(steps == 0)])


def with_and_without(harness: Harness, command: list[str], pairs: int) -> Figures:
    """Runs in pairs, and swaps which goes first, so that a drift favours neither."""
    turns = [("with", preloaded(command)), ("without", command)]
    times: Figures = {"with": [], "without": []}
    for _ in range(2 if harness.quick else pairs):
        for name, turn in turns:
            times[name].append(median(figures(harness, turn)["ns"]))
        turns.reverse()
    return times


def comparison(times: Figures) -> tuple[float, float, list[str]]:
    ratio, noise = paired(times["with"], times["without"])
    cells = [nanoseconds(median(times[name])) for name in ("without", "with")]
    return ratio, noise, [*cells, f"{ratio:.3f}", f"±{noise:.3f}"]


def add_python(harness: Harness, table: Table) -> None:
    ratio, _, cells = comparison(with_and_without(harness, [sys.executable, "-c", PYTHON_LOOP], 7))
    table.rows.append(["Python's `thread_time_ns()`", *cells, "0.2, or 5× faster",
                       verdict(ratio <= 0.2)])


def add_ping_pong(harness: Harness, table: Table) -> None:
    program = harness.compile("clock_ping_pong.c", "-pthread")
    ratio, _, cells = comparison(with_and_without(harness, [program], 9))
    table.rows.append(["A round trip between two threads", *cells, "1.05", verdict(ratio <= 1.05)])
    table.notes.append("The threads pass a byte through pipes, and read their clocks once a "
                       "second. They share a CPU, so each pass is a context switch.")


def add_monotonic(harness: Harness, table: Table) -> None:
    program = harness.compile("clock_monotonic.c", "-fPIE", "-pie", "-ldl")
    ratio, noise, cells = comparison(figures(harness, preloaded([program])))
    table.rows.append(["`clock_gettime(CLOCK_MONOTONIC)`", *cells, "1, within the noise",
                       verdict(ratio <= 1 + noise)])


def run(harness: Harness) -> Iterator[Table]:
    fast = "Fast is the share of reads made while the thread was on the fast way."
    yield filled(harness, Table(
        "Reading a busy thread's CPU time",
        ["Way", "Per call", "takt's speed", "Target", "Verdict"],
        notes=["Medians of batches taken in turn on one CPU, through the shared library."],
    ), add_costs)
    yield filled(harness, Table(
        "Distance outside a pair of kernel readings",
        ["Load", "Reads", "Fast", "p99", "p99.9", "Worst", "Target", "Verdict"], notes=[fast],
    ), add_distances)
    yield filled(harness, Table(
        "Steps back", ["Load", "Reads", "Fast", "Steps back", "Target", "Verdict"],
    ), add_steps_back)
    yield filled(harness, Table(
        "Unchanged programs under the preload library",
        ["Job", "Without", "With", "With / without", "Noise", "Target", "Verdict"],
        notes=["Medians of pairs taken in turn on one CPU. Noise is the median deviation."],
    ), add_python, add_ping_pong, add_monotonic)
