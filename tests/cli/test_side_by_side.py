"""takt diff --symbol, against report, addr2line and a program whose work is known."""

import fcntl
import json
import os
import pty
import struct
import subprocess
import termios
import unittest

from support import PROGRAMS, TAKT, Case, needs, needs_recording

SOURCE = (PROGRAMS / "side_by_side.c").read_text()
FILES = ("before.data", "after.data")


def line_of(mark):
    return next(n for n, text in enumerate(SOURCE.splitlines(), 1) if mark in text)


def kinds(side):
    return [(part["kind"], part["symbol"].split(".")[0]) for part in side["parts"]]


@needs_recording
class SideBySide(Case):
    def record(self, side, *flags, source=SOURCE, folder=None, compiler="cc", stacks=()):
        folder = self.dir / (folder or side)
        folder.mkdir(exist_ok=True)
        (folder / "work.c").write_text(source)
        self.run_program(compiler, "-O1", "-g", *flags, "work.c", "-o", "work", cwd=folder)
        self.takt("record", "-e", "cpu-clock:u", "-o", f"{side}.data", *stacks, folder / "work")

    def compare(self):
        result = json.loads(
            self.takt("diff", "--symbol", "work", "--format", "json", *FILES).stdout)
        for side in ("before", "after"):
            cells = [row[side] for row in result["lines"] if row[side]]
            self.assertEqual(sum(cell["period"] for cell in cells), result[side]["period"])
            for cell in cells:
                self.assertEqual(sum(i["period"] for i in cell["instructions"]), cell["period"])
        return result

    def text(self):
        return self.takt("diff", "--symbol", "work", *FILES).stdout

    def row(self, result, mark):
        return next(row for row in result["lines"]
                    if row["before"] and row["before"]["line"] == line_of(mark))

    @needs("clang", "addr2line")
    def test_two_compilers_agree_with_report_and_addr2line(self):
        self.record("before")
        self.record("after", "-DGROWTH=6", compiler="clang")
        result = self.compare()
        self.assertTrue(result["significant"])
        grown = self.row(result, "grows")
        self.assertTrue(grown["significant"] and grown["delta"] > 0)
        for side in ("before", "after"):
            rows = self.report("-i", f"{side}.data")["events"][0]["rows"]
            self.assertEqual(result[side]["period"],
                             sum(row["period"] for row in rows if row["symbol"] == "work"))
            self.assertIn("grows", grown[side]["text"])
            addresses = [i["address"] for i in grown[side]["instructions"]]
            for place in self.run_program(
                    "addr2line", "-e", f"{side}/work", *addresses).stdout.splitlines():
                self.assertRegex(place, rf"work\.c:{line_of('grows')}\b")

    def test_inlined_copies_stand_in_for_the_function(self):
        self.record("before")
        self.record("after", "-DWORK=always_inline")
        result = self.compare()
        self.assertEqual(kinds(result["after"]), [("inlined", "main")])
        self.assertGreater(self.row(result, "grows")["after"]["samples"], 0)
        self.assertEqual(len(result["loops"]), 3)
        self.assertIn("inlined into main", self.text())

    def test_a_callee_counts_only_when_the_function_called_it(self):
        self.record("before", "-O0")
        self.record("after", "-O0", "-DHELPER=noinline")
        result = self.compare()
        self.assertEqual(kinds(result["after"]), [("own", "work"), ("callee", "helper")])
        rows = self.report("-i", "after.data")["events"][0]["rows"]
        inclusive = next(row["children_period"] for row in rows if row["symbol"] == "work")
        # A sample in the helper's first or last instructions may lack its caller.
        untraced = result["after"]["parts"][1]["untraced_period"]
        self.assertEqual(result["after"]["period"], inclusive)
        self.assertLess(untraced, inclusive / 10)
        self.assertEqual(self.row(result, "helped")["delta"] is None, untraced > 0)
        outer = max(result["loops"], key=lambda loop: loop["after"]["instruction_count"])
        self.assertGreaterEqual(outer["after"]["period"], result["after"]["parts"][1]["period"])

    def test_without_stacks_a_callee_is_not_guessed(self):
        self.record("before")
        self.record("after", "-DHELPER=noinline", stacks=("--call-graph", "none"))
        result = self.compare()
        self.assertIsNone(result["delta"])
        self.assertIsNone(self.row(result, "helped")["delta"])
        self.assertIsNotNone(self.row(result, "grows")["delta"])
        self.assertIn("is left out", self.text())

    @unittest.skipUnless(os.uname().machine == "x86_64", "elsewhere a register holds the caller")
    def test_a_skipped_caller_is_not_taken_for_another(self):
        self.record("before")
        self.record("after", "-DHELPER=noinline", "-fno-omit-frame-pointer",
                    "-momit-leaf-frame-pointer", stacks=("--call-graph", "fp"))
        self.assertIsNone(self.compare()["delta"])

    def test_lines_that_moved_are_paired(self):
        edited = "\n\n" + SOURCE.replace("/* grows */", "/* grows */\n\n\n")
        for folder in ("before", "after"):
            with self.subTest(rebuilt_in=folder):
                self.record("before")
                self.record("after", source=edited, folder=folder)
                result = self.compare()
                for mark, shift in (("grows", 2), ("helped", 2), ("value -=", 5)):
                    row = self.row(result, mark)
                    self.assertEqual(row["after"]["line"], line_of(mark) + shift)
                    self.assertIn(mark, row["before"]["text"] or mark)

    def test_without_debug_information_loops_are_compared(self):
        self.record("before", "-g0")
        self.record("after", "-DGROWTH=6")
        result = self.compare()
        self.assertEqual(len(result["lines"]), 1)
        self.assertTrue(result["loops"][0]["significant"])
        self.assertIn("Build with -g", self.text())
        self.assertIn("absent", self.takt("diff", "--symbol", "absent", *FILES, status=1).stderr)

    def test_it_fits_a_terminal(self):
        self.record("before")
        self.record("after", "-DHELPER=noinline")
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 500, 60, 0, 0))
        shown = b""
        with subprocess.Popen([TAKT, "diff", "--symbol", "work", *FILES], stdout=theirs,
                              stdin=subprocess.DEVNULL, cwd=self.dir, env=self.env):
            os.close(theirs)
            try:
                while piece := os.read(ours, 4096):
                    shown += piece
            except OSError:
                pass
        self.assertEqual(max(map(len, shown.decode().splitlines())), 60)
