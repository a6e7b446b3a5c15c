"""takt regions, on programs of known shape."""

import csv
import json
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from guest import GuestCase
from support import NOBODY, PROGRAMS, ROOT, Case, needs, needs_recording, needs_root
from test_clock import CC, FLAGS, LIB, SANITIZER, needs_counter, plain_only

SANITIZE = {"address": ["-fsanitize=address,undefined"], "thread": ["-fsanitize=thread"]}
BUILD = [*FLAGS, *SANITIZE.get(SANITIZER, []), "-D_GNU_SOURCE"]
OPEN_MEMORY = """
import mmap, os, random, subprocess, sys
memory = mmap.mmap(int(os.environ["TAKT_REGIONS"].split(":")[1]), 0)
"""
THROWS = """
#include <takt.h>
static void fail() { TAKT_REGION("throws"); TAKT_REGION("too"); throw 1; }
static struct Early { Early() { TAKT_REGION("early"); } } early;
int main() { for (int i = 0; i < 3; i++) try { fail(); } catch (int) {} }
"""


class RegionsCase(Case):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.mkdtemp(prefix="takt-test-")
        cls.addClassCleanup(shutil.rmtree, folder)
        os.chmod(folder, 0o755)
        cls.cases = Path(folder, "cases")
        subprocess.run([*CC, *BUILD, PROGRAMS / "region_cases.c", LIB / "libtakt.a", "-o",
                        cls.cases], check=True)

    def measure(self, case, *flags, takt=None, **options):
        command = [self.cases, case] if isinstance(case, str) else case
        self.result = (takt or self.takt)("regions", "--format", "json", "-o", "out.json", *flags,
                                          "--", *command, **options)
        self.json = json.loads((self.dir / "out.json").read_text())
        return {row["name"]: row for row in self.json["regions"]}

    def calls(self, *arguments, **options):
        return {name: row["calls"] for name, row in self.measure(*arguments, **options).items()}


