"""The scheduler's replay, against recordings whose truth is known."""

import json
import random
import re
import struct
from collections import Counter, defaultdict

from support import SHARED, Case, needs_shared
from synthetic import CPU, USUAL, Recording, words
from synthetic_sched import KERNELS, SchedRecording

A, B, C = 101, 102, 103


def run_of(row):
    return row["runtime_ns"] or 0


def delay_of(row):
    return row["total_delay_ns"] or 0


class Simulation:
    """Two CPUs that preempt, sleep, wake and move tasks at random, and keep their own books."""

    def __init__(self, out, seed, steps=1500, lose=()):
        self.out, self.random = out, random.Random(seed)
        self.running, self.queues, self.asleep = [0, 0], [[], []], {}
        self.run, self.entries, self.delays = Counter(), Counter(), defaultdict(list)
        self.behind, self.since, self.time = defaultdict(Counter), {}, 0
        for cpu in (0, 1):
            out.tick(0, cpu, 0)
        for tid in range(A, A + 6):
            self.wake(tid, tid % 2, tid % 2, ["wakeup_new"])
        cpus = out.cpus
        for step in range(steps):
            self.pass_time()
            if step in lose:
                out.cpus = (0,)
            elif out.cpus != cpus:
                out.cpus = cpus
                out.lost(self.time, 1, 5)
            self.step(self.random.randrange(2))
        self.pass_time()
        out.tick(self.time, 0, self.running[0])
        for tid, since in self.since.items():
            self.delays[tid].append(self.time - since)

    def pass_time(self):
        span = self.random.randrange(1, 500)
        self.time += span
        for holder, queue in zip(self.running, self.queues):
            self.run[holder] += span
            for tid in queue:
                self.behind[tid][f"task{holder}" if holder else "<idle>"] += span

    def wake(self, tid, cpu, target, events=("waking", "wakeup")):
        self.out.wake(self.time, cpu, tid, target, events)
        self.queues[target].append(tid)
        self.since[tid] = self.time

    def step(self, cpu):
        action = self.random.choice(["R", "R+", "S", "D", "wake", "wake", "pull"])
        if action == "wake" and self.asleep:
            tid = self.random.choice(sorted(self.asleep))
            self.wake(tid, cpu, self.asleep.pop(tid))
        elif action == "pull" and self.queues[1 - cpu]:
            self.queues[cpu].append(self.queues[1 - cpu].pop())
            self.out.migrate(self.time, cpu, self.queues[cpu][-1], 1 - cpu, cpu)
        elif action in ("S", "D") and self.running[cpu]:
            self.asleep[self.running[cpu]] = cpu
            self.switch(cpu, action)
        elif action in ("R", "R+") and self.queues[cpu]:
            if self.running[cpu]:
                self.queues[cpu].append(self.running[cpu])
                self.since[self.running[cpu]] = self.time
            self.switch(cpu, action)

    def switch(self, cpu, state):
        new = self.queues[cpu].pop(0) if self.queues[cpu] else 0
        self.out.switch(self.time, cpu, self.running[cpu], state, new)
        self.running[cpu] = new
        if new:
            self.entries[new] += 1
            self.delays[new].append(self.time - self.since.pop(new))


