"""report --sort srcline and script -F +srcline, against addr2line and perf."""

import os
from collections import Counter

from support import PROGRAMS, Case, needs, needs_recording


@needs_recording
@needs("cc", "addr2line")
class SourceLines(Case):
    def record(self, *flags, compiler="cc", stacks=()):
        self.compile("lines.c", "-O0" if stacks else "-O2", "-no-pie", *flags, compiler=compiler)
        self.takt("record", "-e", "cpu-clock:u", *stacks, "--", "./lines")

    def script(self, fields, run=None):
        return (run or self.takt)("script", "-G", "--symbols", "work", "-F", fields).stdout

    def rows(self, *arguments):
        return self.report(*arguments)["events"][0]["rows"]

    def check_against_addr2line(self):
        found = self.run_program("addr2line", "-e", "lines", input=self.script("ip")).stdout
        lines = [line.split(" (discriminator")[0] for line in found.splitlines()]
        truth = Counter(None if line[-2:] in (":?", ":0") else line for line in lines)
        self.assertGreater(len(truth), 1)
        rows = self.rows("--sort", "srcline", "--symbols", "work", "--no-children")
        self.assertEqual(len(rows), len(truth))
        self.assertEqual({row["srcline"]: row["samples"] for row in rows}, truth)
        printed = self.script("ip,srcline").splitlines()[1::2]
        self.assertEqual(len(printed), len(lines))
        for ours, theirs in zip(printed, lines):
            if theirs in truth:
                self.assertEqual(ours, "  " + os.path.basename(theirs))

    def test_gcc(self):
        for version in ("-gdwarf-4", "-gdwarf-5"):
            self.record(version)
            self.check_against_addr2line()

    @needs("clang")
    def test_clang(self):
        for version in ("-gdwarf-4", "-gdwarf-5"):
            self.record(version, compiler="clang")
            self.check_against_addr2line()

    @needs("perf")
    def test_script_is_laid_out_as_perfs(self):
        self.record("-g")
        ours = self.script("ip,sym,srcline")
        self.assertIn("\n  lines.c:", ours)
        self.assertEqual(ours, self.script("ip,sym,srcline", self.perf))

    def test_a_caller_counts_at_its_call(self):
        self.record("-g", stacks=["-g"])
        source = (PROGRAMS / "lines.c").read_text().splitlines()
        call = next(n for n, line in enumerate(source, 1) if "the call" in line)
        rows = self.rows("--sort", "symbol,srcline")
        top = next(row for row in rows if row["symbol"] == "main")
        self.assertEqual(top["srcline"], f"{PROGRAMS}/lines.c:{call}")
        self.assertIn(f"main lines.c:{call}", self.takt("report", "-s", "srcline").stdout)

    def test_without_debug_information(self):
        self.record()
        rows = self.rows("--sort", "srcline", "--symbols", "work", "--no-children")
        self.assertEqual([row["srcline"] for row in rows], [None])
        address, line = self.script("ip,srcline").split()[:2]
        self.assertEqual(line, f"lines[{address}]")