class Regions(RegionsCase):
    def slices(self):
        events = json.loads((self.dir / "trace.json").read_text())["traceEvents"]
        return [event for event in events if event["ph"] == "X"]

    def test_times_agree_with_the_kernel(self):
        rows = self.measure("shape")
        wall, cpu = map(int, self.result.stdout.split())
        self.assertLessEqual(rows["outer"]["wall_ns"], wall * 1.001)
        self.assertGreater(rows["outer"]["wall_ns"], 44e6)
        self.assertAlmostEqual(rows["outer"]["cpu_ns"], cpu, delta=cpu / 20)
        self.assertGreater(rows["sleep"]["wall_ns"], 19.9e6)
        self.assertLess(rows["sleep"]["cpu_ns"], 5e6)
        self.assertEqual(rows["recursive"]["calls"], 1000)
        self.assertEqual(rows["recursive"]["wall_ns"], rows["recursive"]["max_ns"])
        self.assertEqual(sum(row["self_ns"] for row in rows.values()), rows["outer"]["wall_ns"])

    def test_percentiles_agree_with_the_trace(self):
        rows = self.measure("shape", "--trace", "trace.json")
        for name, row in rows.items():
            times = sorted(each["dur"] * 1000 for each in self.slices() if each["name"] == name)
            self.assertEqual(len(times), row["calls"])
            self.assertEqual(sum(each["calls"] for each in row["histogram"]), row["calls"])
            for percent in 50, 99:
                exact = times[math.ceil(len(times) * percent / 100) - 1]
                self.assertAlmostEqual(row[f"p{percent}_ns"], exact, delta=exact / 100)

    def test_names(self):
        calls = self.calls("names")
        self.assertEqual(len(calls), 2001)
        self.assertEqual((calls["name 7"], calls["name 1999"]), (4, 3))
        self.assertNotIn("\033", self.takt("regions", self.cases, "names").stderr)

    def test_full_memory_is_reported(self):
        counted = sum(self.calls("names", "--memory", "1").values())
        self.assertEqual(counted + self.json["uncounted"], 6002)
        self.assertFalse(self.json["complete"])
        self.assertIn("--memory", self.result.stderr)

    def test_short_threads(self):
        rows = self.measure("threads", "--per-thread", "--trace", "trace.json")
        self.assertEqual((rows["work"]["calls"], len(self.slices())), (30000, 30000))
        self.assertEqual(sum(row["calls"] for row in rows["work"]["threads"]), 30000)
        self.assertGreater(len(rows["work"]["threads"]), 1000)

    @plain_only
    def test_memory_is_used_again(self):
        calls = self.calls("threads", "--memory", "4")["work"]
        self.assertEqual(calls + self.json["uncounted"], 30000)
        self.assertGreater(calls, 10 * 512)  # what 4 MB can hold at once

    def test_kill(self):
        rows = self.measure("killed", "--trace", "trace.json", status=137)
        self.assertEqual((rows["done"]["calls"], len(self.slices())), (1000, 1000))
        self.assertEqual([rows["open"][key] for key in ("calls", "unfinished", "wall_ns")],
                         [0, 1, None])
        self.assertIn("never ended", self.result.stderr)

    def test_unbalanced(self):
        rows = self.measure("unbalanced")
        self.assertEqual({name: (row["calls"], row["unfinished"]) for name, row in rows.items()},
                         {"outer": (1, 0), "jumped": (0, 1), "forgotten": (0, 1)})
        self.assertEqual(self.json["stray_ends"], 1)

    def test_fork_and_exec_without_descriptors(self):
        self.assertEqual(self.calls("family"), {"parent": 1, "work": 111})
        self.assertEqual(self.result.stderr, "")

    def test_drops_are_counted(self):
        self.assertEqual(self.calls("flood", "--no-cpu-time", "--trace", "trace.json"),
                         {"flood": 1500000})
        with open(self.dir / "trace.json") as trace:
            kept = sum('"ph":"X"' in line for line in trace)
        self.assertGreater(self.json["dropped"], 0)
        self.assertEqual(kept + self.json["dropped"], 1500000)

    @plain_only
    def test_signal_handlers(self):
        calls = self.calls("signals")
        self.assertEqual(calls["work"], 500000)
        self.assertEqual(calls.get("handler", 0) + self.json["uncounted"], len(self.result.stdout))

    @plain_only
    @needs_recording
    def test_counters(self):
        for takt in self.takt, self.takt_as_user:
            row = self.measure("faults", "-e", "page-faults", "--no-cpu-time", takt=takt)["touch"]
            self.assertAlmostEqual(row["counters"]["page-faults"], 101, delta=1)
            self.assertIn("system call", self.result.stderr)

    @needs_recording
    def test_scale_and_unit(self):
        folder = self.dir / "sys/bus/event_source/devices/model"
        (folder / "events").mkdir(parents=True)
        for name, text in {"type": "1", "events/touch": "config=2", "events/touch.scale": "0.125",
                           "events/touch.unit": "MiB"}.items():
            (folder / name).write_text(text + "\n")
        self.env["SYSFS_PATH"] = str(self.dir / "sys")
        flags = "-e", "model/touch/,page-faults", "--no-cpu-time"
        counters = self.measure("faults", *flags)["touch"]["counters"]
        self.assertEqual(counters["model/touch/"], counters["page-faults"] / 8)
        self.assertEqual(self.json["units"], {"model/touch/": "MiB"})
        for form in "text", "csv":
            text = self.takt("regions", *flags, "--format", form, self.cases, "faults").stderr
            found = re.search(r"touch/ \(MiB\).*\n.*[ ,]([\d.]+)[ ,]+(\d+)( +touch)?\n", text)
            self.assertAlmostEqual(float(found[1]), int(found[2]) / 8, delta=0.01)

    @needs_recording
    def test_lost_counters_are_null(self):
        rows = self.measure("lost_counters", "-e", "page-faults")
        self.assertIsNotNone(rows["before"]["counters"]["page-faults"])
        self.assertIsNone(rows["after"]["counters"]["page-faults"])
        self.assertIn("no counts", self.result.stderr)

    @plain_only
    @needs_counter
    def test_no_system_call_or_page_fault(self):
        row = self.measure("silent", "--no-cpu-time", "--trace", "trace.json")["z"]
        self.assertEqual((row["calls"], row["cpu_ns"]), (1000, None))
        self.measure("silent", status=128 + 31)  # the filter works

    @plain_only
    @needs("c++")
    def test_cpp_and_c99_with_the_shared_library(self):
        flags = ["-Wall", "-Wextra", "-Wshadow", "-pedantic", "-Werror", f"-I{ROOT}/include",
                 f"-L{LIB}", f"-Wl,-rpath,{LIB}", "-ltakt"]
        self.run_program("c++", "-xc++", "-", "-o", "throws", *flags, input=THROWS)
        self.assertEqual(self.calls(["./throws"]), {"throws": 3, "too": 3, "early": 1})
        self.run_program(*CC, "-std=c99", "-D_DEFAULT_SOURCE", "-c", ROOT / "examples/regions.c",
                         *flags[:6])

    def test_off(self):
        for value in "", "x", f"{os.getpid()}:0:0":
            result = self.run_program(self.cases, "family", env=dict(self.env, TAKT_REGIONS=value))
            self.assertEqual(result.stdout + result.stderr, "")

    @plain_only
    @needs_root
    def test_setuid_is_not_measured(self):
        copy = shutil.copy(self.cases, self.dir)
        os.chown(copy, NOBODY, NOBODY)
        os.chmod(copy, 0o4755)
        if os.statvfs(copy).f_flag & os.ST_NOSUID:
            self.skipTest("mounted nosuid")
        self.assertEqual(self.calls([copy, "child"]), {})

    def test_another_version(self):
        script = OPEN_MEMORY + "memory[8] += 1; subprocess.run(sys.argv[1:])"
        self.assertEqual(self.calls([sys.executable, "-c", script, self.cases, "child"]), {})
        self.assertIn("another version", self.result.stderr)

    def test_overwritten_memory(self):
        script = OPEN_MEMORY + "memory[:] = random.Random(1).randbytes(len(memory))"
        self.measure([sys.executable, "-c", script], "--memory", "1", "--trace", "trace.json")
        self.assertFalse(self.json["complete"])
        self.assertIn("overwrote", self.result.stderr)

    def test_output(self):
        result = self.takt("regions", "--", "sh", "-c", "echo own; exit 7", status=7)
        self.assertEqual(result.stdout, "own\n")
        self.assertIn("TAKT_REGION(", result.stderr)
        self.assertRegex(self.takt("regions", self.cases, "child").stderr, r"100 .* work\n")
        text = self.takt("regions", "--format", "csv", "-o", "-", self.cases, "child").stdout
        self.assertEqual([row["calls"] for row in csv.DictReader(text.splitlines())], ["100"])
        self.takt("regions", status=2)

    def test_one_file_under_two_names(self):
        for _ in "absent", "present":
            self.takt("regions", "-o", "out", "--trace", "./out", "true", status=2)
            (self.dir / "out").write_text("earlier")

    @needs_recording
    def test_json_on_standard_error_stays_json(self):
        result = self.takt("regions", "--format", "json", "--no-cpu-time", "-e", "page-faults",
                           self.cases, "child")
        self.assertTrue(json.loads(result.stderr)["system_calls"])
        self.takt("regions", "-e", "faults,faults", "true", status=2)

    def test_failed_run_keeps_earlier_files(self):
        for name in "table", "trace":
            (self.dir / name).write_text("earlier")
        self.takt("regions", "-o", "table", "--trace", "trace", "./missing", status=1)
        self.assertEqual({path.name: path.read_text() for path in self.dir.iterdir()},
                         {"table": "earlier", "trace": "earlier"})


class Arm64(GuestCase):
    def test_instructions_from_registers(self):
        sources = [ROOT / f"src/{name}.c" for name in (
            "base/buffer", "base/error", "base/file", "base/memory", "base/parse", "base/text",
            "capture/launch", "capture/region_reader", "capture/region_run")]
        text = self.run_in_guest(
            "region_counts.c", flags=["-D_GNU_SOURCE", f"-I{ROOT}", f"-I{ROOT}/src", *sources])
        rows = {name: (int(calls), int(count))
                for name, calls, count in map(str.split, text.splitlines())}
        self.assertEqual({name: row[0] for name, row in rows.items()},
                         {"empty": 10, "loop": 10, "outer": 1, "child": 10})
        self.assertLess(rows["empty"][1], 10 * 200)
        # A call that was switched out counts a few hundred more.
        for name in "loop", "child":
            self.assertAlmostEqual(rows[name][1] - rows["empty"][1], 10 * 2000000, delta=5000)
        self.assertAlmostEqual(rows["outer"][1], 10 * 2000000, delta=50000)
