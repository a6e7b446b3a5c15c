"""takt script, against perf and against the rules of the tools that read its text."""

import json
import os
import re
import shutil
import subprocess

from support import SHARED, TAKT, Case, needs, needs_root, needs_shared

CORPUS = SHARED / "corpus"
BUSY = "i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done"
SAMPLE_LINE = re.compile(r"(\S.*?) +(\d+)/(\d+) +(\d+\.\d{6}): +(\d+) +(\S+): ")
FRAME_LINE = re.compile(r"\t *[0-9a-f]+ \S.* \(\S+\)")


def words(text):
    """perf's column widths depend on its version."""
    return [line.split() for line in text.splitlines()]


@needs("perf")
class Recorded(Case):
    def record(self, *flags, shell="sh", script=BUSY):
        command = ["record", "-N", "-o", "perf.data", *flags, "--", shell, "-c", script]
        result = self.perf(*command, status=None)
        if result.returncode:
            self.skipTest(f"perf cannot record here: {result.stderr}")

    def record_clock(self, *flags, **options):
        self.record("-e", "cpu-clock:u", "-c", "100000", *flags, **options)

    def perf_script(self, *flags):
        return self.perf("script", "-i", "perf.data", *flags).stdout

    def assert_as_perf(self, *flags):
        ours = words(self.takt("script", *flags).stdout)
        self.assertTrue(ours)
        self.assertEqual(ours, words(self.perf_script(*flags)), flags)

    def test_fields_and_times_agree_with_perf(self):
        self.record_clock("--sample-cpu", "-d", "--user-regs")
        self.assert_as_perf("-F", "comm,pid,tid,cpu,misc,time,period,event,addr,ip,dso")
        self.assert_as_perf("-F", "-sym,-symoff", "-F", "+pid", "--ns")
        self.assert_as_perf("-F", "sw:time,uregs", "--reltime")
        self.assert_as_perf("-F", "time", "--deltatime", "--ns")

    def test_stacks_have_the_shape_that_other_tools_read(self):
        self.record_clock("-g")
        text = self.takt("script", "-F", "+pid").stdout
        self.assertTrue(text.endswith("\n\n"))
        samples = [block.split("\n") for block in text[:-2].split("\n\n")]
        self.assertEqual(len(samples), len(self.perf_script("-F", "tid").splitlines()))
        for first, *frames in samples:
            self.assertTrue(SAMPLE_LINE.fullmatch(first), first)
            self.assertTrue(frames and all(map(FRAME_LINE.fullmatch, frames)), frames)
        self.assertEqual(self.takt("script", "-G").stdout.count("\n"), len(samples))
        innermost = self.takt("script", "--max-stack=1", "--no-inline").stdout
        self.assertEqual(innermost.count("\t") - innermost.count("[truncated]"), len(samples))

    def test_the_header_is_all_comments(self):
        self.record_clock()
        header = self.takt("script", "--header-only").stdout
        self.assertRegex(header, r"\A# ========\n(#.*\n)+\Z")
        self.assertIn(os.uname().release, header)
        samples = self.takt("script").stdout
        self.assertEqual(self.takt("script", "--header").stdout, header + samples)

    def test_names_stay_on_their_line(self):
        shell = shutil.copy("/bin/sh", self.dir / "a\nb\033[2J")
        self.record_clock(shell=shell)
        text = self.takt("script").stdout
        self.assertIn("a\\x0ab\\x1b[2J ", text)
        self.assertNotIn("\033", text)

    def test_fields_are_refused_by_name(self):
        self.record_clock()
        self.assertIn("'insn'", self.takt("script", "-F", "insn", status=2).stderr)
        self.assertIn("'soft'", self.takt("script", "-F", "soft:ip", status=2).stderr)
        self.takt("script", "-F", "comm,+pid", status=2)
        lacking = self.takt("script", "-F", "+addr", status=1)
        self.assertIn("'addr'", lacking.stderr)
        self.assertEqual(lacking.stdout, "")
        self.assertEqual(self.takt("script", "-F", "sw:").stdout, "")

    def test_a_closed_pipe_is_quiet_and_a_full_disk_is_not(self):
        self.record_clock()
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        self.assertNotIn("write", self.takt("script", stdout=writer).stderr)
        with open("/dev/full", "w") as full:
            self.assertIn("No space left", self.takt("script", stdout=full, status=1).stderr)

    @needs_root
    def test_tracepoints_agree_with_perf(self):
        events = "sched:sched_process_*,signal:signal_generate,raw_syscalls:*,task:task_newtask"
        self.record("-e", events, script="sleep 0.01; true")
        self.assert_as_perf()


@needs_shared
class Corpus(Case):
    def test_every_sample_is_printed_once_and_in_order(self):
        for name, expected in json.loads((CORPUS / "expected.json").read_text()).items():
            with self.subTest(name):
                command = ["script", "-i", CORPUS / name]
                lines = self.takt(*command, "-F", "period").stdout.split()
                self.assertEqual(len(lines), expected["samples"])
                timed = self.takt(*command, "-F", "time", status=None).stdout
                times = [float(word.rstrip(":")) for word in timed.split()]
                self.assertEqual(times, sorted(times))

    def test_text_does_not_depend_on_threads_or_on_a_pipe(self):
        path = CORPUS / "perf.data.callgraph-3.8"
        self.env["TAKT_THREADS"] = "1"
        expected = self.takt("script", "--deltatime", "-i", path).stdout
        self.env["TAKT_THREADS"] = "5"
        with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
            piped = self.run_program(TAKT, "script", "--deltatime", "-i", "-", stdin=cat.stdout)
        self.assertEqual(piped.stdout, expected)

    def test_lost_samples_are_told(self):
        result = self.takt("script", "-i", CORPUS / "perf.data.lost_samples-4.4")
        self.assertIn("lost", result.stderr)

    def test_tracepoints_of_another_kernel(self):
        text = self.takt("script", "-i", CORPUS / "tracepoints.data").stdout
        self.assertIn(
            "sched:sched_switch: prev_comm=perf prev_pid=2384 prev_prio=120 prev_state=D ==> "
            "next_comm=migration/0 next_pid=17 next_prio=0\n",
            text,
        )
