"""sched timehist, against the kernel's own accounting and perf's view of the same events."""

import csv
import io
import json
import os
import re
import unittest

from support import Case, needs, needs_recording, needs_root
from synthetic_sched import SchedRecording

# Naps under an awkward name, then prints its id and the kernel's count of its runs.
NAPPER = """
import os, time
open("/proc/self/comm", "w").write('=n"ap\\x1b')
for _ in range(200):
    time.sleep(0.0002)
os.write(1, f"{os.getpid()} {open('/proc/self/status').read()}".encode())
os._exit(0)
"""
RECORD = ["sched", "record", "--", "/usr/bin/python3", "-Sc", NAPPER]


class Timehist(Case):
    def record(self, takt=None):
        output = (takt or self.takt)(*RECORD).stdout
        self.tid = int(output.split()[0])
        self.kernel_switches = sum(map(int, re.findall(r"ctxt_switches:\s*(\d+)", output)))

    def timehist(self, *arguments, **options):
        return self.takt("sched", "timehist", *arguments, **options)

    def data(self, *arguments):
        return json.loads(self.timehist("--format", "json", *arguments).stdout)


class Layout(Timehist):
    def test_wide_characters_keep_the_columns(self):
        def text(name):
            recording = SchedRecording()
            recording.names[1] = name
            recording.switch(0, 0, 1, "S", 0)
            (self.dir / "perf.data").write_bytes(recording.pipe_form())
            return self.timehist("-S").stdout

        self.assertEqual(text("日本"), text("WIDE").replace("WIDE", "日本"))


@needs_root
class WholeSystem(Timehist):
    def setUp(self):
        super().setUp()
        self.record()

    def test_summary_agrees_with_the_kernel_and_the_lines(self):
        data = self.data("-S", "-t", self.tid)
        (task,), lines = data["tasks"], data["switches"]
        self.assertGreaterEqual(len(lines), self.kernel_switches * 0.98 - 3)
        self.assertEqual(task["comm"], '=n"ap\x1b')
        runs = [line["run_ns"] for line in lines if line["run_ns"] is not None]
        if task["sched_ins"] == len(lines):
            self.assertEqual((task["runtime_ns"], task["min_run_ns"], task["max_run_ns"]),
                             (sum(runs), min(runs), max(runs)))
        self.assertIsNone(lines[0]["wait_ns"])
        for before, line in zip(lines, lines[1:]):
            if None not in (line["wait_ns"], line["run_ns"]):
                self.assertEqual(before["time_ns"] + line["wait_ns"] + line["run_ns"],
                                 line["time_ns"])

    @needs("perf")
    def test_a_line_for_each_switch_that_perf_sees(self):
        script = self.perf("script", "--ns", "-F", "time,event,trace", errors="replace").stdout
        times = re.findall(rf"(\d+)\.(\d+): +sched:sched_switch: .*prev_pid={self.tid} ", script)
        self.assertEqual([line["time_ns"] for line in self.data("-t", self.tid)["switches"]],
                         [int(seconds + ns) for seconds, ns in times])

    def test_text_and_csv_show_the_same_and_keep_names_text(self):
        lines = self.data("-p", self.tid)["switches"]
        text = self.timehist("-p", self.tid, "--state").stdout
        table = self.timehist("-p", self.tid, "--format", "csv").stdout
        self.assertNotIn("\x1b", text + table)
        rows = list(csv.DictReader(io.StringIO(table)))
        self.assertEqual((len(rows), len(text.splitlines()) - 3), (len(lines), len(lines)))
        for line, shown, row in zip(lines, text.splitlines()[3:], rows):
            keys = ("wait_ns", "delay_ns", "run_ns")
            times = [line[key] for key in keys]
            self.assertEqual([int(row[key]) if row[key] else None for key in keys], times)
            self.assertEqual(shown.split()[-4:], [
                *("-" if ns is None else f"{ns // 1000 / 1000:.3f}" for ns in times),
                line["state"]])

    def test_filters_pick_lines_and_change_none(self):
        lines = self.data()["switches"]
        middle = lines[len(lines) // 2]
        self.assertEqual(self.data("-C", middle["cpu"])["switches"],
                         [line for line in lines if line["cpu"] == middle["cpu"]])
        self.assertEqual(self.data("-c", "<idle>," + middle["comm"])["switches"],
                         [line for line in lines if line["comm"] in ("<idle>", middle["comm"])])
        start = "{}.{:09},".format(*divmod(middle["time_ns"], 10**9))
        self.assertEqual(self.data("--time", start)["switches"],
                         [line for line in lines if line["time_ns"] >= middle["time_ns"]])
        self.assertIn("no switch passes", self.timehist("-c", "nobody-at-all").stderr)

    def test_halves_of_the_time_add_up(self):
        def runtime(*window):
            return sum(task["runtime_ns"] or 0 for task in self.data("-s", *window)["tasks"])

        self.assertAlmostEqual(runtime("--time", "50%/1") + runtime("--time", "50%/2"), runtime(),
                               delta=2 * os.cpu_count())

    def test_timeline_holds_all_run_time_without_overlap(self):
        tasks = self.data("-s", "--trace", "cpus.json")["tasks"]
        events = json.loads((self.dir / "cpus.json").read_text())["traceEvents"]
        ends = {event["tid"]: 0 for event in events if event["name"] == "thread_name"}
        total = 0
        for event in (event for event in events if event["ph"] == "X"):
            start, length = round(event["ts"] * 1000), round(event["dur"] * 1000)
            self.assertGreaterEqual(start + 4, ends[event["tid"]])
            ends[event["tid"]] = start + length
            total += length
        self.assertEqual(total, sum(task["runtime_ns"] or 0 for task in tasks))

    def test_a_closed_pipe_is_quiet_and_a_full_disk_is_not(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        self.assertNotIn("write", self.timehist(stdout=writer).stderr)
        self.timehist("-S", "--trace", "cpus.json", stdout=writer)
        self.assertTrue(json.loads((self.dir / "cpus.json").read_text())["traceEvents"])
        with open("/dev/full", "w") as full:
            self.assertIn("No space", self.timehist(stdout=full, status=1).stderr)


@needs_recording
class Limits(Timehist):
    @needs_root
    def test_a_users_recording_leaves_delays_after_sleep_unknown(self):
        self.record(self.takt_as_user)
        data = self.data("-S", "-t", self.tid)
        if data["has_wakeups"]:
            self.skipTest("ordinary users may record the scheduler here")
        lines = data["switches"]
        self.assertGreaterEqual(len(lines), self.kernel_switches * 0.9)
        self.assertEqual({line["delay_ns"] for before, line in zip(lines, lines[1:])
                          if before["state"] != "R"}, {None})
        self.assertEqual({cpu["idle_ns"] for cpu in data["cpus"]}, {None})
        self.assertIn("wake-up", self.timehist().stderr)

    def test_another_kind_of_recording_is_refused_and_writes_nothing(self):
        self.takt("record", "--", "true")
        result = self.timehist("-S", "--trace", "cpus.json", status=1)
        self.assertIn("sched record", result.stderr)
        self.assertEqual(result.stdout, "")
        self.assertEqual(list(self.dir.glob("*cpus.json*")), [])

    def test_two_results_do_not_share_a_stream(self):
        self.assertIn("one table", self.timehist("-S", "--format", "csv", status=2).stderr)
        self.assertIn("file name", self.timehist("-s", "--trace", "-", status=2).stderr)


if __name__ == "__main__":
    unittest.main()
