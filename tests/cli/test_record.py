"""takt record, checked against workloads of known shape and against perf."""

import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

from support import PARANOID, TAKT, Case, needs, needs_recording, needs_root

CLOCK = ("-e", "cpu-clock")


@needs_recording
class Record(Case):
    def work(self, *flags):
        return self.compile("record_work.c", "-O1", "-pthread", *flags)

    def start(self, *command, **options):
        process = subprocess.Popen(
            [str(word) for word in command], cwd=self.dir, env=self.env, text=True, **options
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def wait_for_file(self, size=0):
        path, deadline = self.dir / "perf.data", time.monotonic() + 60
        while not (path.exists() and path.stat().st_size > size):
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)

    def assert_burn_leads(self, report):
        rows = report["events"][0]["rows"]
        self.assertEqual(max(rows, key=lambda row: row["samples"])["symbol"], "burn")

    def test_samples_add_up_to_the_cpu_time(self):
        self.takt("record", *CLOCK, "--", self.work(), "spin", 200)
        report = self.report()
        self.assert_burn_leads(report)
        self.assertTrue(report["quality"]["complete"])
        self.assertAlmostEqual(report["events"][0]["period"], 200e6, delta=80e6)
        self.assertEqual((self.dir / "perf.data").stat().st_mode & 0o777, 0o600)

    def test_ordinary_user(self):
        if PARANOID != 2:
            self.skipTest(f"perf_event_paranoid is {PARANOID}, not 2")
        result = self.takt_as_user("record", "--", self.work(), "spin", 50)
        self.assertIn("perf_event_paranoid=1", result.stderr)
        self.assert_burn_leads(self.report())
        refusal = self.takt_as_user("record", "-a", "true", status=1)
        self.assertIn("perf_event_paranoid=0", refusal.stderr)

    @needs("perf")
    def test_perf_reads_every_form(self):
        work = self.work()
        for flags in ([], ["-z"], ["-o", "-"], ["-z", "-o", "-"]):
            with self.subTest(flags), open(self.dir / "piped", "wb") as piped:
                events = "{cpu-clock,page-faults}"
                self.takt("record", "-e", events, *flags, work, "spin", 30, stdout=piped)
                name = "piped" if "-" in flags else "perf.data"
                script = self.perf("script", "-G", "-i", name)
                self.assertEqual(script.stderr, "")
                self.assertIn(" burn", script.stdout)
                samples = sum(event["samples"] for event in self.report("-i", name)["events"])
                self.assertEqual(len(script.stdout.splitlines()), samples)

    def test_exit_status(self):
        self.takt("record", "sh", "-c", "exit 7", status=7)
        self.takt("record", "sh", "-c", "kill -USR1 $$", status=128 + signal.SIGUSR1)

    def test_messages_for_closed_streams_stay_out_of_the_file(self):
        self.takt("record", "true", preexec_fn=lambda: os.closerange(1, 3))
        self.assertNotIn(b"takt: ", (self.dir / "perf.data").read_bytes())
        self.assertTrue(self.report()["quality"]["complete"])

    def test_mistakes_leave_earlier_recordings(self):
        (self.dir / "perf.data").write_text("new")
        (self.dir / "perf.data.old").write_text("old")
        for arguments, status, message in (
            (["./absent"], 1, "cannot run ./absent"),
            (["-e", "cylces", "true"], 2, "Did you mean cycles?"),
            (["-p", "2147483647"], 1, "no process"),
            (["-C", "99999", "true"], 2, "not online"),
            (["-F", "9", "-c", "9", "true"], 2, "one of them"),
            ([], 2, "perf record takes no target to mean -a"),
        ):
            self.assertIn(message, self.takt("record", *arguments, status=status).stderr)
            found = {path.name: path.read_text() for path in self.dir.glob("perf.data*")}
            self.assertEqual(found, {"perf.data": "new", "perf.data.old": "old"})
        self.takt("record", "true")
        self.assertEqual((self.dir / "perf.data.old").read_text(), "new")

    def test_program_inherits_nothing_from_takt(self):
        def prepare():
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
            hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
            resource.setrlimit(resource.RLIMIT_NOFILE, (100, hard))

        state = ["grep", "-hE", "^Sig[BI]|^Max open", "/proc/self/status", "/proc/self/limits"]
        for command in (state, ["ls", "/proc/self/fd"]):
            self.assertEqual(
                self.takt("record", *command, preexec_fn=prepare).stdout,
                self.run_program(*command, preexec_fn=prepare).stdout,
            )

    def test_signals_end_it_cleanly(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            (self.dir / "perf.data").unlink(missing_ok=True)
            recorder = self.start(
                TAKT, "record", "-q", "sleep", 60,
                preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
            )
            self.wait_for_file()
            recorder.send_signal(number)
            self.assertEqual(recorder.wait(30), 128 + number)
            self.assertTrue(self.report()["quality"]["complete"])

    def test_killed_recorder_leaves_a_readable_file(self):
        work = self.start(self.work(), "spin", 60000)
        recorder = self.start(TAKT, "record", "-q", *CLOCK, "-p", work.pid)
        self.wait_for_file(30000)
        recorder.kill()
        recorder.wait()
        work.kill()
        report = self.report()
        self.assertFalse(report["quality"]["complete"])
        self.assert_burn_leads(report)
        if shutil.which("perf"):
            self.assertIn(" burn", self.perf("script").stdout)

    def test_failed_write_keeps_what_came_before(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100000, 100000))

        result = self.takt("record", self.work(), "spin", 60000, preexec_fn=limit, status=1)
        self.assertIn("cannot write the recording", result.stderr)
        report = self.report()
        self.assertFalse(report["quality"]["complete"])
        self.assert_burn_leads(report)

    def test_names_outlive_the_binary(self):
        for kind in ("sha1", "none"):
            with self.subTest(kind):
                self.work(f"-Wl,--build-id={kind}")
                self.takt("record", "sh", "-c", "./record_work spin 200; rm record_work")
                self.assert_burn_leads(self.report())

    def test_loss_is_counted_without_a_later_record(self):
        if int(os.uname().release.split(".")[0]) < 6:
            self.skipTest("needs Linux 6.0")
        self.work()
        script = """
            takt="$PPID $(grep -ls "^PPid:.$PPID$" /proc/*/status | cut -d/ -f3 | grep -vx $$)"
            kill -STOP $takt; ./record_work spin 100; kill -CONT $takt"""
        result = self.takt("record", *CLOCK, "-F", 4000, "-m", 1, "sh", "-c", script)
        self.assertIn("were lost because a buffer was full", result.stderr)
        self.assertGreater(self.report()["quality"]["lost_samples"], 100)

    @needs_root
    def test_an_ample_buffer_is_not_blamed(self):
        """Some kernels count the ticks that their timer missed as lost samples."""
        result = self.takt("record", *CLOCK, "-F", "max", "-m", "32M", "--call-graph", "none",
                           self.work(), "spin", 50)
        self.assertNotIn("was full", result.stderr)

    def test_frequency_is_capped(self):
        result = self.takt("record", "-F", 10**9, "true")
        self.assertIn("perf_event_max_sample_rate", result.stderr)

    @needs_root
    def test_threads_born_while_attaching_count_once(self):
        event = ("-e", "syscalls:sys_enter_getppid", "--call-graph", "none")
        mounts = Path("/proc/mounts").read_text().count("tracefs")
        if self.takt("record", *event, "-o", "/dev/null", "true", status=None).returncode:
            self.skipTest("no system call tracepoints")
        work = self.start(self.work(), "spawn", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        recorder = self.start(TAKT, "record", "-q", *event, "-p", work.pid)
        self.wait_for_file()
        threads = int(work.communicate()[0])
        self.assertEqual(recorder.wait(60), 0)
        rows = self.report("--sort", "pid")["events"][0]["rows"]
        self.assertEqual([row["samples"] for row in rows], [10] * threads)
        self.assertEqual(Path("/proc/mounts").read_text().count("tracefs"), mounts)

    def test_library_that_another_thread_loads_has_names(self):
        self.compile("record_work.c", "-O1", "-shared", "-fPIC", output="plugin.so")
        command = (self.work("-ldl"), "load", 200)
        work = self.start(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        work.stdout.readline()
        recorder = self.start(TAKT, "record", "-q", *CLOCK, "-t", work.pid)
        self.wait_for_file()
        work.communicate("\n")
        self.assertEqual(recorder.wait(60), 0)
        self.takt("record", *CLOCK, "-i", "-o", "alone.data", *command)
        for name in "perf.data", "alone.data":
            report = self.report("-i", name)
            self.assert_burn_leads(report)
            self.assertLess(report["quality"]["cpu_ns"], 1.5 * report["events"][0]["period"])

    @needs_root
    def test_whole_machine_names_running_programs(self):
        work = self.start(self.work(), "spin", 60000)
        self.takt("record", *CLOCK, "-a", "sleep", 0.2)
        work.kill()
        self.assert_burn_leads(self.report("--comms", "record_work"))

    @needs_root
    def test_program_that_moves_to_a_sampled_cpu_has_names(self):
        cpus = sorted(os.sched_getaffinity(0))
        if len(cpus) < 2:
            self.skipTest("needs two CPUs")
        self.work()
        script = f"""./record_work spin 300 &
            until grep -q libc /proc/$!/maps && grep -q record_work /proc/$!/comm; do :; done
            taskset -pc {cpus[1]} $!; wait"""
        command = ("taskset", "-c", cpus[0], "sh", "-c", script)
        self.takt("record", *CLOCK, "-C", f"{cpus[1]},{cpus[1]}", *command)
        self.assert_burn_leads(self.report("--comms", "record_work"))
        self.assertEqual(len(self.report("--sort", "cpu")["events"][0]["rows"]), 1)
        if shutil.which("perf"):
            self.assertIn(" burn", self.perf("script").stdout)

    @needs_root
    def test_counts_are_noted_only_where_they_give_the_rate(self):
        note = b"TAKTNOTE" + (5).to_bytes(8, "little")
        for flags, has_count in (
            (CLOCK, [True]),
            ((*CLOCK, "-a"), []),
            (("-e", "cpu-clock:u"), [False]),
            (("-e", "cpu-clock:k,task-clock"), [False, True]),
        ):
            self.takt("record", *flags, "true")
            notes = (self.dir / "perf.data").read_bytes().split(note)[1:]
            self.assertEqual([any(body[8:16]) for body in notes], has_count, flags)

    def test_binaries_are_kept_when_descriptors_are_short(self):
        def limit():
            most = os.cpu_count() + 11
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))

        command = ("env", "nice", self.work(), "spin", 50)
        result = self.takt("record", *CLOCK, *command, preexec_fn=limit)
        self.assertNotIn("no copy", result.stderr)
        (self.dir / "record_work").unlink()
        self.assert_burn_leads(self.report())
