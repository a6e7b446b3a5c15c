"""Damaged and greedy recordings get a result or a clear error from every command.

$TAKT_DAMAGE_ROUNDS=N damages every corpus file N times, instead of a few files once.
"""

import json
import os
import random
import resource
import signal
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor

from support import SHARED, TAKT, Case, needs_shared
from synthetic import CALLCHAIN, CPU, USUAL, Recording, record, words, zstd_frame
from synthetic_sched import SchedRecording

ROUNDS = int(os.environ.get("TAKT_DAMAGE_ROUNDS", 0))
SANITIZED = bool(os.environ.get("TAKT_SANITIZER"))
CPU_SECONDS = 100 if SANITIZED else 10
MEMORY = 1 << 30
PROFILE_COMMANDS = [
    "report -i {}",
    "report -i {} --format json --sort cpu,tid,srcline",
    "script -i {}",
    "annotate -i {}",
    "diff {} {}",
    "export -i {} --format html",
    "export -i {} --format folded",
    "export -i {} --format pprof",
]
SCHED_COMMANDS = [
    "sched latency -i {} --histogram",
    "sched latency -i {} --format html",
    "sched timehist -i {} -S --state",
    "sched timehist -i {} --trace -",
]
COMMANDS = PROFILE_COMMANDS + SCHED_COMMANDS


def damage(data, seed):
    """Cuts the file, or changes bytes. Some changes go to the headers at either end."""
    chance, data = random.Random(seed), bytearray(data)
    if chance.random() < 0.2:
        return data[: chance.randrange(len(data))]
    for _ in range(chance.choice([1, 4, 16, 48])):
        edge = chance.randrange(min(len(data), 4096))
        at = chance.choice([edge, -1 - edge] + [chance.randrange(len(data))] * 4)
        data[at] ^= chance.choice([1 << chance.randrange(8), 0x80, 0xFF])
    return data


def profile(**options):
    return Recording(fields=USUAL | CPU | CALLCHAIN, **options)


def busy_scheduler(turns=100):
    made = SchedRecording()
    for n in range(turns):
        made.wake(10 * n, n % 2, 100 + (n + 2) % 6, n % 2)
        made.switch(10 * n + 5, n % 2, 100 + n % 6, "S", 100 + (n + 2) % 6)
    return made


def many_events(count):
    made = profile(events=[(4, n) for n in range(count)])
    for n in range(count):
        made.sample(1000 + n, 1 + n, 0x1000, event=n, cpu=n, chain=[0x1000])
    return made


def many_mappings_and_forks(count):
    made = profile()
    for n in range(count):
        made.mmap(1 + n, 1, (count - n) << 12, 4096, f"/absent/{n}")
    for n in range(count):
        time = 10 * count + 3 * n
        made.fork(time, 2 + n, 1)
        made.mmap(time + 1, 2 + n, n << 12, 4096, "/absent/own")
        made.sample(time + 2, 2 + n, (n + 1) << 12, chain=[(n + 1) << 12])
    return made


