"""How much a program slows down while it is recorded, by its own clock."""

import statistics
from collections.abc import Iterator

from ..harness import TAKT, Failed, Harness
from ..inputs import tell
from ..table import Table, duration, verdict

SETTINGS = ["-e cpu-clock -F 4000 --call-graph fp", "-e cpu-clock -F 20000 --call-graph fp"]
ROUNDS = 9


def time_in_turns(harness: Harness, commands: dict[str, list[str]]) -> dict[str, list[float]]:
    """Taking turns spreads any drift of the machine over all the commands."""
    output = harness.scratch / "elapsed"
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(2 if harness.quick else ROUNDS):
        for name, command in commands.items():
            try:
                harness.run(command, output=output)
            except Failed as failure:
                harness.takt_failed |= name == "takt"
                raise Failed(f"{name} failed with {failure}") from failure
            times[name].append(int(output.read_text()) / 1e9)
    return times


def row(harness: Harness, program: str, setting: str) -> list[str]:
    commands = {"alone": [program]} | {
        name: [path, "record", "-q", *setting.split(), "--", program]
        for name, path in {"takt": TAKT, **harness.perfs}.items()
    }
    times = time_in_turns(harness, commands)
    median = {name: statistics.median(values) for name, values in times.items()}
    peer = min(harness.perfs, key=lambda name: median[name])
    noise = statistics.median(abs(time / median[peer] - 1) for time in times[peer])
    ratio = median["takt"] / median[peer]
    return [
        f"`{setting}`", duration(median["alone"]),
        *(f"{median[name] / median['alone'] - 1:+.1%}" for name in ("takt", peer)),
        f"{ratio:.3f}", f"±{noise:.3f}", verdict(ratio <= 1 + noise),
    ]


def run(harness: Harness) -> Iterator[Table]:
    table = Table(
        "Slowdown of a recorded program",
        ["Settings", "Alone", "Under takt", "Under perf", "takt / perf", "Noise", "Verdict"],
        notes=["Medians of runs taken in turn. Noise is the median deviation of the runs under "
               "perf, and the target is a ratio of at most 1, within that noise."],
    )
    program = harness.compile("fixed_work.c", "-fno-omit-frame-pointer")
    for setting in SETTINGS:
        tell(f"Timing a program under `record {setting}`")
        try:
            if not harness.perfs:
                raise Failed("there is no perf")
            table.rows.append(row(harness, program, setting))
        except Failed as failure:
            table.notes.append(f"Skipped `{setting}`: {failure}")
    yield table
