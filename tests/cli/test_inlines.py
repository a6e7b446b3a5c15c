"""Inlined frames and truncated stacks in report and script, on programs of known shape."""

import csv
import os
import re

from support import PROGRAMS, Case, needs

FRAME = re.compile(r"\t *[0-9a-f]+ (.+?)(?:\+0x[0-9a-f]+)? \((\S+)\)")
THROUGH_FIRST = ["leaf*", "middle*", "first", "both*", "main"]


def line_of(function):
    lines = (PROGRAMS / "inline_shape.c").read_text().splitlines()
    number = next(i for i, line in enumerate(lines, 1) if f"line: {function} " in line)
    return f"inline_shape.c:{number}"


@needs("perf")
class Recorded(Case):
    def record(self, *flags, source="inline_shape.c", compiler="cc", graph="dwarf,4096"):
        program = self.compile(source, "-g", *(flags or ["-O2"]), compiler=compiler)
        self.perf("record", "-N", "-e", "cpu-clock:u", "-F", "2000", "-o", "perf.data",
                  *(["--call-graph", graph] if graph else []), program)

    def stacks(self, *flags):
        """The names in each of script's samples, with a star after inlined ones."""
        samples = self.takt("script", *flags).stdout.strip("\n").split("\n\n")
        return [[name + "*" * (place == "inlined")
                 for name, place in (FRAME.fullmatch(line).groups()
                                     for line in sample.splitlines()[1:])]
                for sample in samples]

    def rows(self, *flags):
        rows = self.report("--sort", "symbol", *flags)["events"][0]["rows"]
        named = [(row["symbol"] + "*" * row.get("inlined", False), row)
                 for row in rows if row["symbol"]]
        self.assertEqual([name for name, _ in named].count("leaf*"), "leaf*" in dict(named))
        return dict(named)


class Inlines(Recorded):
    def check_chains(self):
        stacks = self.stacks()
        self.assertIn(THROUGH_FIRST, [stack[:5] for stack in stacks])
        self.assertIn(["leaf*", "second", "both*", "main"], [stack[:4] for stack in stacks])
        real = [[name for name in stack if not name.endswith("*")] for stack in stacks]
        self.assertEqual(self.stacks("--no-inline"), real)
        self.assertEqual(self.stacks("--no-inline", "--inline"), stacks)

    def test_gcc(self):
        self.record()
        self.check_chains()

    @needs("clang")
    def test_clang(self):
        self.record(compiler="clang")
        self.check_chains()

    @needs("rustc")
    def test_rustc(self):
        self.env["HOME"] = os.environ.get("HOME", "")  # where rustup has its compilers
        self.record("-O", source="inline_shape.rs", compiler="rustc")
        wanted = "inline_shape::leaf* inline_shape::middle* inline_shape::first"
        self.assertTrue(any(wanted in " ".join(stack) for stack in self.stacks()))

    def test_totals_count_each_sample_once_and_self_stays_with_the_real_function(self):
        self.record()
        rows, stacks = self.rows(), self.stacks()
        period = rows["first"]["period"] // rows["first"]["samples"]
        for name in THROUGH_FIRST:
            self.assertEqual(rows[name]["children_period"],
                             period * sum(name in stack for stack in stacks), name)
        self.assertEqual(rows["leaf*"]["samples"], 0)
        self.assertEqual({name: row for name, row in rows.items() if not name.endswith("*")},
                         self.rows("--no-inline"))

    def test_every_format_marks_them(self):
        self.record()
        self.assertRegex(self.takt("report", "-g", "none").stdout, r"(?m) leaf \(inlined\)$")
        rows = csv.DictReader(self.takt("report", "--format", "csv").stdout.splitlines())
        marks = {row["symbol"]: row["inlined"] for row in rows}
        self.assertEqual((marks["leaf"], marks["first"]), ("1", "0"))
        tree = self.rows("--no-children", "-g", "callee")["first"]["call_graph"]
        self.assertEqual([node["symbol"] + "*" * node.get("inlined", False) for node in tree[:5]],
                         THROUGH_FIRST)
        folded = self.takt("report", "-S", "first", "-g", "folded,caller").stdout
        self.assertIn(";main;both (inlined);first;middle (inlined);leaf (inlined)\n", folded)

    def test_each_frame_has_its_own_line(self):
        self.record()
        text = self.takt("script", "-F", "ip,sym,srcline").stdout
        self.assertRegex(text, "".join(
            rf"\s+\w+ {name.strip('*')}\n  {line_of(name.strip('*'))}"
            + r" \(inlined\)" * name.endswith("*") + r"\n" for name in THROUGH_FIRST))
        with_inlines, without = (
            {row["srcline"].split("/")[-1]: row["samples"] for row in
             self.report("--sort", "srcline", flag)["events"][0]["rows"] if row["srcline"]}
            for flag in ("--inline", "--no-inline"))
        self.assertEqual(with_inlines[line_of("middle")], 0)
        self.assertNotIn(line_of("middle"), without)
        self.assertEqual(with_inlines[line_of("leaf")], without[line_of("leaf")])

    def test_max_stack_counts_real_functions(self):
        self.record()
        self.assertIn(THROUGH_FIRST[:3], self.stacks("--max-stack", "1"))
        self.assertEqual(set(self.rows("--max-stack", "1", "-S", "first")), set(THROUGH_FIRST[:3]))

    def test_a_recording_without_call_chains_has_none(self):
        self.record(graph=None)
        self.assertNotIn("inlined", self.takt("report").stdout + self.takt("script").stdout)


class Truncation(Recorded):
    def test_a_stack_that_stops_short_is_marked(self):
        self.record(graph="dwarf,8")
        marked = [stack for stack in self.stacks() if stack[-1] == "[truncated]"]
        self.assertTrue(any("first" in stack for stack in marked))
        self.assertEqual(len(marked), self.report()["quality"]["truncated_stacks"])
        self.assertIn("% [truncated];", self.takt("report", "-g", "folded,caller").stdout)
        self.assertNotIn("[truncated]", self.takt("report", "-g", "none").stdout)
        self.assertTrue(self.rows("-g", "caller")["first"]["call_graph"][0]["truncated"])

    def test_a_whole_stack_is_not(self):
        self.record()
        self.assertEqual({stack[-1] for stack in self.stacks() if "first" in stack}, {"_start"})
