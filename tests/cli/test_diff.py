"""takt diff, on real runs and on recordings of known shape."""

import csv
import itertools
import json
import struct

import synthetic
from support import Case, needs_recording

BASE, SPAN = 0x10000000, 0x1000000
PID = 5000000  # no process has it, so it is in no container
ONE_ID, OTHER_ID = b"1" * 20, b"2" * 20


class DiffCase(Case):
    def diff(self, *arguments):
        return json.loads(self.takt("diff", "--format", "json", *arguments).stdout)


class KnownShapes(DiffCase):
    def write(self, name, files, binary="app", period=1000, lost=0, flags=(), build_id=None,
              **options):
        """`files` gives each source file's functions, with the samples that each gets."""
        folder = self.dir / ("build" if build_id else f"{name}-build")
        flags = [*flags, f"-Wl,--build-id=0x{build_id.hex()}"] if build_id else flags
        folder.mkdir(exist_ok=True)
        functions = [item for content in files.values() for item in content.items()]
        number = 0
        for file, content in files.items():
            lines = []
            for symbol in content:
                number += 1
                lines += [f'static int f{number}(void) __asm__("{symbol}");',
                          f"__attribute__((used)) static int f{number}(void) {{ return 1; }}",
                          f'extern int at{number}(void) __attribute__((alias("{symbol}"), weak));']
            (folder / file).write_text("\n".join(lines) + "\n")
        path = folder / binary
        self.run_program("cc", "-shared", "-nostdlib", *flags, *files, "-o", path, cwd=folder)
        table = [line.split() for line in self.run_program("nm", path).stdout.splitlines()]
        places = {words[-1]: int(words[0], 16) for words in table if len(words) == 3}
        recording = synthetic.Recording(**options)
        if build_id:
            recording.mmap_build(1, PID, BASE, SPAN, str(path), build_id)
        else:
            recording.mmap(1, PID, BASE, SPAN, str(path))
        for number, (_, samples) in enumerate(functions, 1):
            for time in range(samples):
                for event in range(len(recording.attrs)):
                    recording.sample(2 + time, PID, BASE + places[f"at{number}"], period,
                                     event=event)
        if lost:
            recording.add(2, synthetic.words(1, lost), 9)
        (self.dir / name).write_bytes(recording.file_form())

    def rows(self, *arguments):
        rows = self.diff("a", "b", *arguments)["rows"]
        return sorted((row["symbol"], row["before"] // 1000, row["after"] // 1000) for row in rows)

    def test_rates_do_not_matter(self):
        self.write("a", {"x.c": {"same": 400, "grows": 400}})
        self.write("b", {"x.c": {"same": 100, "grows": 200}}, period=4000)
        grows, same = self.diff("a", "b")["rows"]
        self.assertEqual((grows["delta"], grows["significant"]), (400000, True))
        self.assertEqual((same["delta"], same["significant"]), (0, False))
        self.assertRegex(self.takt("diff", "a", "b").stdout, r"2\.00x +significant +app +grows")
        self.assertIn("+16.67%", self.takt("diff", "a", "b", "--shares").stdout)
        lines = self.takt("diff", "a", "b", "--format", "csv").stdout.splitlines()
        self.assertEqual(next(csv.DictReader(lines))["delta"], "400000")
        self.takt("diff", "a", "b", "--fail-above", "40", status=3)
        self.takt("diff", "a", "b", "--fail-above", "150")
        self.takt("diff", "b", "a", "--fail-above", "0")

    def test_clones_in_a_renamed_binary(self):
        self.write("a", {"x.c": {"f": 10, "f.cold": 2, "old": 3, "_ZN1n1gEi.isra.0": 5,
                                 "_ZN1r1h17h0123456789abcdefE.llvm.12": 6}}, "app-gcc")
        self.write("b", {"x.c": {"f.constprop.0": 7, "fresh": 4, "_ZN1n1gEi": 8,
                                 "_ZN1r1h17hfedcba9876543210E": 9}}, "other")
        self.assertEqual(self.rows(), [("f", 12, 7), ("fresh", 0, 4), ("n::g", 5, 8),
                                       ("old", 3, 0), ("r::h", 6, 9)])

    def test_overloads_stay_apart(self):
        self.write("a", {"x.c": {"_Z1fi": 1, "_Z1fd": 2, "_Z1gi": 5, "_Z1gd": 0}})
        self.write("b", {"x.c": {"pad": 0, "_Z1fd": 3, "_Z1fi": 4, "_Z1gi": 0, "_Z1gd": 6}})
        self.assertEqual(self.rows(), [("f", 1, 4), ("f", 2, 3), ("g", 0, 6), ("g", 5, 0)])

    def test_statics_by_order(self):
        self.write("a", {"x.c": {"f": 0}, "y.c": {"f": 2}})
        self.write("b", {"x.c": {"pad": 0, "f": 3}, "y.c": {"f": 4}})
        self.assertEqual(self.rows(), [("f", 0, 3), ("f", 2, 4)])

    def test_statics_by_file(self):
        self.write("a", {"x.c": {"f": 1}, "y.c": {"f": 2}}, flags=["-g"])
        self.write("b", {"y.c": {"f.isra.0": 3}, "x.c": {"f": 4}}, flags=["-g"])
        self.assertEqual(self.rows(), [("f", 1, 4), ("f", 2, 3)])

    def test_missing_samples_are_no_change(self):
        self.write("a", {"x.c": {"f": 500}}, lost=500)
        self.write("b", {"x.c": {"f": 1000}})
        self.assertEqual(self.diff("a", "b", "--fail-above", "5")["rows"][0]["verdict"], "unsure")
        (self.dir / "cut").write_bytes((self.dir / "b").read_bytes()[:20000])
        self.assertEqual(self.diff("cut", "b")["rows"][0]["verdict"], "unsure")
        self.takt("diff", "b", "cut", "--fail-above", "5", status=1)

    def test_missing_names_are_no_change(self):
        self.write("a", {"x.c": {"f": 500}})
        self.write("b", {"x.c": {"f": 500}})
        (self.dir / "a-build/app").unlink()
        self.assertEqual([row["verdict"] for row in self.diff("a", "b")["rows"]], ["unsure"] * 2)

    def test_one_build_on_both_sides(self):
        self.write("a", {"x.c": {"f": 1, "g": 5}, "y.c": {"f": 2}}, build_id=ONE_ID)
        self.write("b", {"x.c": {"f": 4, "g": 0}, "y.c": {"f": 3}}, build_id=ONE_ID)
        self.assertEqual(self.rows(), [("f", 1, 4), ("f", 2, 3), ("g", 5, 0)])

    def test_a_rebuilt_file_is_not_shared(self):
        self.write("a", {"x.c": {"f": 1}}, build_id=ONE_ID)
        self.write("b", {"x.c": {"f": 4}}, build_id=OTHER_ID)
        for files in "ab", "ba":
            names = {(row["symbol"], row["before"] + row["after"])
                     for row in self.diff(*files)["rows"]}
            self.assertEqual(names, {(None, 1000), ("f", 4000)})

    def test_a_mismatch_counts_only_where_it_was_sampled(self):
        self.write("sampled", {"x.c": {"f": 5}}, build_id=ONE_ID)
        self.write("mapped", {"x.c": {"f": 0}}, build_id=ONE_ID)
        self.write("rebuilt", {"x.c": {"f": 0}}, build_id=OTHER_ID)
        expected = {"sampled": [str(self.dir / "build/app")], "mapped": []}
        for threads, files in itertools.product("14", itertools.permutations(expected)):
            self.env["TAKT_THREADS"] = threads
            result = self.diff(*files)
            for side, name in zip(("before", "after"), files):
                self.assertEqual(result[side]["quality"]["mismatched_binaries"], expected[name])

    def test_events(self):
        both = (synthetic.CYCLES, synthetic.PAGE_FAULTS)
        self.write("a", {"x.c": {"f": 5}}, events=both)
        self.write("b", {"x.c": {"f": 5}}, events=both[::-1])
        self.write("c", {"x.c": {"f": 5}})
        result = self.diff("a", "b")
        self.assertEqual([other["event"] for other in result["other_events"]], ["page-faults"])
        self.assertEqual(self.diff("a", "b", "-e", "page-faults")["event"], "page-faults")
        self.assertIn("different events", self.takt("diff", "a", "c", status=1).stderr)
        plain = (self.dir / "c").read_bytes()
        for name, bit in ("user", 5), ("precise", 15):
            flags = (struct.pack("<QQ", 0, 1 << 18 | more) for more in (0, 1 << bit))
            (self.dir / name).write_bytes(plain.replace(*flags, 1))
        self.assertIn("leaves out the kernel", self.takt("diff", "c", "user", status=1).stderr)
        self.assertEqual(self.diff("c", "precise")["delta"], 0)


@needs_recording
class RealRuns(DiffCase):
    def test_record_edit_rebuild_record(self):
        part = self.compile("diff_work.c", "-c", "-DPART", output="part.o")
        for milliseconds, rate in (200, 4000), (400, 2500):
            app = self.compile("diff_work.c", f"-DMS={milliseconds}", part)
            self.takt("record", "-e", "cpu-clock:u", "-F", rate, app)
        grows, same = (row for row in self.diff()["rows"] if row["symbol"] == "twin")
        self.assertAlmostEqual(grows["after"] / grows["before"], 2, delta=0.2)
        self.assertEqual((grows["significant"], same["significant"]), (True, False))
