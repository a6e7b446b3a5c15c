"""takt export, against the real pprof, perf, addr2line and recordings of known content."""

import collections
import fcntl
import gzip
import os
import pty
import random
import re
import shutil
import struct
import subprocess
import unittest

import synthetic
from support import ROOT, Case, needs, needs_recording
from synthetic import CONTEXT_KERNEL, CONTEXT_USER, KERNEL

PPROF = ROOT / "build" / "pprof" / "pprof"
WITH_CHAINS = synthetic.USUAL | synthetic.CALLCHAIN
TEXT, MODULE, BPF, NOWHERE = (0xFFFFFFFF00000000 + n for n in
                              (0x9A600000, 0xC0753000, 0xC1234000, 0xE5670000))


def build_pprof():
    """Once for each checkout, from the distribution's sources."""
    if not shutil.which("go") or not os.path.isdir("/usr/share/gocode/src/github.com/google/pprof"):
        raise unittest.SkipTest("not installed: golang-go, golang-github-google-pprof-dev")
    PPROF.parent.mkdir(parents=True, exist_ok=True)
    with open(PPROF.with_name("lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not PPROF.exists():
            env = dict(os.environ, GO111MODULE="off", GOPATH="/usr/share/gocode", CGO_ENABLED="0",
                       GOCACHE=str(PPROF.with_name("cache")))
            subprocess.run(["go", "build", "-o", PPROF, "github.com/google/pprof"], env=env,
                           check=True)
    return PPROF


class Export(Case):
    def folded(self, *arguments):
        lines = self.takt("export", "--format", "folded", *arguments).stdout.split("\n")[:-1]
        self.assertEqual(lines, sorted(lines, key=str.encode))
        stacks = {line.rpartition(" ")[0]: int(line.rpartition(" ")[2]) for line in lines}
        self.assertEqual(len(stacks), len(lines))
        return stacks

    def pprof(self, view, *arguments):
        self.takt("export", "--format", "pprof", "-o", "out.pb.gz", *arguments)
        return self.run_program(build_pprof(), "-symbolize=none", *view.split(), "out.pb.gz").stdout

    def save(self, recording):
        (self.dir / "perf.data").write_bytes(recording.file_form())


class Synthetic(Export):
    def test_wrong_usage(self):
        self.save(synthetic.Recording())
        for *arguments, named in [
            ("folded, pprof",),
            ("--format", "svg", "folded, pprof"),
            ("--format", "folded", "--weight", "kg", "kg"),
            ("--format", "folded", "-e", "cycles", "cpu-clock"),
            ("--format", "folded", "-o", "./perf.data", "the recording itself"),
        ]:
            with self.subTest(arguments):
                self.assertIn(named, self.takt("export", *arguments, status=2).stderr)
        with open(self.dir / "perf.data") as recording:
            result = self.takt("export", "--format", "folded", "-i", "-", "-o", "perf.data",
                               stdin=recording, status=2)
        self.assertIn("the recording itself", result.stderr)

    def test_pprof_never_goes_to_a_terminal(self):
        self.save(synthetic.Recording())
        ends = pty.openpty()
        for end in ends:
            self.addCleanup(os.close, end)
        for more in (), ("-o", "-"), ("-o", "/dev/stdout"):
            result = self.takt("export", "--format", "pprof", *more, stdout=ends[1], status=2)
            self.assertIn("terminal", result.stderr)

    def test_random_stacks_are_merged_sorted_and_weighed(self):
        names = ["f", "f1", "f(int)", "f x", "g", "g", "F", "é"]
        (self.dir / "kallsyms").write_text(f"{TEXT:x} T _text\n" + "".join(
            f"{TEXT + 256 * n:x} t {name.replace(' ', '.')}\n" for n, name in enumerate(names, 1)
        ) + f"{TEXT + 4096:x} T _etext\n")
        recording = synthetic.Recording(fields=WITH_CHAINS)
        recording.mmap(0, -1, TEXT, 4096, "[kernel.kallsyms]_text", misc=KERNEL)
        recording.comm(1, 7, "app")
        periods, samples = collections.Counter(), collections.Counter()
        draw = random.Random(1)
        for time in range(2, 3000):
            picks = draw.choices(range(len(names)), k=draw.randint(1, 4))
            chain = [TEXT + 256 * (n + 1) + draw.randint(1, 200) for n in picks]
            recording.sample(time, 7, chain[0], time, mode=KERNEL, chain=[CONTEXT_KERNEL, *chain])
            stack = ";".join(["app", *(names[n].replace(" ", ".") for n in reversed(picks))])
            periods[stack] += time
            samples[stack] += 1
        self.save(recording)
        self.assertEqual(self.folded("--kallsyms", "kallsyms"), periods)
        self.assertEqual(self.folded("--kallsyms", "kallsyms", "--weight", "samples"), samples)

    def test_names_cannot_break_the_syntax(self):
        recording = synthetic.Recording()
        recording.comm(1, 7, b"# a;b\nc\r\xff")
        recording.mmap(1, 7, 0x1000, 0x1000, "/absent/x;y\n.so")
        recording.sample(2, 7, 0x1100)
        self.save(recording)
        self.assertEqual(self.folded(), {r"_ a:b\x0ac\x0d\xff;[x:y\x0a.so]": 1000})
        self.assertIn(r"thread:[# a;b\x0ac\x0d\xff]", self.pprof("-raw"))

    def test_events_filters_and_labels(self):
        recording = synthetic.Recording([synthetic.CPU_CLOCK, synthetic.PAGE_FAULTS])
        recording.comm(1, 7, "one")
        recording.comm(1, 8, "two", tid=9)
        recording.sample(10**9, 7, 0x1000, 30)
        recording.sample(2 * 10**9, 8, 0x1000, 50, tid=9)
        recording.sample(3 * 10**9 + 1, 7, 0x1000, 4, event=1)
        self.save(recording)
        self.assertIn("page-faults", self.takt("export", "--format", "folded").stderr)
        self.assertEqual(self.folded(), {"one;[unknown]": 30, "two;[unknown]": 50})
        self.assertEqual(self.folded("-e", "page-faults"), {"one;[unknown]": 4})
        self.assertEqual(self.folded("--comms", "two"), {"two;[unknown]": 50})
        raw = self.pprof("-raw", "--tid", "9")
        for part in "cpu nanoseconds", "Period: 50", "Duration: 3s", "pid:[8]", "tid:[9]":
            self.assertIn(part, raw)
        self.assertNotIn("one", raw)
        self.assertRegex(self.pprof("-raw", "--time", "1.5,2.5"), r"Duration: 1(s|\.00)")
        self.assertRegex(self.pprof("-raw", "-e", "page-faults"), r"page-faults\S*/count")

    def test_cut_stacks_and_losses_are_told(self):
        recording = synthetic.Recording(fields=WITH_CHAINS)
        recording.comm(1, 7, "app")
        for depth in 126, 127:
            recording.sample(depth, 7, 0x1000, depth, chain=[CONTEXT_USER] + [0x1000] * depth)
        recording.add(2, synthetic.words(1, 42), 200)
        self.save(recording)
        self.assertEqual(self.folded(), {"app" + ";[unknown]" * 126: 126,
                                         "app;[truncated]" + ";[unknown]" * 127: 127})
        self.assertRegex(self.pprof("-top"), r"127ns .*\[truncated\]")
        self.assertIn("42 samples lost", self.takt("export", "--format", "folded").stderr)

    def test_skid_within_a_function_does_not_repeat_it(self):
        recording = synthetic.Recording(fields=WITH_CHAINS)
        recording.mmap(1, 7, 0x1000, 0x1000, "/absent/app")
        recording.sample(2, 7, 0x1100, chain=[CONTEXT_USER, 0x1104])
        self.save(recording)
        self.assertRegex(self.pprof("-raw"), r"1000: 1 \n")

    def test_no_kernel_address_leaves(self):
        (self.dir / "kallsyms").write_text(
            f"{TEXT:x} T _text\n{TEXT + 256:x} T in_kernel\n{TEXT + 4096:x} T _etext\n"
            f"{MODULE:x} t in_module\t[known]\n{MODULE + 2048:x} t last\t[known]\n")
        recording = synthetic.Recording(fields=WITH_CHAINS)
        recording.mmap(0, -1, TEXT, 0x100000, "[kernel.kallsyms]_text", misc=KERNEL)
        recording.mmap(0, -1, MODULE, 4096, "/absent/known.ko", misc=KERNEL)
        recording.mmap(0, -1, MODULE + 4096, 4096, "/absent/other.ko", misc=KERNEL)
        recording.add(17, struct.pack("<QIHH", BPF, 512, 1, 0) + synthetic.padded("bpf_prog_x"), 1)
        places = [TEXT + 300, TEXT + 0x8000, MODULE + 9, MODULE + 5000, BPF + 9, NOWHERE]
        for place in places:
            recording.sample(5, 7, place, mode=KERNEL, chain=[CONTEXT_KERNEL, place, *places])
            recording.sample(5, 7, place, chain=[CONTEXT_USER, place])
        self.save(recording)
        for symbols in ("--kallsyms", "kallsyms"), ():
            texts = ["\n".join(self.folded(*symbols)), self.pprof("-raw", *symbols)]
            for text in texts:
                self.assertNotRegex(text, "[0-9a-f]{6}")
                for name in ["bpf_prog_x", "[other]"] + ["in_kernel", "in_module"] * bool(symbols):
                    self.assertIn(name, text)
            # An address, or a distance between two, would be a varint of four bytes or more.
            message = gzip.decompress((self.dir / "out.pb.gz").read_bytes())
            self.assertNotRegex(message, rb"[\x80-\xff]{3}")


@needs_recording
@needs("c++", "addr2line", "readelf")
class Recorded(Export):
    def setUp(self):
        super().setUp()
        self.program = self.compile("export_shape.cc", "-O1", "-g", "-fno-omit-frame-pointer",
                                    "-Wl,--build-id", compiler="c++")
        self.takt("record", "--call-graph", "fp", "-e", "cpu-clock:u", "-c", "250000", self.program)

    def test_folded_has_inlined_frames_unless_told_not_to(self):
        plain, inlined = self.folded("--no-inline"), self.folded()
        self.assertRegex(max(plain, key=plain.get), r"^export_shape;.*;shape::outer$")
        self.assertRegex(max(inlined, key=inlined.get), r";shape::outer;shape::inner_\[i\]$")
        period = self.report()["events"][0]["period"]
        self.assertEqual([sum(plain.values()), sum(inlined.values())], [period, period])

    @needs("perf")
    def test_weights_are_those_that_perf_sees(self):
        lines = self.perf("script", "-G", "-F", "period,ip,sym").stdout.splitlines()
        period = sum(int(line.split()[0]) for line in lines if "outer" in line)
        self.assertEqual(sum(self.folded("--symbols", "shape::outer").values()), period)
        self.assertRegex(self.pprof("-top -unit=ns", "--no-inline"),
                         rf"(?m)^ *{period}ns .* shape::outer$")

    def test_pprof_locations_are_those_of_addr2line(self):
        raw = self.pprof("-raw")
        build_id = re.search(r"Build ID: (\w+)",
                             self.run_program("readelf", "-n", self.program).stdout)[1]
        number, start, offset = re.search(
            rf"(\d+): (\w+)/\w+/(\w+) {self.program} {build_id} \[FN\]\[FL\]\[LN\]\[IN\]", raw
        ).groups()
        self.assertIn("(_ZN5shape5outerEv)", raw)
        segments = re.findall(r"LOAD +(\w+) (\w+) .* R E",
                              self.run_program("readelf", "-lW", self.program).stdout)
        shift = int(segments[0][1], 16) - int(segments[0][0], 16) + int(offset, 16) - int(start, 16)
        depths = set()
        for address, lines in re.findall(rf"(0x\w+) M={number} (.*\n(?: {{8,}}.*\n)*)", raw):
            truth = self.run_program("addr2line", "-ie", self.program,
                                     hex(int(address, 16) + shift)).stdout
            ours = re.findall(r"\S+\.cc:\d+", lines)
            self.assertEqual(ours, re.findall(r"\S+\.cc:\d+", truth))
            depths.add(len(ours))
        self.assertIn(2, depths)

    def test_a_rebuilt_binary_is_told_and_names_nothing(self):
        self.program.unlink()
        self.compile("export_shape.cc", "-O0", compiler="c++")
        shutil.rmtree(self.dir / "cache", ignore_errors=True)
        result = self.takt("export", "--format", "folded")
        self.assertIn(str(self.program), result.stderr)
        self.assertNotIn("outer", result.stdout + self.pprof("-raw"))
