"""The peers and the recordings, made on first use and kept outside the checkout."""

import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

from .repeat import repeat

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared" / "bench"
USER_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CACHE = Path(os.environ.get("TAKT_BENCH_CACHE") or USER_CACHE / "takt-bench").absolute()
RECORDINGS = Path(os.environ.get("TAKT_BENCH_RECORDINGS") or CACHE / "recordings").absolute()
SECONDS = os.environ.get("TAKT_BENCH_SECONDS", "20")

# Other forms of make-recordings' workloads, as arguments to perf record.
MIX = ["-F", "10000", "-g", "--", "bash", "mix.sh", SECONDS]
FORMS = {
    "fp.zstd.data": ["-z", *MIX],
    "fp.pipe.data": MIX,
    "small.data": ["-F", "4000", "--", "python3", "work.py", "1"],
    **{
        f"{script.stem}.data": ["-F", "30000", "-g", "--", "bash", str(script)]
        for script in (ROOT / "bench" / "workloads").glob("*.sh")
    },
}
TENFOLD = "flat10.data"


class Unavailable(Exception):
    """Something that a benchmark needs cannot be had here. The message says why."""


def tell(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def run_shared(name: str, *arguments: str | Path) -> str:
    if not (SHARED / name).exists():
        raise Unavailable(f"../shared/bench/{name} is absent")
    if os.geteuid() != 0:
        raise Unavailable(f"../shared/bench/{name} needs root")
    tell(f"Running {name}, which takes a few minutes, once")
    result = subprocess.run(["bash", SHARED / name, *arguments], stdout=subprocess.PIPE, text=True)
    if result.returncode != 0:
        raise Unavailable(f"../shared/bench/{name} failed")
    return result.stdout.strip()


def newer_perf() -> str:
    built = CACHE / "newer-perf" / "perf"
    if named := os.environ.get("TAKT_BENCH_PERF"):
        return os.path.abspath(named)
    return str(built) if built.exists() else run_shared("newer-perf", built.parent)


def perf_name(path: str) -> str:
    try:
        output = subprocess.run([path, "--version"], capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise Unavailable(f"{path} does not run") from error
    return "perf " + ".".join(output.stdout.split()[-1].split(".")[:2])


def find_perfs() -> tuple[dict[str, str], list[str]]:
    """Returns the path of each perf by name, and why any is missing."""
    perfs, notes = {}, []
    for which in ("installed", "newer"):
        try:
            path = newer_perf() if which == "newer" else "perf"
            perfs[perf_name(path)] = path
        except Unavailable as reason:
            notes.append(f"Skipped the {which} perf: {reason}.")
    return perfs, notes


@functools.cache
def make_recordings() -> str:
    """Returns why it failed, if it did. An interrupted run leaves nothing to be taken as whole."""
    partial = RECORDINGS.with_name(RECORDINGS.name + ".partial")
    try:
        run_shared("make-recordings", partial, SECONDS)
    except Unavailable as reason:
        return str(reason)
    shutil.copytree(partial, RECORDINGS, copy_function=os.replace, dirs_exist_ok=True)
    shutil.rmtree(partial)
    return ""


def make_form(path: Path) -> None:
    workloads = recording("fp.data").parent
    if os.geteuid() != 0:
        raise Unavailable(f"recording {path.name} needs root")
    tell(f"Recording {path.name}, once")
    CACHE.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    piped = ".pipe." in path.name
    command = ["perf", "record", "-q", "--no-buildid-cache", "-e", "cpu-clock",
               "-o", "-" if piped else str(partial), *FORMS[path.name]]
    with open(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)) as output:
        status = subprocess.run(command, cwd=workloads, stdout=output if piped else sys.stderr)
    if status.returncode != 0:
        raise Unavailable(f"perf could not record {path.name}")
    partial.replace(path)


def recording(name: str) -> Path:
    path = (CACHE if name in FORMS or name == TENFOLD else RECORDINGS) / name
    if name == TENFOLD and not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        repeat(recording("flat.data"), 10, path.with_suffix(".partial"))
        path.with_suffix(".partial").replace(path)
    elif name in FORMS and not path.exists():
        make_form(path)
    elif not any(RECORDINGS.glob("*.data")) and (reason := make_recordings()):
        raise Unavailable(reason)
    if not os.access(path, os.R_OK):
        raise Unavailable(f"cannot read {path}")
    return path