def deep_stacks(count):
    made = profile()
    made.mmap(1, 1, 0x1000, 1 << 20, "/absent/a")
    made.mmap(1, 1, 2 << 20, 1 << 20, "/absent/b")
    for n in range(count // 500):
        chance = random.Random(n)
        chain = [chance.choice([0x2000, 0x202000]) for _ in range(8000)]
        made.sample(10 + n, 1, chain[0], chain=chain)
    return made


def huge_numbers(_):
    made = profile()
    made.mmap(1, 1, 1, 2**64 - 1, "/absent/all")
    for time in (2, 2**40, 2**63 - 1, 2**63, 2**64 - 2):
        for number in (1, 2**31 - 1, 2**32 - 2):
            made.sample(time, number, 2**63 - 1, period=2**64 - 1, cpu=number, chain=[time])
        made.add(2, words(1, 2**64 - 1), time)
    return made


def many_cpus_and_losses(count):
    made = SchedRecording(cpus=range(count), online=count)
    for n in range(count):
        made.wake(3 * n, n, 100 + n, n)
        made.switch(3 * n + 1, n, 0, "R", 100 + n)
    for n in range(count):
        made.lost(3 * count + n, n, 5)
    made.cpus = (0,)
    return made


def long_run_queue(count):
    made = SchedRecording()
    for n in range(count):
        made.wake(n, 0, 100 + n, 0)
    for n in range(2 * count):
        made.switch(count + 2 * n, 0, 100 + n % count, "R", 100 + (n + 1) % count)
        if n > count:
            made.lost(count + 2 * n + 1, 1, 1)
    return made


def huge_schedule(_):
    made = SchedRecording(cpus=(0, 4000, 2**31 - 1, 2**32 - 2), online=2**32 - 1)
    for n, time in enumerate((0, 2**30, 2**50, 2**54)):
        for cpu in made.cpus:
            made.wake(time, cpu, 2**31 - 1 - n, cpu)
            made.switch(time + 1, cpu, 2**31 - n, "R", 2**31 - 1 - n)
    made.records.append(record(68))
    return made


class Damage(Case):
    def fault(self, command, path):
        """What is wrong with the way that the command ended, or None."""
        arguments = [TAKT] + [word.format(path) for word in command.split()]
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
            child = subprocess.Popen(
                arguments, stdin=subprocess.DEVNULL, stdout=out, stderr=errors, env=self.env
            )
            resource.prlimit(child.pid, resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS + 1))
            resource.prlimit(child.pid, resource.RLIMIT_FSIZE, (MEMORY, MEMORY))
            if not SANITIZED:
                resource.prlimit(child.pid, resource.RLIMIT_DATA, (2 * MEMORY, 2 * MEMORY))
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = status = os.waitstatus_to_exitcode(status)
            errors.seek(0)
            said = errors.read().decode()
            if status < 0:
                return f"{signal.Signals(-status).name} {said[-2000:]}"
            if not SANITIZED and usage.ru_maxrss * 1024 > MEMORY:
                return f"took {usage.ru_maxrss >> 10} MB"
            is_ours = all(line.startswith(("takt: ", "      ")) for line in said.splitlines())
            if status > 1 or not is_ours or (status and not said) or "out of memory" in said:
                return f"status {status}: {said[-2000:]}"
            if status == 0 and "json" in command:
                out.seek(0)
                json.load(out)
        return None

    def check(self, cases, commands):
        """Each case is a name, and a function that makes the file's bytes."""

        def faults_of(case):
            path = self.dir / case[0]
            path.write_bytes(case[1]())
            found = [(command, self.fault(command, path)) for command in commands]
            path.unlink()
            return [f"{command.format(*[case[0]] * 2)}: {why}" for command, why in found if why]

        with ThreadPoolExecutor(4 if ROUNDS else 1) as pool:
            faults = sum(pool.map(faults_of, cases), [])
        self.assertFalse(faults, "\n" + "\n".join(faults))

    def check_damaged(self, files, rounds, commands):
        seeds = [(f"{name}.{n}", data) for n in range(rounds) for name, data in files.items()]
        self.check([(s, lambda s=s, data=data: damage(data, s)) for s, data in seeds], commands)

    def check_greedy(self, makers, commands):
        count = 8000 if ROUNDS else 1000
        self.check([(m.__name__, lambda m=m: m(count).pipe_form()) for m in makers], commands)

    @needs_shared
    def test_damaged_corpus(self):
        paths = sorted((SHARED / "corpus").glob("*.data*"))
        paths = paths if ROUNDS else random.Random(1).sample(paths, 8)
        files = {path.name: path.read_bytes() for path in paths}
        self.check_damaged(files, ROUNDS or 1, PROFILE_COMMANDS + SCHED_COMMANDS[::2])

    def test_damaged_schedule(self):
        files = {"sched": busy_scheduler().pipe_form()}
        self.check_damaged(files, 5 * ROUNDS or 8, SCHED_COMMANDS + ["script -i {}"])

    def test_records_that_stay_in_memory_cannot_expand_as_far_as_samples(self):
        def block(size, kind, content):
            return (size << 3 | kind << 1).to_bytes(3, "little") + content

        # Each record is its header as it stands, and a run of zeros: 400 times smaller.
        packed = block(8, 0, record(1, bytes(5992))[:8]) + block(5992, 1, b"\0")
        data = record(81, zstd_frame(b"")) + record(81, packed * 4000) * 5
        (self.dir / "perf.data").write_bytes(profile().pipe_form(data))
        self.assertIn("expands more than 100 times", self.takt("report", status=1).stderr)

    def test_greedy_profiles(self):
        makers = [many_events, many_mappings_and_forks, deep_stacks, huge_numbers]
        self.check_greedy(makers, PROFILE_COMMANDS)

    def test_greedy_schedules(self):
        self.check_greedy([many_cpus_and_losses, long_run_queue, huge_schedule], COMMANDS)
