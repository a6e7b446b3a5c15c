"""takt annotate, against perf, against report, and against samples put at known addresses."""

import collections
import csv
import io
import json
import os
import re
import time

from support import PROGRAMS, Case, needs, needs_recording
from synthetic import CPU_CLOCK, Recording

CYCLES = (0, 0)
BASE = 0x10000000


def listed(text):
    """The figures before each address of a listing."""
    rows = re.findall(r"^([ \d.%~mnus]+?)  +([0-9a-f]{4,})  ", text.split("Instructions")[1], re.M)
    return {int(address, 16): cells.split() for cells, address in rows if cells.strip()}


class Annotating(Case):
    def build(self, *flags):
        return self.compile("annotate_shape.c", "-O1", "-g", "-fPIE", "-pie", *flags)

    def json(self, *arguments, **options):
        return json.loads(self.takt("annotate", "--format", "json", *arguments, **options).stdout)

    def text(self, *arguments):
        return self.takt("annotate", *arguments).stdout


class Usage(Case):
    def test_what_is_not_taken_is_refused_by_name(self):
        for *arguments, named in [
            ("-M", "motorola", "motorola"),
            ("--percent-type", "local", "local-period"),
            ("--objdump", "objdump", "--objdump"),
            ("one", "two", "one function"),
        ]:
            with self.subTest(arguments):
                self.assertIn(named, self.takt("annotate", *arguments, status=2).stderr)


@needs("perf", "cc", "objdump")
class Recorded(Annotating):
    def setUp(self):
        super().setUp()
        result = self.perf(
            "record", "-qN", "--no-bpf-event", "-o", "perf.data", "-e", "cpu-clock:u",
            "-c", "100000", self.build(), status=None,
        )
        if result.returncode:
            self.skipTest("perf cannot record here")

    def test_samples_per_instruction_equal_perfs(self):
        shown = self.perf("annotate", "--stdio", "-n", "nest").stdout
        rows = re.findall(r"^ +(\d+) +: +([0-9a-f]+): ", shown, re.M)
        theirs = {int(address, 16): int(count) for count, address in rows}
        self.assertGreater(sum(theirs.values()), 20)
        (function,) = self.json("nest")["functions"]
        ours = {int(row["address"], 16): row["samples"] for row in function["instructions"]}
        self.assertEqual(ours, theirs)
        self.assertEqual(
            listed(self.text("-n", "-s", "nest")),
            {address: [str(count)] for address, count in theirs.items() if count},
        )
        table = csv.DictReader(io.StringIO(self.text("nest", "--format", "csv")))
        self.assertEqual({int(row["address"], 16): int(row["samples"]) for row in table}, theirs)

    def test_every_breakdown_sums_to_the_report(self):
        rows = self.report("--sort", "symbol", "-d", "annotate_shape")["events"][0]["rows"]
        rows = [row for row in rows if row["symbol"] in ("nest", "split", "split.isra.0")]
        functions = {function["symbol"]: function for function in self.json()["functions"]}
        self.assertEqual(len(rows), 3)
        for row in rows:
            for key in "samples", "period":
                self.assertEqual(functions[row["symbol"]][key], row[key])
                for parts in "instructions", "blocks", "lines":
                    parts = functions[row["symbol"]][parts]
                    self.assertEqual(sum(part[key] for part in parts), row[key])

    def test_names(self):
        names = [function["symbol"] for function in self.json("split")["functions"]]
        self.assertCountEqual(names, ["split", "split.isra.0"])
        self.assertIn("nearest with samples: nest", self.takt("annotate", "nast", status=1).stderr)

    def test_another_build_is_never_shown(self):
        self.build("-O0")
        result = self.takt("annotate", "nest", status=1)
        self.assertEqual(result.stdout, "")
        self.assertIn("does not match", result.stderr)
        result = self.json("-d", "annotate_shape", status=1)
        self.assertEqual(result["functions"], [])
        self.assertIn("does not match", result["unavailable"][0]["reason"])


@needs("gcc", "clang")
class Edited(Annotating):
    def edit(self, age, title=""):
        source = self.dir / "shape.c"
        source.write_text(title + (PROGRAMS / "annotate_shape.c").read_text())
        os.utime(source, (time.time() - age,) * 2)

    def make(self, compiler, age):
        self.run_program(compiler, "-O1", "-gdwarf-5", "shape.c", "-o", "shape")
        os.utime(self.dir / "shape", (time.time() - age,) * 2)

    def record(self):
        self.takt("record", "-e", "cpu-clock:u", "--", "./shape")

    def has_text(self):
        return any(line["text"] for line in self.json("nest")["functions"][0]["lines"])

    @needs_recording
    def test_the_checksum_overrules_the_date(self):
        self.edit(100)
        self.make("clang", 90)
        self.record()
        self.edit(-100)
        self.assertTrue(self.has_text())
        self.edit(100, "\n")
        self.assertFalse(self.has_text())

    @needs_recording
    def test_a_kept_copy_has_the_date_of_its_build(self):
        self.edit(100)
        self.make("gcc", 90)
        self.record()
        self.make("clang", 0)
        self.assertTrue(self.has_text())
        self.edit(80, "\n")
        self.assertFalse(self.has_text())


