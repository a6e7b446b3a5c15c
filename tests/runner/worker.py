"""Runs one unittest file, and writes a line of JSON as each case ends.

    worker FILE PATTERN RESULTS REPORTS
"""

import json
import os
import signal
import sys
import unittest
from dataclasses import asdict
from pathlib import Path
from typing import TextIO

from .results import Result, take_reports


class Collector(unittest.TestResult):
    def __init__(self, output: TextIO, reports: Path) -> None:
        super().__init__()
        self.output = output
        self.reports = reports

    def write(self, result: Result) -> None:
        print(json.dumps(asdict(result)), file=self.output, flush=True)

    def take_faults(self) -> list[tuple[unittest.TestCase, str]]:
        faults = self.errors + self.failures
        faults += [(test, "passed, but was expected to fail") for test in self.unexpectedSuccesses]
        self.errors, self.failures, self.unexpectedSuccesses = [], [], []
        return faults

    def write_fixtures(self) -> None:
        """Writes what happened between cases, as in setUpClass."""
        for fixture, trace in self.take_faults():
            self.write(Result(str(fixture), "failed", trace))
        for fixture, reason in self.skipped:
            self.write(Result(str(fixture), "skipped", reason))
        self.skipped = []

    def startTest(self, test: unittest.TestCase) -> None:
        self.write_fixtures()
        print("Starting", test.id(), flush=True)

    def stopTest(self, test: unittest.TestCase) -> None:
        name = test.id().partition(".")[2]
        faults = "".join(f"{part}\n{trace}" for part, trace in self.take_faults())
        faults += take_reports(self.reports)
        reasons = {reason for _, reason in self.skipped}
        if self.expectedFailures:
            reasons.add("expected to fail")
        self.skipped, self.expectedFailures = [], []
        if faults:
            self.write(Result(name, "failed", faults))
        else:
            self.write(Result(name, "skipped" if reasons else "passed", "; ".join(sorted(reasons))))


def main(file: Path, pattern: str, results: Path, reports: Path) -> None:
    # A shell's background job ignores SIGINT, and the programs under test would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.chdir(file.parent)
    sys.path.insert(0, str(file.parent))
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{pattern}*"]
    with results.open("w") as output:
        collector = Collector(output, reports)
        loader.discover(str(file.parent), file.name).run(collector)
        collector.write_fixtures()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4]))
