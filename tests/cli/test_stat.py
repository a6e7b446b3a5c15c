"""takt stat against the kernel's accounting, perf, and workloads of known shape."""

import json
import os
import resource
import subprocess
import sys
import time
import unittest
from pathlib import Path

from support import PARANOID, TAKT, Case, needs, needs_recording, needs_root

TOUCH = (sys.executable, "-c", "import mmap\nm = mmap.mmap(-1, 4000 * mmap.PAGESIZE)\n"
         "m.madvise(mmap.MADV_NOHUGEPAGE)\nfor i in range(4000): m[i * mmap.PAGESIZE] = 1")


def values(result):
    return {event["name"].removesuffix(":u"): event["value"] for event in result["events"]}


@needs_recording
class Stat(Case):
    def stat(self, *arguments, **options):
        return json.loads(self.takt("stat", "--format", "json", *arguments, **options).stderr)

    def columns(self, *arguments):
        lines = self.takt("stat", "-x,", *arguments).stderr.splitlines()
        return [line.split(",") for line in lines if not line.startswith("#")]

    def fake_pmu(self, name, kind, **files):
        folder = self.dir / "sys/bus/event_source/devices" / name
        for path, text in {"type": kind, "format/event": "config:0-63", **files}.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(f"{text}\n")
        self.env["SYSFS_PATH"] = str(self.dir / "sys")

    def test_agrees_with_getrusage(self):
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt
        self.run_program(*TOUCH)
        faults = resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt - before
        self.assertAlmostEqual(values(self.stat(*TOUCH))["page-faults"], faults, delta=300)

    def test_times_of_a_known_load(self):
        work = self.compile("record_work.c", "-pthread")
        result = self.stat("-e", "user_time,task-clock,system_time,duration_time",
                           work, "spin", 100)
        counts = values(result)
        self.assertGreater(counts["task-clock"], 90e6)
        self.assertAlmostEqual(counts["user_time"] + counts["system_time"], 110e6, delta=20e6)
        self.assertEqual(counts["duration_time"], result["elapsed_ns"])

    @needs("perf")
    def test_columns_agree_with_perf(self):
        for flags in ([], ["-r", "2"]):
            arguments = [*flags, "-e", "page-faults", "--", *TOUCH]
            theirs = self.perf("stat", "-x,", *arguments).stderr.strip().split(",")
            [ours] = self.columns(*arguments)
            self.assertEqual((len(ours), ours[1:3], ours[-3]),
                             (len(theirs), theirs[1:3], theirs[-3]))
            self.assertAlmostEqual(int(ours[0]), int(theirs[0]), delta=100)

    def test_status_and_streams(self):
        result = self.takt("stat", "sh", "-c", "echo hello; exit 7", status=7)
        self.assertEqual(result.stdout, "hello\n")
        self.assertIn("CPUs utilized", result.stderr)

    def test_failure_keeps_the_earlier_file(self):
        (self.dir / "out").write_text("earlier")
        for flags in ([], ["-I", "10"]):
            self.takt("stat", "-o", "out", *flags, "./absent", status=1)
            self.assertEqual((self.dir / "out").read_text(), "earlier")
        self.takt("stat", "-o", "out", "-I", "10", "sleep", "0.05")
        self.assertEqual((self.dir / "out.old").read_text(), "earlier")

    def test_missing_counters_are_said_once(self):
        if values(self.stat("true"))["cycles"] is not None:
            self.skipTest("this machine has hardware counters")
        text = self.takt("stat", "-ddd", "true").stderr
        self.assertEqual(text.count("no hardware counters"), 1)
        self.assertRegex(text, r"<not supported> +cycles\n")

    @unittest.skipUnless(PARANOID == 2, "needs perf_event_paranoid 2")
    def test_kernel_only_events_are_never_zero(self):
        result = self.takt_as_user("stat", "--format", "json", "sleep", "0.01")
        counts = values(json.loads(result.stderr))
        self.assertIsNone(counts["context-switches"])
        self.assertGreater(counts["page-faults"], 0)
        self.assertIsNone(self.stat("-e", "cs:u", "sleep", "0.01")["events"][0]["value"])

    @unittest.skipUnless(PARANOID == 2, "needs perf_event_paranoid 2")
    def test_a_clock_needs_no_note_on_privilege(self):
        result = self.takt_as_user("stat", "--format", "json", "-e", "task-clock", "true")
        self.assertEqual(json.loads(result.stderr)["notes"], [])

    def test_intervals_add_up(self):
        result = self.stat("-I", 5, "-e", "page-faults", *TOUCH)
        parts = [values(interval)["page-faults"] or 0 for interval in result["intervals"]]
        self.assertEqual(sum(parts), values(result)["page-faults"])

    def test_idle_intervals_do_not_look_multiplexed(self):
        rows = self.columns("-I", 10, "-e", "page-faults", "sleep", "0.1")
        self.assertEqual({row[5] for row in rows}, {"100.00"})

    def test_a_missing_counter_brings_no_advice_on_sampling(self):
        (self.dir / "sys/bus/event_source/devices").mkdir(parents=True)
        self.env["SYSFS_PATH"] = str(self.dir / "sys")
        notes = "".join(self.stat("-e", "stalled-cycles-branch,task-clock", "true")["notes"])
        self.assertIn("no PMU", notes)
        self.assertNotIn("cpu-clock", notes)

    def test_repeats(self):
        result = self.stat("-r", 3, "sh", "-c", "echo >> runs")
        self.assertEqual((result["runs"], (self.dir / "runs").read_text()), (3, "\n\n\n"))
        self.assertGreater(result["events"][0]["spread"], 0)

    @needs_root
    def test_each_cpu(self):
        rows = self.columns("-a", "-A", "-e", "cpu-clock", "sleep", "0.05")
        self.assertEqual(len(rows), os.sysconf("SC_NPROCESSORS_ONLN"))
        self.assertGreaterEqual(min(float(row[1]) for row in rows), 50)

    @needs_root
    def test_scale_unit_and_cpumask(self):
        self.fake_pmu("chip", 1, **{"cpumask": 0, "events/ticks": "event=0",
                                    "events/ticks.scale": "1e-9", "events/ticks.unit": "s"})
        self.takt("stat", "-e", "chip/ticks/", "true", status=1)
        result = self.stat("-a", "-A", "-e", "chip/ticks/", "sleep", "0.05")
        first, *others = result["events"]
        self.assertGreater(first["running_ns"], 50e6)
        self.assertEqual([other["value"] for other in others], [None] * len(others))

    @needs_root
    def test_threads_born_while_attaching(self):
        event = "syscalls:sys_enter_getppid"
        if self.takt("stat", "-e", event, "true", status=None).returncode:
            self.skipTest("no system call tracepoints")
        work = self.compile("record_work.c", "-pthread")
        with subprocess.Popen([work, "spawn"], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE) as target:
            command = [TAKT, "stat", "--format", "json", "-e", event, "-p", str(target.pid),
                       "--", "sh", "-c", "touch attached; cat"]
            with subprocess.Popen(command, cwd=self.dir, stdin=subprocess.PIPE,
                                  stderr=subprocess.PIPE) as takt:
                while not Path(self.dir, "attached").exists() and takt.poll() is None:
                    time.sleep(0.01)
                calls = 10 * int(target.communicate()[0])
                result = json.loads(takt.communicate()[1])
        check = self.assertLessEqual if result["notes"] else self.assertEqual
        check(values(result)[event], calls)

    def test_counts_that_may_lack_threads_are_marked(self):
        work = self.compile("record_work.c", "-pthread")
        with subprocess.Popen([work, "churn"], stdout=subprocess.PIPE) as target:
            try:
                target.stdout.readline()
                for form, mark in (("text", r"task-clock +\(incomplete\)"),
                                   ("csv", r",task-clock,.*,,incomplete\n"),
                                   ("json", r'"complete": *false')):
                    notes = self.takt("stat", "--format", form, "-o", "out", "-p", target.pid,
                                      "sleep", "0.05").stderr
                    # On a loaded machine, the target may stand still for a whole pass.
                    check = self.assertRegex if "kept starting" in notes else self.assertNotRegex
                    check((self.dir / "out").read_text(), mark)
            finally:
                target.kill()

    def test_ends_with_its_target(self):
        with subprocess.Popen(["sleep", "0.3"]) as target:
            result = self.takt("stat", "-p", target.pid, status=None)
        self.assertRegex(result.stderr, "time elapsed|ended before")

    def test_wrong_usage(self):
        for flags in (["-A"], ["-r", "0"], ["-r2", "-I10"], ["-e", "nonsense"], ["-x", ""]):
            self.takt("stat", *flags, "true", status=2)
