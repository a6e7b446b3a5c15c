"""Stacks that `takt record` unwinds as it goes, in code without frame pointers."""

import platform
import re
import resource
import subprocess
import unittest
from pathlib import Path

from support import Case, needs, needs_recording, needs_root

FLAGS = ("-O2", "-fomit-frame-pointer", "-pthread", "-w")


@needs_recording
@unittest.skipUnless(platform.machine() in ("x86_64", "aarch64"), "takt cannot unwind here")
class Stacks(Case):
    def setUp(self):
        super().setUp()
        self.program = self.compile("stack_shapes.c", *FLAGS)

    def record(self, *arguments, flags=()):
        return self.takt("record", *flags, "--", self.program, *arguments)

    def stacks(self, *flags, reader=None):
        """The user frames, leaf first, of each sample that was taken in burn()."""
        text = (reader or self.takt)("script", "-F", "ip,sym", *flags).stdout
        stacks = [re.findall(r"^\s+(?!ffff)[0-9a-f]+ ([^\s.]+)", sample, re.M)
                  for sample in text.split("\n\n")]
        stacks = [stack for stack in stacks if stack[:1] == ["burn"]]
        self.assertGreater(len(stacks), 10)
        return stacks

    def assert_callers(self, *callers, stacks=None):
        for stack in stacks or self.stacks():
            self.assertEqual([name for name in stack if name in callers], list(callers), stack)

    def truncated(self):
        return self.report()["quality"]["truncated_stacks"]

    def test_through_libc_signals_threads_and_forks(self):
        for arguments, callers in [
            (("libc", 100), ("descend", "compare", "main", "_start")),
            (("signal", 100), ("descend", "on_signal", "main")),
            (("thread", 100), ("descend", "in_thread")),
            (("fork", 3, 40), ("descend", "main")),
        ]:
            with self.subTest(arguments[0]):
                self.record(*arguments)
                self.assert_callers(*callers)

    def test_library_loaded_later(self):
        self.compile("stack_shapes.c", *FLAGS, "-shared", "-fPIC", output="library.so")
        self.record("library", 100)
        self.assert_callers("main")

    def test_short_programs_after_a_sweep_of_ended_ones(self):
        script = "for i in $(seq 700); do ./stack_shapes none 0; done; ./stack_shapes deep 100"
        self.takt("record", "--", "sh", "-c", f"./stack_shapes deep 1500 & {script}; wait")
        self.assert_callers("descend", "main")

    def test_program_that_deletes_itself(self):
        for build_id in ("sha1", "none"):
            with self.subTest(build_id):
                self.compile("stack_shapes.c", *FLAGS, f"-Wl,--build-id={build_id}")
                self.record("unlink", 400)
                self.assert_callers("descend", "main")

    def test_two_hundred_frames(self):
        self.record("deep", 100, 200)
        self.assert_callers(*["descend"] * 200, "main", "_start")

    def test_whole_chain_as_long_as_the_kernels_limit_is_not_counted(self):
        self.record("deep", 50, 1, flags=("-e", "cpu-clock:u"))
        others = len(self.stacks()[0]) - 1
        self.record("deep", 100, 127 - others, flags=("-e", "cpu-clock:u"))
        self.assertEqual({len(stack) for stack in self.stacks()}, {127})
        self.assertLess(self.truncated(), 5)

    def test_unfinished_stacks_are_counted(self):
        for depth, flags in [(1000, ()), (20, ("-e", "cpu-clock/max-stack=10/u"))]:
            with self.subTest(flags):
                self.record("deep", 100, depth, flags=flags)
                stacks = self.stacks()
                self.assertFalse([stack for stack in stacks if "main" in stack])
                self.assertGreaterEqual(self.truncated(), len(stacks))

    def test_only_the_dwarf_form_holds_stack_memory(self):
        for flags, holds_it in [((), False), (("--call-graph", "dwarf,4096"), True),
                                (("-e", "cpu-clock/call-graph=dwarf,stack-size=4096/"), True)]:
            with self.subTest(flags):
                self.record("deep", 100, flags=flags)
                data = (self.dir / "perf.data").read_bytes()
                self.assertEqual(b"a secret on the stack" in data, holds_it)
                self.assert_callers("descend", "main")

    def test_dwarf_form_keeps_files_that_hold_only_callers(self):
        self.compile("stack_shapes.c", *FLAGS, "-shared", "-fPIC", output="library.so")
        self.record("library", 100, flags=("--call-graph", "dwarf"))
        self.program.unlink()
        self.assert_callers("main")

    @needs("perf")
    def test_perf_reads_both_forms(self):
        for flags in [("--call-graph", "dwarf"), ()]:
            self.record("libc", 100, flags=flags)
            self.assert_callers("compare", "main",
                                stacks=self.stacks("--no-inline", reader=self.perf))
        self.assertNotRegex(self.perf("evlist", "-v").stdout, "(?i)regs_user|stack_user")
        self.record("deep", 100, 1000)
        self.assertIn("descend", self.stacks(reader=self.perf)[0])

    def attach(self, *flags):
        with subprocess.Popen([self.program, "wait", "60000"], stdout=subprocess.PIPE) as child:
            try:
                child.stdout.readline()
                self.takt("record", *(flags or ("-p", child.pid)), "--", self.program, "deep", 200)
            finally:
                child.kill()
        self.assert_callers("descend", "main", stacks=self.stacks("--pid", child.pid))

    def test_running_process(self):
        self.attach()

    @needs_root
    def test_whole_machine(self):
        self.attach("-a")

    @needs_root
    def test_ordinary_user(self):
        self.takt_as_user("record", "--", self.program, "libc", 100)
        self.assert_callers("compare", "main")

    def test_rate_is_lowered_for_a_user_who_may_lock_little_memory(self):
        if int(Path("/proc/sys/kernel/perf_event_mlock_kb").read_text()) != 516:
            self.skipTest("kernel.perf_event_mlock_kb is not the default")
        self.takt_as_user("record", "--", self.program, "libc", 200, preexec_fn=lambda:
                          resource.setrlimit(resource.RLIMIT_MEMLOCK, (65536, 65536)))
        self.assertIn("frequency 249", self.takt("report", "--header-only").stdout)
        self.assert_callers("compare", "main")

    def test_stacks_that_were_not_unwound_in_time_count_as_cut(self):
        flags = ("-g", "-e", "cpu-clock", "-F", 20000)
        script = "./stack_shapes deep 700 1500 & ./stack_shapes deep 700 1500; wait"
        skipped = re.search(r"(\d+) samples have no callers",
                            self.takt("record", *flags, "--", "sh", "-c", script).stderr)
        if not skipped:
            self.skipTest("the unwinder kept up")
        self.assertGreaterEqual(self.truncated(), int(skipped[1]))
        self.assertGreaterEqual(self.report()["events"][0]["samples"], int(skipped[1]))

    def test_tasks_shorter_than_the_period_are_pointed_out(self):
        flags = ("-e", "cpu-clock", "-F", 10)
        self.assertIn("101 tasks ran for only", self.record("fork", 0, 100, flags=flags).stderr)
        self.assertNotIn("tasks ran", self.record("deep", 1, flags=flags).stderr)

    def test_time_without_samples_is_shown(self):
        for name, takt in ("root", self.takt), ("user", self.takt_as_user):
            with self.subTest(name):
                takt("record", "-o", name, "-e", "cpu-clock", "-F", 4, "--", self.program,
                     "fork", 10, 20)
                quality = self.report("-i", name)["quality"]
                self.assertGreater(quality["unsampled_ns"], 190e6)
                self.assertGreaterEqual(quality["cpu_ns"], quality["unsampled_ns"])
                for command in ("report", "-i"), ("diff", name), (
                        "export", "--format=folded", "-i"):
                    result = self.takt(*command, name)
                    self.assertIn("no sample stands for", result.stdout + result.stderr)

    def test_filters_leave_no_time_without_samples(self):
        self.record("deep", 100, flags=("-e", "cpu-clock"))
        whole = self.report()
        quality = whole["quality"]
        self.assertEqual(quality["unsampled_ns"],
                         max(0, quality["cpu_ns"] - whole["events"][0]["period"]))
        self.assertEqual(self.report("--time", "0%-10%")["quality"]["unsampled_ns"],
                         quality["unsampled_ns"])

    @needs("perf")
    def test_perf_unwinds_copies_of_a_running_process(self):
        with subprocess.Popen([self.program, "wait", "20000"], stdout=subprocess.PIPE) as child:
            try:
                child.stdout.readline()
                self.takt("record", "--call-graph", "dwarf", "-p", child.pid, "--", "sleep", 0.5)
            finally:
                child.kill()
        self.assert_callers("descend", "main", stacks=self.stacks("--no-inline", reader=self.perf))

    def test_names_in_an_orphan_after_many_processes_have_ended(self):
        self.compile("orphan.c", *FLAGS, "-Wl,--build-id=none")
        self.takt("record", "--", "sh", "-c", "./orphan | cat")
        (self.dir / "orphan").unlink()
        self.assert_callers("main")

    def test_events_of_unknown_rate_are_unwound_on_request(self):
        flags = ("-e", "page-faults:u", "-c", 1)
        self.assertIn("give -g", self.record("deep", 1, 200, flags=flags).stderr)
        self.assertNotIn("give -g", self.record("deep", 1, 200, flags=("-g", *flags)).stderr)
        self.assertRegex(self.takt("script", "-F", "ip,sym").stdout, r"(.* descend.*\n){20}")


if __name__ == "__main__":
    unittest.main()
