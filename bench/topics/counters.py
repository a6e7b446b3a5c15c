"""Counters: the instructions of a read on arm64, and its time beside the other ways."""

import shutil
import subprocess
from collections.abc import Iterator
from statistics import median

from ..harness import Failed, Harness
from ..inputs import ROOT
from ..library import build, figures, filled, nanoseconds, paired
from ..table import Table, verdict

RIG = ROOT.parent / "shared/rig/arm64-guest"
TRIPLE = "aarch64-linux-gnu"
# The label, DPDK's count on the same emulated machine, and the most that takt may take.
SIZES = {"one": ("One counter", 32, 31), "four": ("Four counters", 146, 73)}
PEERS = {"papi": "`PAPI_read()`", "read": "`read()`", "register": "a bare register read"}


def add_instructions(harness: Harness, table: Table) -> None:
    if not (RIG.exists() and all(map(shutil.which, ["qemu-system-aarch64", f"{TRIPLE}-gcc"]))):
        table.notes.append("Not measured: it needs ../shared, and what `make test` installs.")
        return
    program = harness.scratch / "counters_instructions"
    try:
        subprocess.run([ROOT / "scripts/build-libtakt", TRIPLE], check=True, capture_output=True)
        subprocess.run([f"{TRIPLE}-gcc", "-O2", "-static", f"-I{ROOT / 'include'}", "-o", program,
                        ROOT / "bench/counters_instructions.c", ROOT / f"build/{TRIPLE}/libtakt.a"],
                       check=True)
        output = subprocess.check_output([RIG, program], text=True)
    except subprocess.CalledProcessError as error:
        raise Failed(str(error)) from error
    for name, count in map(str.split, output.splitlines()):
        label, dpdk, most = SIZES[name]
        table.rows.append([label, count, str(dpdk), f"{most} or fewer",
                           verdict(int(count) <= most)])
    table.notes.append("With the call and its arguments. DPDK's figures are not from this run.")


def add_times(harness: Harness, table: Table) -> None:
    program = build(harness, "counters_cost.c", "-lpapi")
    for kind in ("hardware", "software"):
        times = figures(harness, [program, kind])
        if not times:
            table.notes.append(f"This machine offers no {kind} events.")
            continue
        table.rows.append([f"A {kind} event, takt", nanoseconds(median(times["takt"])), "", ""])
        for peer, label in PEERS.items():
            if peer in times:
                ratio = paired(times[peer], times["takt"])[0]
                judged = verdict(ratio > 1) if (kind, peer) == ("hardware", "papi") else ""
                table.rows.append([f"A {kind} event, {label}", nanoseconds(median(times[peer])),
                                   f"{ratio:.2f}×", judged])
            elif (kind, peer) != ("software", "register"):
                table.notes.append(f"For {kind} events, {label} is not available here.")


def run(harness: Harness) -> Iterator[Table]:
    yield filled(harness, Table("Counters: instructions per read, on emulated arm64",
                                ["Set", "takt", "DPDK", "Target", ""]), add_instructions)
    yield filled(harness, Table("Counters: time per read",
                                ["Way", "Time", "Ratio to takt", "Ahead of PAPI"]), add_times)
