"""Builds, runs the chosen tests on every core, and counts their cases."""

import argparse
import os
import subprocess
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from .jobs import ROOT, SANITIZERS, Job, command_jobs, run, unit_jobs
from .results import Result

# These start no thread of takt's. All others also run under TSan.
NOT_THREADED = {"cli/arm64", "cli/tooling"}
# TSan holds signals back, and objects to the handlers of ncurses.
NOT_FOR_TSAN = NOT_THREADED | {"cli/browser", "cli/browser_code"}


def select(jobs: list[Job], words: list[str]) -> list[Job]:
    chosen = []
    for word in words:
        name, _, pattern = word.partition(":")
        found = [
            replace(job, pattern=pattern)
            for job in jobs
            if name in (job.name, *job.name.split("/")) and (job.file or not pattern)
        ]
        if not found:
            names = ", ".join(sorted({job.name for job in jobs}))
            sys.exit(f"No test is called '{word}'. Choose from: {names}")
        chosen += [job for job in found if job not in chosen]
    return chosen if words else jobs


def tally(results: list[Result]) -> str:
    counts = Counter(result.outcome for result in results)
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    return f"{counts['passed']} passed, {counts['failed']} failed{skipped}"


def run_and_tell(job: Job) -> list[Result]:
    start = time.monotonic()
    results = run(job)
    seconds = time.monotonic() - start
    print(f"{job.build:5} {job.name:28} {seconds:6.1f} s  {tally(results)}\n", end="", flush=True)
    return results


def print_details(ran: list[tuple[Job, Result]]) -> None:
    skips = defaultdict(set)
    for job, result in ran:
        if result.outcome == "skipped":
            skips[result.detail or "no reason given"].add(f"{job.name} {result.case}")
    for reason, cases in skips.items():
        print(f"\nSkipped: {reason}", *sorted(cases), sep="\n  ")
    for job, result in ran:
        if result.outcome == "failed":
            print(f"\nFAILED {job.name} {result.case}, in build/{job.build}\n{result.detail}")


def explain_refusals() -> None:
    setting = Path("/proc/sys/kernel/perf_event_paranoid")
    if setting.exists() and int(setting.read_text()) > 2:
        print("\nThis kernel lets only root profile, so tests that record as an ordinary user "
              "fail.\nTo lift that: sudo sysctl kernel.perf_event_paranoid=2")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m tests.runner", description=__doc__)
    parser.add_argument("--build", action="append", choices=SANITIZERS, help="default: all")
    parser.add_argument("only", nargs="*", help="unit, cli, NAME, cli/NAME or NAME:PART_OF_CASE")
    arguments = parser.parse_args()

    jobs = []
    for build in arguments.build or SANITIZERS:
        if subprocess.run([ROOT / "scripts/build", build]).returncode != 0:
            print(f"FAILED to build build/{build}\n0 passed, 1 failed")
            return 1
        jobs += command_jobs(build) + unit_jobs(build)
    jobs = [job for job in jobs if job.build != "tsan" or job.name not in NOT_FOR_TSAN]
    jobs = select(jobs, arguments.only)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        ran = [
            (job, result)
            for job, results in zip(jobs, pool.map(run_and_tell, jobs))
            for result in results
        ]
    print_details(ran)
    failed = any(result.outcome == "failed" for _, result in ran)
    if failed:
        explain_refusals()
    print(f"\n{tally([result for _, result in ran])}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
