"""Runs the fuzz targets. docs/development.md explains how."""
import argparse
import ctypes
import os
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from fuzz.seeds import SEEDS, lay_out_machine

BUILD = Path(__file__).resolve().parents[1] / "build"
WORK = BUILD / "fuzzing"
LIMITS = ["-max_len=32768", "-timeout=25", "-rss_limit_mb=2048", "-malloc_limit_mb=1024"]
# Addresses must not steer it. Compared values hold some, and the RSS watcher's thread moves them.
REPEATABLE = ["-seed=1", "-runs=4000", "-reload=0", "-use_cmp=0", "-use_memmem=0",
              "-rss_limit_mb=0", "-entropic=0", "-purge_allocator_interval=-1"]
ADDR_NO_RANDOMIZE = 0x40000


@dataclass
class Outcome:
    target: str
    wall: float = 0
    cpu: float = 0
    runs: int = 0
    failures: int = 0


def prepare(target: str, is_quick: bool) -> list[str]:
    """Returns the arguments that name the seeds and the folder that grows."""
    seeds = WORK / target / "seeds"
    corpus = WORK / target / ("quick" if is_quick else "corpus")
    for folder in (seeds, corpus) if is_quick else (seeds,):
        shutil.rmtree(folder, ignore_errors=True)
    seeds.mkdir(parents=True)
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(SEEDS[target]()):
        (seeds / f"{number:03}").write_bytes(seed)
    # By name, since a folder's order differs between file systems. They start from `machine`.
    names = (f"../{path.relative_to(WORK)}" for path in sorted(seeds.iterdir()))
    return ["-seed_inputs=" + ",".join(names), str(corpus)]


def run_once(outcome: Outcome, arguments: list[str]) -> None:
    folder = WORK / outcome.target
    command = [str(WORK / "fuzz"), f"--{outcome.target}", f"-artifact_prefix={folder}/",
               "-print_final_stats=1", "-print_funcs=0", *LIMITS, *arguments]
    start = time.monotonic()
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, errors="replace",
                          env={**os.environ, "UBSAN_OPTIONS": "print_stacktrace=1"}) as process:
        log = process.stderr.read() if process.stderr else ""
        _, status, usage = os.wait4(process.pid, 0)
    outcome.wall += time.monotonic() - start
    outcome.cpu += usage.ru_utime + usage.ru_stime
    outcome.runs += sum(map(int, re.findall(r"number_of_executed_units: (\d+)", log)))
    (folder / "last.log").write_text(log)
    if status:
        outcome.failures += 1
        found = re.search(r"Test unit written to (\S+)", log)
        report = Path(f"{found[1] if found else folder / 'failure'}.log")
        report.write_text(re.sub(r"(?m)^(#\d+\t|INFO: ).*\n", "", log))
        summary = re.search(r"SUMMARY: (.*)", log)
        print(f"{outcome.target}: {summary[1] if summary else 'failed'}\n  {report}", flush=True)


def fuzz(target: str, inputs: list[str], seconds: int | None) -> Outcome:
    outcome = Outcome(target)
    if seconds is None:
        run_once(outcome, REPEATABLE + inputs)
    # libFuzzer counts wall time, which says little on a busy machine.
    while seconds and outcome.cpu < seconds:
        run_once(outcome, [f"-max_total_time={max(int(seconds - outcome.cpu), 10)}", *inputs])
    return outcome


def main() -> int:
    parser = argparse.ArgumentParser(prog="fuzz", description=__doc__)
    parser.add_argument("--seconds", type=int, default=600, help="of CPU time, for each target")
    parser.add_argument("--quick", action="store_true", help="the same few runs every time")
    parser.add_argument("targets", nargs="*")
    options = parser.parse_args()
    targets = options.targets or list(SEEDS)
    if not set(targets) <= set(SEEDS):
        parser.error("the targets are " + ", ".join(SEEDS))

    lay_out_machine(WORK / "machine")
    # A copy, so that building again does not disturb a long run.
    Path(shutil.copy(BUILD / "fuzz/fuzz/fuzz", WORK / "fuzz.new")).replace(WORK / "fuzz")
    inputs = [prepare(target, options.quick) for target in targets]
    # Some tables hash pointers, so where memory lies decides which inputs count as new.
    if options.quick and ctypes.CDLL(None).personality(ADDR_NO_RANDOMIZE) < 0:
        print("Addresses stay random here, so the inputs may differ from run to run.")
    seconds = [None if options.quick else options.seconds] * len(targets)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes = list(pool.map(fuzz, targets, inputs, seconds))
    print(f"{'Target':14}{'Wall s':>8}{'CPU s':>8}{'Runs':>11}{'Failures':>10}")
    for each in outcomes:
        print(f"{each.target:14}{each.wall:8.0f}{each.cpu:8.1f}{each.runs:11}{each.failures:10}")
    return int(any(each.failures for each in outcomes))


if __name__ == "__main__":
    sys.exit(main())
