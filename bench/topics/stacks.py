"""The stacks that record unwinds by default: how many are whole, and what they cost."""

import json
import statistics
import sys
from collections.abc import Iterator

from ..harness import TAKT, Failed, Harness
from ..inputs import ROOT, tell
from ..table import Table, verdict
from .slowdown import time_in_turns

PYTHON = "import json\nfor i in range(400000): json.loads(json.dumps({'a': [i] * 20}))"
RATE = ["-F", "999"]


def size_of(harness: Harness, command: list[str]) -> int:
    harness.run(command)
    return (harness.scratch / "perf.data").stat().st_size


def quality_row(harness: Harness, name: str, program: list[str]) -> list[str]:
    tell(f"Recording the stacks of {name}")
    size = size_of(harness, [TAKT, "record", "--", *program])
    output = harness.scratch / "output"
    harness.run([TAKT, "report", "--format", "json"], output=output)
    quality = json.loads(output.read_text())["quality"]
    harness.run([TAKT, "script", "-F", "tid"], output=output)
    whole = 1 - quality["truncated_stacks"] / len(output.read_text().split())
    ratio = min(size_of(harness, [perf, "record", *RATE, "--call-graph", "dwarf", "--", *program])
                for perf in harness.perfs.values()) / size
    return [name, f"{whole:.1%}", str(quality["lost_samples"]), f"1/{ratio:.0f}",
            verdict(whole >= 0.99 and ratio >= 10 and not quality["lost_samples"])]


def slowdown_table(harness: Harness, program: str) -> Table:
    tell("Timing a program while its stacks are copied")
    commands = {"alone": [program], "takt": [TAKT, "record", "-q", "--", program]} | {
        name: [perf, "record", "-q", *RATE, "--call-graph", "dwarf,65528", "--", program]
        for name, perf in harness.perfs.items()
    }
    median = {name: statistics.median(times)
              for name, times in time_in_turns(harness, commands).items()}
    ours = median["takt"] / median["alone"] - 1
    theirs = min(median[name] for name in harness.perfs) / median["alone"] - 1
    table = Table("Slowdown with whole stacks", ["Under takt", "Under perf", "Verdict"],
                  notes=["Medians of runs taken in turn. takt has its defaults, and perf the same "
                         "rate and copy size. The verdict is on staying under 5%."])
    table.rows.append([f"{ours:+.1%}", f"{theirs:+.1%}", verdict(ours < 0.05)])
    return table


def run(harness: Harness) -> Iterator[Table]:
    table = Table(
        "Stacks unwound while recording",
        ["Program", "Whole stacks", "Lost samples", "Size / perf's", "Verdict"],
        notes=["perf records with `--call-graph dwarf` at the same rate. The targets are 99% and "
               "a tenth of the size."],
    )
    if not harness.perfs:
        table.notes.append("Skipped: there is no perf")
        yield table
        return
    work = harness.compile("fixed_work.c", "-fomit-frame-pointer")
    compiler = ["cc", "-O2", "-w", "-D_GNU_SOURCE", f"-I{ROOT}", f"-I{ROOT}/src", "-c",
                *map(str, sorted((ROOT / "src/base").glob("*.c")))]
    programs = {"C at -O2": [work], "Python": [sys.executable, "-c", PYTHON],
                "The C compiler": compiler}
    try:
        table.rows.extend(quality_row(harness, *item) for item in programs.items())
        yield from (table, slowdown_table(harness, work))
    except Failed as failure:
        table.notes.append(f"Skipped the rest: {failure}")
        yield table
