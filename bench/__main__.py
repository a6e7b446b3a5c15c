"""Times takt beside its peers and prints ratios. Fails if takt does, not if a target is missed."""

import argparse
import importlib
import os
import platform
import re
import sys
import tempfile
from pathlib import Path

from .harness import ENOUGH_SECONDS, MAX_RUNS, Harness
from .table import Table

TOPICS = sorted(path.stem for path in Path(__file__).with_name("topics").glob("[!_]*.py"))


def setting(harness: Harness) -> Table:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    runs = "2 runs" if harness.quick else f"up to {MAX_RUNS} runs, fewer after {ENOUGH_SECONDS} s"
    return Table("Setting", [], notes=[
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} CPUs, "
        f"Linux {platform.release().split('-')[0]}.",
        f"Peers: {', '.join(harness.perfs) or 'none'}. Ratios are to the faster one at each job.",
        f"Wall time is the best, and peak RSS the median, of {runs}. Output is discarded.",
        "Before each run that reads a recording, takt's cache holds only the kernel's symbols.",
        *harness.notes,
    ])


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    parser.add_argument("--markdown", action="store_true", help="print Markdown tables")
    parser.add_argument("--quick", action="store_true", help="run each command only twice")
    parser.add_argument("topics", nargs="*", help=", ".join(TOPICS))
    arguments = parser.parse_args()
    for topic in set(arguments.topics) - set(TOPICS):
        parser.error(f"there is no topic '{topic}'; choose from {', '.join(TOPICS)}")

    with tempfile.TemporaryDirectory(prefix="takt-bench-") as scratch:
        harness = Harness(Path(scratch), arguments.quick)
        print(setting(harness).render(arguments.markdown), flush=True)
        for topic in arguments.topics or TOPICS:
            for table in importlib.import_module(f"bench.topics.{topic}").run(harness):
                print(table.render(arguments.markdown), flush=True)
        return 1 if harness.takt_failed else 0


if __name__ == "__main__":
    sys.exit(main())
