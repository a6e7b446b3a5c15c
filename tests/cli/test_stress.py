"""Many tasks, large recordings, and a machine that runs short. TAKT_STRESS=1 gives the full sizes,
and prints each command's time and memory; TAKT_STRESS_RECORDING names the recording to repeat."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

from support import NOBODY, ROOT, TAKT, Case, needs, needs_recording, needs_root
from test_clock import SANITIZER, plain_only

FULL = bool(os.environ.get("TAKT_STRESS"))
THREADS = 10_000 if FULL else 50 if SANITIZER else 300
PROCESSES = 20_000 if FULL else 50 if SANITIZER else 300
RECORDING_BYTES = 3 << 30 if FULL else 8 << 20 if SANITIZER else 64 << 20
FEW = 30
MOST_KB = 300_000
BURN_NS = 1_500_000  # more than one period, so that each task has a sample
ENOSPC = "No space left on device"


def is_running(pid):
    try:
        return "\nState:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


def limit(kind, most):
    return lambda: resource.setrlimit(kind, (most, most))


@needs_recording
class Stress(Case):
    """Runs everything as whoever runs the tests."""

    identity = {}

    def setUp(self):
        super().setUp()
        self.work = self.compile("stress_work.c", "-O1", "-pthread")
        self.binary = TAKT

    def takt(self, *arguments, **options):
        return self.run_program(self.binary, *arguments, **self.identity, **options)

    def start(self, *command, **options):
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, **self.identity, **options}
        process = subprocess.Popen([str(word) for word in command], cwd=self.dir, env=self.env,
                                   stderr=subprocess.PIPE, text=True, **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def is_root(self):
        return self.identity.get("user", os.geteuid()) == 0

    def wait_until(self, condition):
        deadline = time.monotonic() + 100
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)

    def measured(self, *arguments, **options):
        """Runs takt, and checks its peak memory."""
        measure = self.dir / "measure"
        if not measure.exists():
            self.compile(ROOT / "bench/measure.c", "-D_GNU_SOURCE")
        result = self.run_program(measure, "usage", 900, self.binary, *arguments, timeout=1000,
                                  **self.identity, **options)
        status, ns, peak_kb = map(int, (self.dir / "usage").read_text().split())
        if FULL:
            print(f"\n{ns / 1e9:6.2f} s {peak_kb >> 10:4} MB:", *arguments, file=sys.stderr)
        self.assertEqual(status, 0, result.stderr)
        if not SANITIZER:
            self.assertLess(peak_kb, MOST_KB, arguments)
        return result

    def assert_accounts_for(self, tasks):
        """Every task's burning is in the CPU time, and what the samples miss of it is stated."""
        report = json.loads(self.measured("report", "--format", "json").stdout)
        quality, event = report["quality"], report["events"][0]
        self.assertTrue(quality["complete"])
        self.assertGreater(quality["cpu_ns"], 0.9 * tasks * BURN_NS)
        if event["name"].startswith("cpu-clock"):
            self.assertGreaterEqual(event["period"] + quality["unsampled_ns"], quality["cpu_ns"])
        burning = sum(row["samples"] for row in event["rows"] if row["symbol"] == "burn")
        # With little locked memory, a user's period is longer than these tasks live.
        if self.is_root() or quality["unsampled_ns"] < quality["cpu_ns"] * 0.9:
            self.assertGreater(burning + quality["lost_samples"], tasks / 10)
        if FULL:
            print(event["samples"], "samples,", burning, "in burn", quality, file=sys.stderr)

    def record_forever(self, *flags, **options):
        """Returns the recorder and its program's id, once there are samples on disk."""
        recorder = self.start(self.binary, "record", *flags, self.work, "forever", **options)
        pid = int(recorder.stdout.readline())
        handle = os.pidfd_open(pid)
        self.addCleanup(os.close, handle)
        self.addCleanup(lambda: is_running(pid) and signal.pidfd_send_signal(handle, 9))
        self.wait_until(lambda: "burn" in self.takt("report", status=None).stdout)
        return recorder, pid

    def test_many_threads(self):
        self.measured("record", self.work, "threads", THREADS)
        self.assert_accounts_for(THREADS)

    def test_attaching_to_many_threads(self):
        descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        threads = min(THREADS, (descriptors - 100) // os.cpu_count())
        hold, release = os.pipe()
        with open(hold) as held, open(release, "w") as gate:
            work = self.start(self.work, "threads", threads, stdin=held)
            work.stdout.readline()
            # The recorder's command runs once it has attached: it ends the threads' wait.
            opener = self.start("sh", "-c", "until [ -e attached ]; do sleep 0.02; done",
                                stdout=gate)
        self.measured("record", "-p", work.pid, "--", "sh", "-c", "touch attached; cat",
                      stdin=work.stdout)
        self.assertEqual((work.wait(), opener.wait()), (0, 0))
        self.assert_accounts_for(threads)

    def test_many_processes(self):
        self.measured("record", self.work, "processes", PROCESSES)
        self.assert_accounts_for(PROCESSES)

    def test_target_killed(self):
        recorder, pid = self.record_forever()
        os.kill(pid, signal.SIGKILL)
        self.assertEqual(recorder.wait(100), 128 + signal.SIGKILL)
        self.assertTrue(self.report()["quality"]["complete"])

    def test_recorder_asked_to_end(self):
        recorder, pid = self.record_forever()
        recorder.terminate()
        recorder.wait(100)
        self.assertFalse(is_running(pid))
        self.assertTrue(self.report()["quality"]["complete"])

    def test_recorder_killed(self):
        recorder, pid = self.record_forever()
        recorder.kill()
        recorder.wait()
        self.wait_until(lambda: not is_running(pid))
        report = self.report()
        self.assertFalse(report["quality"]["complete"])
        self.assertIn("burn", [row["symbol"] for row in report["events"][0]["rows"]])

    def test_recording_into_a_pipe_that_closes(self):
        recorder = self.start(self.binary, "record", "-o", "-", self.work, "forever")
        pid = int(next(line for line in recorder.stderr if line.strip().isdigit()))
        recorder.stdout.close()
        self.assertEqual(recorder.wait(100), 1)
        self.assertIn("Broken pipe", recorder.stderr.read())
        self.assertFalse(is_running(pid))

    def test_wait_for_the_reader_of_a_fifo_can_be_ended(self):
        self.run_program("mkfifo", "fifo", **self.identity)
        recorder = self.start(self.binary, "record", "-o", "fifo", "true")
        time.sleep(0.2)
        recorder.terminate()
        self.assertEqual(recorder.wait(100), -signal.SIGTERM)

    def printing_commands(self):
        self.takt("record", self.work, "repeat", FEW)
        commands = [["script"], ["doctor"], ["help"], ["--version"], ["annotate", "burn"]]
        commands += [["export", "-o", "-", "--format", form]
                     for form in ("folded", "pprof", "html")]
        tables = [["report"], ["list"], ["diff", "perf.data", "perf.data"]]
        if not self.takt("sched", "record", "-o", "sched", "sleep", 0.01, status=None).returncode:
            tables += [["sched", view, "-i", "sched"] for view in ("latency", "timehist")]
        return commands + tables + [table + ["--format", "json"] for table in tables]

    def test_output_closed_or_full(self):
        reader, writer = os.pipe()
        os.close(reader)
        with open(writer, "w") as closed, open("/dev/full", "w") as full:
            for command in self.printing_commands():
                with self.subTest(command):
                    result = self.takt(*command, stdout=closed, status=None)
                    self.assertIn(result.returncode, (0, -signal.SIGPIPE), result.stderr)
                    self.assertIn(ENOSPC, self.takt(*command, stdout=full, status=1).stderr)

    @plain_only
    def test_few_descriptors(self):
        """Each limit gives the right names, or a message that names the cause."""
        self.takt("record", "-o", "whole", self.work, "repeat", FEW)
        expected = self.takt("report", "-i", "whole").stdout
        cpus = os.cpu_count()
        for most in (5, *range(6 + cpus, 16 + cpus, 1 if FULL else 3), 16, 64 + cpus):
            options = {"preexec_fn": limit(resource.RLIMIT_NOFILE, most), "status": None}
            with self.subTest(most, command="report"):
                result = self.takt("report", "-i", "whole", **options)
                if result.stdout != expected:
                    self.assertRegex(result.stderr, "open files|descriptor")
            with self.subTest(most, command="record"):
                result = self.takt("record", self.work, "repeat", FEW, **options)
                if result.returncode:
                    self.assertRegex(result.stderr, "open files|descriptor")
                else:
                    self.assert_accounts_for(FEW)
        self.assertEqual(result.returncode, 0)

    def test_no_locked_memory(self):
        result = self.takt("record", self.work, "repeat", FEW, status=None,
                           preexec_fn=limit(resource.RLIMIT_MEMLOCK, 0))
        # The kernel's own allowance is shared with the user's other recordings.
        if result.returncode:
            self.assertIn("perf_event_mlock_kb", result.stderr)
        else:
            self.assert_accounts_for(FEW)

    def on_small_disk(self, kilobytes, script):
        """Runs a script with a small file system at `disk`, which nobody else sees."""
        if self.run_program("unshare", "-m", "true", status=None).returncode:
            self.skipTest("may not make a mount namespace")
        (self.dir / "disk").mkdir(exist_ok=True)
        become = f"setpriv --reuid {NOBODY} --regid {NOBODY} --clear-groups" * bool(self.identity)
        mount = f'mount -t tmpfs -o size={kilobytes}k none disk && exec {become} sh -c "$@"'
        return self.run_program("unshare", "-m", "sh", "-c", mount, "sh", script, self.binary)

    @needs("unshare", "setpriv")
    def test_disk_fills_while_recording(self):
        result = self.on_small_disk(64, """
            "$0" record -o disk/data ./stress_work forever; echo $?; cp disk/data perf.data
            "$0" record -o disk/data true; echo $?; cmp disk/data perf.data && ls disk""")
        pid, *rest = result.stdout.split()
        self.assertEqual(rest, ["1", "1", "data"])
        self.assertEqual(result.stderr.count(ENOSPC), 2)
        self.assertFalse(is_running(pid))
        report = self.report()
        self.assertFalse(report["quality"]["complete"])
        self.assertIn("burn", [row["symbol"] for row in report["events"][0]["rows"]])

    @needs("unshare", "setpriv")
    def test_full_disk_for_cache_temporary_files_and_results(self):
        result = self.on_small_disk(8, """
            echo earlier >disk/page; cat /dev/zero >disk/filler 2>/dev/null
            export XDG_CACHE_HOME=$PWD/disk TMPDIR=$PWD/disk
            "$0" record ./stress_work repeat 30 >/dev/null; echo $?
            "$0" report >on-full-disk; echo $?
            cat perf.data | "$0" report -i - 2>piped; echo $?
            "$0" export --format html -o disk/page 2>exported; echo $?
            cat disk/page; find disk -type f -size 0""")
        self.assertEqual(result.stdout.split(), ["0", "0", "1", "1", "earlier"], result.stderr)
        self.assertEqual((self.dir / "on-full-disk").read_text(), self.takt("report").stdout)
        self.assertRegex((self.dir / "piped").read_text(), f"(?s){ENOSPC}.*TMPDIR")
        self.assertIn(ENOSPC, (self.dir / "exported").read_text())


@needs_root
class StressAsUser(Stress):
    identity = {"user": NOBODY, "group": NOBODY, "extra_groups": []}

    def setUp(self):
        super().setUp()
        self.binary = shutil.copy(TAKT, self.dir)
        os.chown(self.dir, NOBODY, NOBODY)
        self.takt("record", "-o", "/dev/null", "true")  # skips if only root may

    def record_in_two_processes(self):
        setting = Path("/proc/sys/kernel/sched_autogroup_enabled")
        if not setting.exists() or not int(setting.read_text()):
            self.skipTest("sessions are not scheduled as groups")
        recorder, pid = self.record_forever(start_new_session=True)
        children = Path(f"/proc/{recorder.pid}/task/{recorder.pid}/children").read_text()
        (second,) = set(map(int, children.split())) - {pid}
        return recorder, pid, second

    def test_either_process_hears_signals(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL):
            (self.dir / "perf.data").unlink(missing_ok=True)
            recorder, pid, second = self.record_in_two_processes()
            os.kill(second, number)
            is_orderly = number != signal.SIGKILL
            self.assertEqual(recorder.wait(100), 128 + signal.SIGTERM if is_orderly else -number)
            self.assertFalse(is_running(pid))
            self.assertEqual(self.report()["quality"]["complete"], is_orderly)

    def test_only_the_recorder_leaves_the_session(self):
        recorder, pid, second = self.record_in_two_processes()
        self.assertEqual((os.getpgid(pid), os.getsid(second)), (recorder.pid, second))
        os.killpg(recorder.pid, signal.SIGINT)
        self.assertEqual(recorder.wait(100), 128 + signal.SIGINT)
        self.assertFalse(is_running(second))
        self.assertTrue(self.report()["quality"]["complete"])


@needs_recording
class Recordings(Case):
    identity, binary, measured = {}, TAKT, Stress.measured

    def record(self, *flags):
        self.takt("record", *flags, self.compile("stress_work.c", "-pthread"), "threads", 100)
        return self.dir / "perf.data"

    def test_large_recording(self):
        seed = Path(os.environ.get("TAKT_STRESS_RECORDING") or self.record())
        copies = RECORDING_BYTES // seed.stat().st_size + 1
        repeat = [self.compile("repeat_recording.c", "-O2"), seed, str(copies)]
        with open(self.dir / "large", "wb") as large:
            self.run_program(*repeat, stdout=large)
        report = json.loads(self.measured("report", "--format", "json", "-i", "large").stdout)
        once = self.report("-i", seed)
        self.assertEqual(report["events"][0]["samples"], copies * once["events"][0]["samples"])
        exports = (["export", "--format", form] for form in ("folded", "pprof", "html"))
        for command in (["report"], ["script"], *exports):
            self.measured(*command, "-i", "large", stdout=subprocess.DEVNULL)
            with subprocess.Popen(["cat", self.dir / "large"], stdout=subprocess.PIPE) as cat:
                self.measured(*command, "-i", "-", stdin=cat.stdout, stdout=subprocess.DEVNULL)

    def test_stacks_that_were_not_read_are_not_counted(self):
        self.record()
        diff = json.loads(self.takt("diff", "--format", "json", "perf.data", "perf.data").stdout)
        self.assertIsNone(diff["before"]["quality"]["truncated_stacks"])
        self.assertIsInstance(self.report()["quality"]["truncated_stacks"], int)

    @needs_root
    def test_finished_recording_keeps_its_tracepoints_when_cut(self):
        work = self.compile("stress_work.c", "-pthread")
        if self.takt("sched", "record", work, "threads", FEW, status=None).returncode:
            self.skipTest("no scheduler tracepoints")
        whole = (self.dir / "perf.data").read_bytes()
        start, size = (int.from_bytes(whole[at:at + 8], sys.byteorder) for at in (40, 48))
        lines = set(self.takt("script").stdout.splitlines())
        for end in (start + size - 100, start + size + 8, len(whole) - 1):
            (self.dir / "cut").write_bytes(whole[:end])
            latency = self.takt("sched", "latency", "--format", "json", "-i", "cut").stdout
            self.assertFalse(json.loads(latency)["quality"]["complete"])
            kept = set(self.takt("script", "-i", "cut").stdout.splitlines())
            self.assertGreater(len(kept & lines), len(lines) / 2)