class Replay(Case):
    def rows(self, recording, cut=0):
        data = recording.pipe_form()
        (self.dir / "perf.data").write_bytes(data[:len(data) - cut])
        result = self.takt("sched", "latency", "--format", "json", "-p")
        return json.loads(result.stdout)["tasks"]

    def row(self, recording, tid=A):
        (row,) = (row for row in self.rows(recording) if row["tids"][0] == tid)
        return row

    def assert_delay(self, recording, microseconds, tid=A):
        self.assertEqual(delay_of(self.row(recording, tid)), microseconds * 1000)

    def test_simulated_scheduler_on_every_kernel(self):
        choices = [("waking",), ("wakeup",), ("waking", "wakeup")]
        for seed, (kernel, wakes) in enumerate((k, w) for k in KERNELS for w in choices):
            with self.subTest(kernel=kernel, wakes=wakes):
                truth = Simulation(SchedRecording(kernel, wakes), seed)
                rows = {row["tids"][0]: row for row in self.rows(truth.out)}
                for tid, delays in truth.delays.items():
                    row = rows[tid]
                    self.assertEqual(run_of(row), truth.run[tid] * 1000)
                    self.assertEqual(row["switches"], truth.entries[tid])
                    self.assertEqual(delay_of(row), sum(delays) * 1000)
                    self.assertEqual(row["max_delay_ns"], max(delays) * 1000)
                    expected = {name: us * 1000 for name, us in truth.behind[tid].items()}
                    found = {held["comm"]: held["delay_ns"] for held in row["waited_for"]}
                    self.assertEqual(found, expected)

    def assert_nothing_invented(self, truth, **options):
        rows = self.rows(truth.out, **options)
        self.assertTrue(any(delay_of(row) for row in rows))
        for row in rows:
            delays = [us * 1000 for us in truth.delays[row["tids"][0]]]
            self.assertLessEqual(run_of(row), truth.run[row["tids"][0]] * 1000)
            self.assertLessEqual(delay_of(row), sum(delays))
            self.assertIn(row["max_delay_ns"], [None, *delays])

    def test_lost_events_invent_nothing(self):
        lose = {step for step in range(1400) if step % 100 > 70}
        for seed in range(8):
            with self.subTest(seed=seed):
                self.assert_nothing_invented(Simulation(SchedRecording(), seed, lose=lose))

    def test_cut_off_file_invents_nothing(self):
        truth = Simulation(SchedRecording(), 1)
        self.assert_nothing_invented(truth, cut=20001)

    def test_one_cpu_of_two_invents_nothing(self):
        for seed in range(8):
            with self.subTest(seed=seed):
                self.assert_nothing_invented(Simulation(SchedRecording(cpus=(0,)), seed))

    def test_wake_up_that_overtakes_the_switch(self):
        for wakes in [("waking",), ("waking", "wakeup")]:
            out = SchedRecording(wakes=wakes)
            out.switch(0, 0, 0, "R", A)
            out.wake(99, 1, A, 0, ["waking"])
            out.switch(100, 0, A, "S", B)
            out.wake(103, 0, A, 0, ["wakeup"])
            out.switch(150, 0, B, "S", A)
            self.assert_delay(out, 50)

    def test_wake_up_of_a_task_that_never_slept_is_not_used_later(self):
        for cpus, delay in [((0, 1), 10), ((0,), 0)]:
            out = SchedRecording(cpus=cpus)
            out.switch(0, 0, 0, "R", A)
            out.wake(10, 0, A, 0)
            out.switch(100, 0, A, "S", 0)
            out.wake(9000, 1, A, 0)
            out.switch(9010, 0, 0, "R", A)
            self.assert_delay(out, delay)

    def test_events_missing_without_notice_invent_no_delay(self):
        out = SchedRecording()
        out.switch(0, 0, 0, "R", A)
        out.wake(10, 1, A, 0)
        out.wake(20, 0, B, 0)
        out.switch(2000, 0, A, "S", 0)
        out.switch(9000, 0, 0, "R", A)
        out.wake(9010, 0, B, 0)
        out.switch(9040, 0, A, "S", B)
        self.assert_delay(out, 0, A)
        self.assert_delay(out, 30, B)

    def test_one_missing_switch_does_not_hide_the_last_run(self):
        out = SchedRecording()
        out.switch(0, 0, 0, "R", B)
        out.switch(100, 0, 0, "R", A)
        out.tick(5100, 0, A)
        self.assertEqual(run_of(self.row(out)), 5000000)

    def test_first_run_without_a_wake_up_has_no_delay_to_average(self):
        out = SchedRecording()
        out.switch(0, 0, 0, "R", A)
        out.switch(100, 0, A, "R", B)
        out.switch(140, 0, B, "S", A)
        self.assertEqual(self.row(out)["avg_delay_ns"], 40000)

    def test_wait_open_at_the_end_counts_after_an_earlier_loss(self):
        out = SchedRecording()
        out.switch(0, 0, 0, "R", C)
        out.lost(50, 0, 2)
        out.switch(100, 0, A, "R", B)
        out.tick(400, 0, B)
        self.assert_delay(out, 300)

    def test_task_woken_onto_an_unrecorded_cpu(self):
        out = SchedRecording(cpus=(0,))
        out.switch(0, 0, 0, "R", B)
        out.wake(10, 0, A, 1)
        out.wake(9000, 0, A, 1)
        out.migrate(9001, 0, A, 1, 0)
        out.switch(9020, 0, B, "S", A)
        self.assert_delay(out, 20)

    def test_recording_of_one_program_says_nothing_of_others(self):
        out = SchedRecording(on_exec=True)
        out.wake(0, 0, B, 0)
        out.switch(5000, 0, A, "S", B)
        out.switch(9000, 1, A, "dead", 0)
        row = self.row(out, B)
        self.assertEqual((run_of(row), delay_of(row)), (0, 0))

    def test_reused_id_is_a_new_task_even_if_its_birth_is_unseen(self):
        for kernel, birth in ((k, b) for k in KERNELS for b in ("wakeup_new", "waking")):
            out = SchedRecording(kernel)
            out.switch(0, 0, 0, "R", A)
            out.switch(100, 0, A, "dead", 0)
            out.names[A] = "second"
            out.wake(500, 0, A, 0, [birth])
            out.switch(507, 0, 0, "R", A)
            out.switch(537, 0, A, "S", 0)
            found = {row["comm"]: (run_of(row), delay_of(row)) for row in self.rows(out)}
            self.assertEqual(found, {"task101": (100000, 0), "second": (30000, 7000)})

    def test_task_that_blocks_while_it_exits_stays_one(self):
        out = SchedRecording()
        out.switch(0, 0, 0, "R", A)
        out.switch(100, 0, A, "Z", 0)
        out.wake(200, 0, A, 0)
        out.switch(205, 0, 0, "R", A)
        out.switch(215, 0, A, "X", 0)
        self.assertEqual(run_of(self.row(out)), 110000)

    def test_renamed_task_has_its_last_name(self):
        out = SchedRecording("dynamic comm")
        out.switch(0, 0, 0, "R", A)
        out.names[A] = "new"
        out.switch(100, 0, A, "S", 0)
        row = self.row(out)
        self.assertEqual((row["comm"], run_of(row)), ("new", 100000))

    def test_process_ids_of_a_pid_namespace_are_translated(self):
        out = SchedRecording()
        out.ids = {A: (2, 2), B: (2, 3)}
        out.switch(0, 0, 0, "R", B)
        out.switch(10, 0, B, "S", A)
        out.switch(20, 0, A, "S", 0)
        self.assertEqual([self.row(out, tid)["pid"] for tid in (A, B)], [A, A])

    def test_task_that_runs_alone_throughout(self):
        out = SchedRecording()
        out.tick(0, 1, A)
        out.switch(10, 0, B, "S", 0)
        out.tick(8000, 1, A)
        self.assertEqual(run_of(self.row(out)), 8000000)

    def test_switch_records_count_the_first_and_the_last_run(self):
        exit_record, switch_record, is_exec, preempted_out = 4, 14, 1 << 13, 3 << 13
        out = Recording(fields=USUAL | CPU)
        out.add(3, struct.pack("<II8s", A, A, b"alone"), 1000, A, A, is_exec)
        out.add(switch_record, b"", 5000, A, A, preempted_out)
        out.add(switch_record, b"", 7000, A, A)
        out.add(exit_record, struct.pack("<4I", A, 1, A, 1) + words(17000), 17000, A, A)
        row = self.row(out)
        self.assertEqual((row["comm"], run_of(row), delay_of(row)), ("alone", 14000, 2000))

    @needs_shared
    def test_recordings_of_another_machine_keep_every_switch(self):
        for name in ("tracepoints.data", "tracepoints.pipe.data"):
            path = SHARED / "corpus" / name
            entered = re.findall(r"next_pid=([1-9]\d*)", self.takt("script", "-i", path).stdout)
            result = self.takt("sched", "latency", "-i", path, "--format", "json")
            self.assertTrue(entered)
            self.assertEqual(json.loads(result.stdout)["total"]["switches"], len(entered))
