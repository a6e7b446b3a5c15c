"""A job is one test file on one build, in a process of its own."""

import functools
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from .results import WHOLE_FILE, Outcome, Result, take_reports

ROOT = Path(__file__).resolve().parents[2]
TIME_LIMIT_SECONDS = 1200
SANITIZERS = {"test": "", "asan": "address", "tsan": "thread"}

CMOCKA_CASE = re.compile(
    r"\[ RUN +\] (?P<case>[^\n]+)\n(?P<output>(?:(?!\[ RUN ).)*?)"
    r"\[ +(?P<verdict>OK|FAILED|ERROR|SKIPPED) +\] (?P=case)\n",
    re.S,
)
CMOCKA_OUTCOMES: dict[str, Outcome] = {"OK": "passed", "SKIPPED": "skipped"}


@dataclass
class Job:
    build: str
    name: str  # unit/base or cli/report
    file: Path | None = None  # of a command test
    pattern: str = ""  # which of its cases to run
    command: list[str] = field(default_factory=list)  # of a unit test
    env: dict[str, str] = field(default_factory=dict)
    cwd: Path = ROOT


def unit_jobs(build: str) -> list[Job]:
    folder = ROOT / "build" / build
    return [
        Job(build, f"unit/{test['name']}", command=test["cmd"], env=test["env"],
            cwd=Path(test["workdir"] or folder))
        for test in json.loads((folder / "meson-info/intro-tests.json").read_text())
    ]


def command_jobs(build: str) -> list[Job]:
    return [
        Job(build, f"cli/{file.stem.removeprefix('test_')}", file)
        for file in sorted((ROOT / "tests/cli").glob("test_*.py"))
        if file.name != "test_packaging.py"  # it makes its own builds, for `make distcheck`
    ]


@functools.cache
def succeeds(*command: str) -> bool:
    try:
        return subprocess.run(command, capture_output=True).returncode == 0
    except OSError:
        return False


def environment(job: Job, reports: Path) -> dict[str, str]:
    # Reports go to files, so that one is seen even if its test expects takt to fail.
    common = f"log_path={reports}/report:exitcode=99"
    env = {
        **os.environ,
        **job.env,
        "TAKT": str(ROOT / "build" / job.build / "src/cli/takt"),
        "TAKT_SANITIZER": SANITIZERS[job.build],
        "ASAN_OPTIONS": f"{common}:detect_stack_use_after_return=1",
        "UBSAN_OPTIONS": f"{common}:halt_on_error=1:print_stacktrace=1",
        "TSAN_OPTIONS": f"{common}:atexit_sleep_ms=0",
        "CMOCKA_MESSAGE_OUTPUT": "stdout",
    }
    if job.build == "tsan":
        env["TAKT_THREADS"] = "4"
    # Ubuntu's perf is a wrapper that refuses any kernel but the one it was packaged for.
    if not succeeds("perf", "--version"):
        for perf in Path("/usr/lib/linux-tools").glob("*/perf"):
            env["PATH"] = f"{perf.parent}:{env['PATH']}"
    return env


def execute(job: Job, command: list[str], reports: Path, log: Path) -> str:
    """Returns what was wrong with the way the process ended, if anything."""
    # Older sanitizer runtimes crash at start under the wide address randomisation of new kernels.
    if SANITIZERS[job.build] and succeeds("setarch", "-R", "true"):
        command = ["setarch", "-R", *command]
    try:
        with log.open("w") as output:
            status = subprocess.run(
                command, cwd=job.cwd, env=environment(job, reports), timeout=TIME_LIMIT_SECONDS,
                stdin=subprocess.DEVNULL, stdout=output, stderr=output,
            ).returncode
    except subprocess.TimeoutExpired:
        return f"Stopped after {TIME_LIMIT_SECONDS} seconds."
    except OSError as error:
        return f"Could not start: {error}"
    if status < 0:
        return f"Ended by a signal: {signal.strsignal(-status)}."
    return f"Exited with status {status}." if status else ""


def cmocka_results(output: str) -> list[Result]:
    return [
        Result(case["case"], CMOCKA_OUTCOMES.get(case["verdict"], "failed"), case["output"].strip())
        for case in CMOCKA_CASE.finditer(output)
    ]


def run(job: Job) -> list[Result]:
    with tempfile.TemporaryDirectory(prefix="takt-runner-") as name:
        reports, log, lines = (Path(name, part) for part in ("reports", "log", "results"))
        # Some tests run takt as another user.
        os.chmod(name, 0o711)
        reports.mkdir()
        reports.chmod(0o777)
        lines.touch()
        worker = [sys.executable, "-m", "tests.runner.worker",
                  str(job.file), job.pattern, str(lines), str(reports)]
        ending = execute(job, job.command or worker, reports, log)
        output = log.read_text(errors="replace")
        if job.command:
            results = cmocka_results(output)
            failures = sum(result.outcome == "failed" for result in results)
            if ending == f"Exited with status {failures}.":  # cmocka's way to count them
                ending = ""
            if output.count("[ RUN ") > len(results):
                ending = f"A case did not finish. {ending}"
        else:
            results = [Result(**json.loads(line)) for line in lines.read_text().splitlines()]
        fault = take_reports(reports) + ending
    if fault or not results:
        results.append(Result(WHOLE_FILE, "failed", output + (fault or "No case ran.")))
    return results