@needs("cc", "objdump")
class Placed(Annotating):
    """`nest` has 1 and 3 samples of periods 3 ms and 1 ms; a missing binary has as much again."""

    def place(self, *events):
        program = self.build()
        dump = self.run_program("objdump", "-dl", "--disassemble=nest", program).stdout
        source = (PROGRAMS / "annotate_shape.c").read_text().splitlines()
        line = next(n for n, text in enumerate(source, 1) if "value * value" in text)
        inlined = re.search(rf"\.c:{line}\b.*\n +([0-9a-f]+):", dump)
        self.first = int(re.search(r"([0-9a-f]+) <nest>:", dump)[1], 16)
        self.hot = int(inlined[1], 16)
        recording = Recording(events or (CPU_CLOCK,))
        recording.mmap(1, 7, BASE, 0x10000, bytes(program))
        recording.mmap(1, 7, 2 * BASE, 0x10000, b"/gone/libgone.so")
        samples = [(BASE + self.first, 3), *[(BASE + self.hot, 1)] * 3, (2 * BASE + 0x100, 6)]
        for event in range(len(events) or 1):
            for address, ms in samples[event:]:
                recording.sample(10, 7, address, period=ms * 1000000, event=event)
        (self.dir / "perf.data").write_bytes(recording.file_form())

    def write_cycles(self, name, program, symbol, gap_ns):
        """Ten samples of two million cycles each, at the function's start."""
        table = self.run_program("nm", program).stdout
        address = int(re.search(rf"(\w+) t {symbol}$", table, re.M)[1], 16)
        recording = Recording((CYCLES,))
        recording.mmap(1, 7, BASE, 0x10000, bytes(program))
        for number in range(1, 11):
            recording.sample(number * gap_ns, 7, BASE + address, period=2000000)
        (self.dir / name).write_bytes(recording.file_form())

    def test_cycles_become_time_at_each_recordings_own_rate(self):
        program = self.build()
        self.write_cycles("perf.data", program, "nest", 1000000)
        self.write_cycles("perf.data.old", program, "nest", 500000)
        self.assertEqual(self.json()["functions"][0]["estimated_ns"], 10000000)
        self.assertIn("~10.0 ms", self.text("--show-total-period"))
        self.assertRegex(self.takt("diff").stdout, r"(?s)Before.*~5.00 ms.*After.*~10.0 ms")
        (row,) = json.loads(self.takt("diff", "--format", "json").stdout)["rows"]
        self.assertEqual((row["after"], row["delta"]), (20000000, 0))

    def test_only_true_cycles_are_loops(self):
        program = self.compile("annotate_flow.c", "-O0", "-fPIE", "-pie")
        for symbol, loops in ("two_switches", 0), ("two_entries", 1):
            self.write_cycles("perf.data", program, symbol, 1000000)
            self.assertEqual(len(self.json()["functions"][0]["loops"]), loops, symbol)

    def test_each_measure(self):
        self.place()
        for flags, first, hot in [
            ("--stdio", "50.00%", "50.00%"),
            ("--percent-type local-hits", "25.00%", "75.00%"),
            ("--percent-type global-period", "25.00%", "25.00%"),
            ("--percent-type global-hits", "20.00%", "60.00%"),
            ("-n", "1", "3"),
            ("--show-total-period", "3.00 ms", "3.00 ms"),
        ]:
            with self.subTest(flags):
                self.assertEqual(
                    listed(self.text("nest", *flags.split())),
                    {self.first: first.split(), self.hot: hot.split()},
                )

    def test_source_loops_and_folds(self):
        self.place()
        text = self.text("nest")
        self.assertRegex(text, r"sink \+= value \* value; +\[mix, inlined at annotate_shape.c:\d+")
        self.assertRegex(text, r"50.00% +3.00 ms  loop 1 .*\n +50.00% +3.00 ms    loop 2 ")
        self.assertNotIn("value * value", self.text("nest", "--no-source"))
        unfolded = self.text("nest", "--unfold")
        self.assertRegex(unfolded, r"[,+]-*> .*<- loop 2")
        count = collections.Counter()
        for name, shown in ("folded", text), ("unfolded", unfolded):
            count[name] += len(re.findall(r"^.{10}[0-9a-f]{4}  ", shown, re.M))
            count[name] += sum(map(int, re.findall(r"(\d+) instructions without", shown)))
        total = len(self.json("nest")["functions"][0]["instructions"])
        self.assertEqual(count, {"folded": total, "unfolded": total})
        self.assertLess(len(text), len(unfolded) / 2)

    def test_missing_code_does_not_stop_the_rest(self):
        self.place()
        result = self.json()
        self.assertEqual([function["symbol"] for function in result["functions"]], ["nest"])
        self.assertEqual([gap["dso"] for gap in result["unavailable"]], ["libgone.so"])
        self.assertIn("not shown: /gone/libgone.so", self.text())
        self.assertEqual(len(self.json("--percent-limit", "50")["functions"]), 1)
        self.assertEqual(self.json("--percent-limit", "51")["functions"], [])

    def test_each_event_has_a_column_and_only_hardware_skids(self):
        self.place()
        self.assertNotIn("skid", self.takt("annotate", "nest").stderr)
        self.place(CPU_CLOCK, CYCLES)
        result = self.takt("annotate", "nest", "-n")
        self.assertEqual(listed(result.stdout), {self.first: ["1"], self.hot: ["3", "3"]})
        self.assertRegex(result.stderr, "cycles.* skid")
        self.assertEqual([function["samples"] for function in self.json()["functions"]], [4, 3])
