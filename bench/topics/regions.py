"""Regions: what one costs when off and when on."""

import os
from collections.abc import Iterator
from statistics import median

from ..harness import TAKT, Harness
from ..library import build, figures, filled, nanoseconds, paired
from ..table import Table, verdict


def add_costs(harness: Harness, table: Table) -> None:
    program = build(harness, "region_cost.c")
    off = median(figures(harness, [program])["region"])
    table.rows.append(["Off", nanoseconds(off), "", "2 ns", verdict(off <= 2)])
    regions = [TAKT, "regions", "-o", os.devnull]
    times = figures(harness, [*regions, program])
    ratio = paired(times["by_hand"], times["region"])[0]
    table.rows.append(["On, with wall and CPU time", nanoseconds(median(times["region"])),
                       f"{ratio:.1f}×", "10×", verdict(ratio >= 10)])
    wall_only = median(figures(harness, [*regions, "--no-cpu-time", program])["region"])
    table.rows.append(["On, with `--no-cpu-time`", nanoseconds(wall_only), "", "", ""])
    table.rows.append(["Four `clock_gettime` calls", nanoseconds(median(times["by_hand"])),
                       "", "", ""])


def run(harness: Harness) -> Iterator[Table]:
    yield filled(harness, Table(
        "An empty region", ["Way", "Time", "Cheaper than four calls", "Target", "Verdict"],
    ), add_costs)
