"""takt sched record, against the kernel's own accounting and against perf."""

import json
import os
import re
import signal
import subprocess
import time
import unittest
from pathlib import Path

from support import NOBODY, PARANOID, SHARED, TAKT, Case, needs, needs_recording, needs_root
from support import needs_shared

NAPS = "for i in 1 2 3 4 5; do sleep 0.01; done"
MESSAGING = ("perf", "bench", "sched", "messaging", "-t", "-g", "4")
HOST_PID_NAMESPACE = "pid:[4026531836]"

needs_user = unittest.skipIf(PARANOID not in (1, 2), "needs perf_event_paranoid at 1 or 2")
needs_host_ids = unittest.skipIf(
    os.readlink("/proc/self/ns/pid") != HOST_PID_NAMESPACE, "tracepoints use the host's ids"
)


def stolen_ns():
    """What the host and interrupts have taken from this machine's CPUs."""
    with open("/proc/stat") as lines:
        return sum(map(int, next(lines).split()[6:9])) * 10**9 // os.sysconf("SC_CLK_TCK")


class SchedCase(Case):
    def need_tracepoints(self):
        if self.takt("record", "-qe", "sched:sched_switch", "true", status=None).returncode:
            self.skipTest("no scheduler tracepoints")

    def threads(self):
        text = self.takt("sched", "latency", "-p", "--format", "json").stdout
        return {row["tids"][0]: row for row in json.loads(text)["tasks"]}

    def truth(self, record):
        """Pairs each thread's row with the kernel's name, run time, delay and switches."""
        program = self.compile(SHARED / "bench" / "sched-truth.c", "-O2", "-pthread")
        before = stolen_ns()
        lines = record("sched", "record", "-o", "perf.data", program).stdout.splitlines()
        # That lies between two switches, but the kernel leaves it out of a task's run time.
        self.stolen_ns = stolen_ns() - before + 10**9 // os.sysconf("SC_CLK_TCK")
        self.assertEqual(len(lines), 8)
        rows = self.threads()
        return [
            (rows[int(tid)], name, *map(int, figures))
            for name, tid, *figures in map(str.split, lines)
        ]

    def assert_runtime(self, row, expected):
        self.assertGreater(row["runtime_ns"], 0.95 * expected, row)
        self.assertLess(row["runtime_ns"], 1.05 * expected + self.stolen_ns, row)

    def assert_near(self, row, key, expected, share, least=0):
        self.assertAlmostEqual(row[key], expected, delta=max(share * expected, least), msg=row)


