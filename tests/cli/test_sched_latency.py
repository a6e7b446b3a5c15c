"""takt sched latency's rows, filters and formats, on recordings whose truth is known."""

import csv
import json
import random

from support import Case
from synthetic_sched import START, SchedRecording

HOG, ONE, TWO, LATE = 10, 21, 22, 30


def small(names=("worker", "worker")):
    """ONE waits 100 and 500 us, TWO 300 us, and LATE from 1,500 us until the end."""
    out = SchedRecording()
    out.names.update({HOG: "hog", ONE: names[0], TWO: names[1], LATE: "late"})
    out.ids.update({ONE: (ONE, ONE), TWO: (ONE, TWO)})
    out.switch(0, 0, 0, "R", HOG)
    out.wake(100, 0, ONE, 0)
    out.switch(200, 0, HOG, "R", ONE)
    out.wake(250, 0, TWO, 0)
    out.switch(550, 0, ONE, "R", TWO)
    out.switch(600, 0, TWO, "S", HOG)
    out.switch(1050, 0, HOG, "S", ONE)
    out.wake(1500, 0, LATE, 0)
    out.switch(1600, 1, 0, "R", 40)
    out.tick(2500, 0, ONE)
    return out


class Latency(Case):
    def latency(self, recording, *flags, **options):
        (self.dir / "perf.data").write_bytes(recording.pipe_form())
        return self.takt("sched", "latency", *flags, **options)

    def result(self, recording, *flags):
        return json.loads(self.latency(recording, "--format", "json", *flags).stdout)

    def rows(self, recording, *flags):
        return {row["comm"]: row for row in self.result(recording, *flags)["tasks"]}

    def assert_has(self, row, **expected):
        self.assertEqual({key: row[key] for key in expected}, expected)

    def test_a_merged_row_weighs_each_wait(self):
        row = self.rows(small(), "--threads")["worker"]
        self.assert_has(row, tids=[ONE, TWO], switches=3, runtime_ns=1850000, avg_delay_ns=300000)
        self.assert_has(row, max_delay_ns=500000, max_delay_at_ns=START + 1050000)
        self.assert_has(row, wakeup_delay_ns=400000, preemption_delay_ns=500000)
        holders = [(holder["comm"], holder["delay_ns"]) for holder in row["waited_for"]]
        self.assertEqual(holders, [("hog", 550000), ("worker", 350000)])
        self.assertEqual([thread["total_delay_ns"] for thread in row["threads"]], [600000, 300000])

    def test_unknown_is_not_zero_and_open_waits_count(self):
        rows = self.rows(small())
        self.assert_has(rows["task40"], unknown_delays=1, total_delay_ns=None, p50_delay_ns=None)
        self.assert_has(rows["late"], switches=0, open_waits=1, total_delay_ns=1000000)

    def test_pools_and_processes(self):
        recording = small(("worker-9", "worker-10"))
        self.assertEqual(self.rows(recording)["worker-9"]["tids"], [ONE])
        self.assertEqual(self.rows(recording, "--pools")["worker-*"]["tids"], [ONE, TWO])
        self.assertEqual(self.rows(recording, "--processes")["worker-9"]["tids"], [ONE, TWO])

    def test_order(self):
        self.assertEqual(list(self.rows(small())), ["late", "hog", "worker", "task40"])
        self.assertEqual(list(self.rows(small(), "-s", "max"))[:3], ["late", "worker", "hog"])
        self.assertEqual(list(self.rows(small(), "-s", "runtime"))[:2], ["worker", "task40"])

    def test_filters_clip_runs_and_keep_waits_whole(self):
        row = self.rows(small(), "--time", "1.001,1.0012 1.0011,1.001299999")["worker"]
        self.assert_has(row, runtime_ns=250000, switches=1, total_delay_ns=500000)
        self.assertEqual(list(self.rows(small(), "-C", "1")), ["task40"])
        whole = self.result(small())["total"]
        halves = [self.result(small(), "--time", f"50%/{n}")["total"] for n in (1, 2)]
        for key in ("runtime_ns", "switches", "total_delay_ns"):
            self.assertEqual(sum(half[key] for half in halves), whole[key])

    def test_worst_waits(self):
        first, second = self.result(small(), "--worst", "2")["worst_waits"]
        self.assert_has(first, tid=LATE, is_open=True, waker_tid=ONE, waker_comm="worker")
        self.assert_has(second, tid=ONE, after_preemption=True, waker_tid=None)
        self.assertEqual(second["waited_for"][0], {"comm": "hog", "delay_ns": 450000})

    def test_percentiles_are_of_the_merged_waits(self):
        out, chance, time, delays = SchedRecording(), random.Random(1), 0, []
        out.names.update({ONE: "worker", TWO: "worker"})
        for _ in range(6000):
            tid, scale = (ONE, 8) if chance.random() < 0.8 else (TWO, 12)
            delays.append(int(2 ** chance.uniform(4, scale)))
            out.wake(time, 0, tid, 0)
            time += delays[-1] + 2
            out.switch(time - 2, 0, 0, "R", tid)
            out.switch(time - 1, 0, tid, "S", 0)
        row = self.rows(out, "--histogram", "worker")["worker"]
        delays = sorted(us * 1000 for us in delays)
        for key, exact in (("p50_delay_ns", delays[2999]), ("p99_delay_ns", delays[5939])):
            self.assertAlmostEqual(row[key], exact, delta=exact / 100)
        self.assertEqual(sum(part["waits"] for part in row["histogram"]), 6000)
        for part in row["histogram"]:
            inside = sum(part["from_ns"] <= ns <= part["to_ns"] for ns in delays)
            self.assertEqual(part["waits"], inside)

    def test_text(self):
        recording = small()
        recording.names[50] = "\x1b[2J"
        recording.switch(2500, 1, 40, "S", 50)
        text = self.latency(recording, "--histogram").stdout
        self.assertRegex(text, r"worker:\(2\) +1.85 ms +3 +300 us .* 500 us +1.001050\n")
        self.assertRegex(text, r"worker:\(2\) +400 us +500 us +0 +hog 61%, worker 39%\n")
        self.assertRegex(text, r"task40:40 +900 us +1 +unknown")
        self.assertIn("until the end, woken by worker:21", text)
        self.assertNotIn("\x1b", text)
        self.assertLessEqual(max(map(len, text.splitlines())), 100)

    def test_losses_are_reported(self):
        recording = small()
        recording.lost(2600, 0, 7)
        self.assertRegex(self.latency(recording).stdout, r"Quality: 7 \w+ lost")
        self.assertIn("lacks events", self.latency(recording, "--format", "csv").stderr)

    def test_csv_warns_of_cpus_left_out(self):
        self.assertEqual(self.latency(small(), "--format", "csv").stderr, "")
        recording = small()
        recording.online = 4
        self.assertIn("only some CPUs", self.latency(recording, "--format", "csv").stderr)

    def test_csv_agrees_with_json(self):
        rows = self.rows(small())
        lines = list(csv.DictReader(self.latency(small(), "--format", "csv").stdout.splitlines()))
        self.assertEqual([line["comm"] for line in lines], list(rows))
        for line in lines:
            for key in ("runtime_ns", "switches", "total_delay_ns", "p99_delay_ns"):
                self.assertEqual(int(line[key]) if line[key] else None, rows[line["comm"]][key])

    def test_wrong_usage(self):
        self.assertIn("Choose from", self.latency(small(), "-s", "size", status=2).stderr)
        self.assertIn("choose one", self.latency(small(), "-p", "--pools", status=2).stderr)
        self.assertIn("no row", self.latency(small(), "--histogram", "nobody", status=1).stderr)