@needs_root
class AsRoot(SchedCase):
    def setUp(self):
        super().setUp()
        self.need_tracepoints()

    def check_truth(self, record):
        for row, _, runtime, delay, switches in self.truth(record):
            self.assert_near(row, "switches", switches, 0.02, 3)
            self.assert_runtime(row, runtime)
            self.assert_near(row, "total_delay_ns", delay, 0.05)

    @needs_shared
    @needs_host_ids
    def test_matches_the_kernel(self):
        self.check_truth(self.takt)

    @needs_shared
    @needs_host_ids
    @needs("perf", "unshare")
    def test_a_recording_by_perf_matches_the_kernel(self):
        # perf leaves tracefs mounted.
        self.check_truth(lambda *words: self.run_program("unshare", "-m", "perf", *words))

    @needs("perf")
    def test_perf_reads_it(self):
        self.takt("sched", "record", "sh", "-c", NAPS)
        self.assertRegex(self.perf("sched", "latency").stdout, r"sleep:\(\d+\) +\| +\d*\.\d*[1-9]")
        self.assertIn("sleep[", self.perf("sched", "timehist").stdout)
        attributes = self.perf("evlist", "-v").stdout
        self.assertRegex(attributes, r"sched_stat_runtime.*sample_type: \S*PERIOD")
        self.assertNotIn("CALLCHAIN", attributes)

    def test_keeps_code_only_for_call_chains(self):
        cache = Path(self.env["XDG_CACHE_HOME"] + "-empty")
        self.env["XDG_CACHE_HOME"] = str(cache)
        self.takt("sched", "record", "sh", "-c", NAPS)
        self.assertFalse(cache.exists())
        self.takt("sched", "record", "-g", "sh", "-c", NAPS)
        self.assertRegex(self.takt("script").stdout, r"sched_switch.*\n\t *[0-9a-f]+ ")

    @needs("perf")
    def test_loses_nothing_among_160_busy_threads(self):
        said = self.takt("sched", "record", *MESSAGING).stderr
        self.assertRegex(said, r"\Atakt: wrote \d{4,} events")

    def test_the_program_keeps_its_priority(self):
        result = self.takt("sched", "record", "sh", "-c", "nice; exit 3", status=3)
        self.assertEqual(int(result.stdout), os.nice(0))

    def test_records_the_machine_until_interrupted(self):
        command = [TAKT, "sched", "record", "-qo", "all.data"]
        with subprocess.Popen(command, cwd=self.dir, env=self.env) as recorder:
            while not (self.dir / "all.data").exists() and recorder.poll() is None:
                time.sleep(0.01)
            self.run_program("sh", "-c", NAPS)
            recorder.send_signal(signal.SIGINT)
        self.assertEqual(recorder.returncode, 0)
        self.assertIn("prev_comm=sleep", self.takt("script", "-i", "all.data").stdout)

    @needs("setpriv")
    def test_privilege_without_tracefs_sees_all_switches(self):
        self.takt_as_user("--version")
        setpriv = ["setpriv", f"--reuid={NOBODY}", "--inh-caps=+perfmon", "--ambient-caps=+perfmon"]
        if self.run_program(*setpriv, "true", status=None).returncode:
            self.skipTest("cannot grant CAP_PERFMON")
        said = self.run_program(*setpriv, "./takt", "sched", "record", "sh", "-c", NAPS).stderr
        self.assertNotIn("other programs", said)
        self.assertIn("takt", {row["comm"] for row in self.threads().values()})


@needs_user
class AsUser(SchedCase):
    @needs_shared
    def test_matches_the_kernel_but_for_wake_ups(self):
        for row, name, runtime, delay, switches in self.truth(self.takt_as_user):
            self.assert_near(row, "switches", switches, 0.02, 3)
            self.assert_runtime(row, runtime)
            if name == "spin":
                self.assert_near(row, "total_delay_ns", delay, 0.05)

    def test_says_what_is_missing(self):
        said = self.takt_as_user("sched", "record", "sh", "-c", NAPS).stderr
        self.assertRegex(said, r"Missing: wake-ups.*other programs")
        self.assertGreaterEqual(int(re.search(r"wrote (\d+) events", said)[1]), 10)

    def test_report_points_to_the_right_reader(self):
        self.takt_as_user("sched", "record", "true")
        self.assertIn("takt sched latency", self.takt("report").stderr)

    def test_the_whole_machine_is_refused(self):
        for words in ([], ["-a", "true"]):
            said = self.takt_as_user("sched", "record", *words, status=1).stderr
            self.assertIn("takt sched record -- COMMAND", said)
            self.assertFalse((self.dir / "perf.data").exists())

    @needs("perf")
    def test_loses_nothing_among_160_busy_threads(self):
        self.assertNotIn("lost", self.takt_as_user("sched", "record", *MESSAGING).stderr)


@needs_recording
class Targets(SchedCase):
    def test_a_running_process(self):
        with subprocess.Popen(["sh", "-c", "while :; do sleep 0.01; done"]) as napper:
            try:
                self.takt("sched", "record", "-p", napper.pid, "sleep", "0.3")
            finally:
                napper.kill()
        rows = self.threads()
        self.assertGreater(rows[napper.pid]["switches"], 0)
        self.assertLessEqual({row["comm"] for row in rows.values()}, {"sh", "sleep"})

    def test_a_choice_of_cpus_is_left_to_the_reader(self):
        said = self.takt("sched", "record", "-C", "0", "true", status=2).stderr
        self.assertIn("takt sched latency -C 0", said)
