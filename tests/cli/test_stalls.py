"""takt stalls, on counts whose shares are known."""

import json
import re

from guest import GuestCase
from support import PERF, ROOT, Case, needs, needs_recording

SPR = {
    "TOPDOWN.SLOTS": 1000, "PERF_METRICS.FRONTEND_BOUND": 100, "PERF_METRICS.BACKEND_BOUND": 550,
    "PERF_METRICS.BAD_SPECULATION": 50, "PERF_METRICS.RETIRING": 300, "INT_MISC.UOP_DROPPING": 0,
    "PERF_METRICS.FETCH_LATENCY": 60, "PERF_METRICS.MEMORY_BOUND": 450,
    "PERF_METRICS.BRANCH_MISPREDICTS": 40, "PERF_METRICS.HEAVY_OPERATIONS": 20,
}


def lines(counts, running="100.00"):
    return "".join(f"{value},,{name},1000,{running},,\n" for name, value in counts.items())


def shares(result):
    return {row["name"]: row["share"] for row in result["categories"]}


class StallsCase(Case):
    def analyse(self, text, *flags):
        return json.loads(
            self.takt("stalls", "-i", "-", "--format", "json", *flags, input=text).stdout)

    def models(self):
        refusal = self.takt("stalls", "--cpu=x", status=2).stderr
        return re.search("It knows: (.*)", refusal)[1].split()

    def events(self, model, *flags):
        return self.takt("stalls", "--cpu", model, "--print-events", *flags).stdout.strip()


class FromFile(StallsCase):
    def test_marks_and_explains_the_largest_cause(self):
        text = self.takt("stalls", "--cpu", "sapphirerapids", "-i", "-", input=lines(SPR)).stdout
        self.assertRegex(text, r"Back end +55.0%\n +Memory +45.0%  <- largest cause\n")
        self.assertIn("In 45.0% of slots, instructions wait for loads", text)
        self.assertNotIn("multiplexed", text)

    def test_multiplexing_shows_where_a_spreadsheet_rounded_the_times(self):
        text = lines(SPR, "3.33E+01").replace(",1000,3", ",1.23E+11,3")
        self.assertTrue(self.analyse(text, "--cpu", "sapphirerapids")["multiplexed"])

    def test_incomplete_counts_are_noted(self):
        text = lines(SPR).replace("\n", "incomplete\n")
        self.assertIn("incomplete", self.analyse(text, "--cpu", "sapphirerapids")["notes"][-1])

    def test_a_missing_event_blanks_only_its_rows(self):
        counts = {**SPR, "PERF_METRICS.MEMORY_BOUND": "<not counted>"}
        result = self.analyse(lines(counts), "--cpu", "sapphirerapids")
        blank = {row["name"]: row["missing"] for row in result["categories"]
                 if row["share"] is None}
        self.assertEqual(blank, dict.fromkeys(("memory_bound", "core_bound"),
                                              ["PERF_METRICS.MEMORY_BOUND"]))
        self.assertEqual(result["largest"], "backend_bound")

    def test_names_no_cause_when_a_blank_row_may_be_larger(self):
        result = self.analyse(lines({"cycles": 100, "stalled-cycles-frontend": 10,
                                     "stalled-cycles-backend": 70}))
        self.assertEqual((result["cpu"], result["largest"]), ("generic", "backend_bound"))
        result = self.analyse(lines({"CPU_CYCLES": 100, "STALL_FRONTEND": 10}),
                              "--cpu", "neoverse-n1")
        self.assertEqual(shares(result)["frontend_bound"], 0.1)
        self.assertIsNone(result["largest"])

    def test_a_small_front_end_is_no_cause_where_the_back_end_is_unknown(self):
        for empty, largest in ((5, None), (60, "frontend_bound")):
            result = self.analyse(lines({"cycles": 100, "de_dis_uop_queue_empty_di0": empty}),
                                  "--cpu", "zen3")
            self.assertEqual(shares(result), {"frontend_bound": empty / 100})
            self.assertEqual(result["largest"], largest)
            self.assertIn("back end", result["notes"][0])

    def test_reads_thresholds_as_perf_writes_them(self):
        event = "cpu/de_no_dispatch_per_slot.no_ops_from_frontend,cmask="
        for model, term, share in (("zen4", "0x6/", 0.2), ("zen4", "6/", 0.2),
                                   ("zen5", "0x8/", 0.2), ("zen5", "0x6/", None),
                                   ("zen4", "6,inv=1/", None)):
            result = self.analyse(lines({"cpu-cycles": 100, event + term: 20}), "--cpu", model)
            self.assertEqual(shares(result)["fetch_latency"], share, term)

    def test_generic_events_serve_where_the_model_has_none(self):
        text = lines({"cpu-cycles": 100, "stalled-cycles-frontend": 10,
                      "stalled-cycles-backend": 50})
        for flags in ((), ("--cpu", "neoverse-n1")):
            result = self.analyse(text, *flags)
            self.assertEqual(shares(result), {"frontend_bound": 0.1, "backend_bound": 0.5})
            self.assertIn("generic events", result["notes"][0])

    def test_takes_each_ratio_within_one_group(self):
        text = (lines({"CPU_CYCLES": 100, "STALL_FRONTEND": 10}, "50.00")
                + lines({"CPU_CYCLES": 200, "STALL_BACKEND": 80}, "50.00"))
        result = self.analyse(text, "--cpu", "neoverse-n1")
        self.assertTrue(result["multiplexed"])
        self.assertEqual(shares(result)["frontend_bound"], 0.1)
        self.assertEqual(shares(result)["backend_bound"], 0.4)

    def test_smt_comes_from_the_events_or_the_flag(self):
        stalled = {"IDQ_UOPS_NOT_DELIVERED.CORE": 100}
        alone, shared = {"CPU_CLK_UNHALTED.THREAD": 100}, {"CPU_CLK_UNHALTED.THREAD_ANY": 100}
        for counts, flags, share in ((alone, (), 0.25), (shared, (), 0.5),
                                     ({**alone, **shared}, ("--smt", "off"), 0.25)):
            result = self.analyse(lines({**stalled, **counts}), "--cpu", "skylake", *flags)
            self.assertEqual(shares(result)["frontend_bound"], share)

    def test_a_hybrid_cpu_has_a_tree_for_each_kind_of_core(self):
        text = lines({f"cpu_core/{name}/": value for name, value in SPR.items()}) + lines(
            {"cpu_atom/CPU_CLK_UNHALTED.CORE/": 100, "cpu_atom/TOPDOWN_FE_BOUND.ALL/": 250})
        result = self.analyse(text, "--cpu", "alderlake")
        self.assertEqual(shares(result)["frontend_bound"], 0.1)
        self.assertEqual(shares(result["other_cores"][0])["frontend_bound"], 0.5)

    def test_refuses_what_is_ambiguous(self):
        mixed = lines({"CPU_CYCLES": 100, "STALL_FRONTEND:u": 10})
        for text, flags, status, words in (
                (lines(SPR), (), 2, "several CPUs"),
                (lines(SPR), ("--cpu", "zen4"), 1, "none of the stall events"),
                (mixed, ("--cpu", "neoverse-n1"), 1, "different modifiers")):
            result = self.takt("stalls", "-i", "-", *flags, input=text, status=status)
            self.assertIn(words, result.stderr)


class PrintedEvents(StallsCase):
    def test_fill_every_row_of_every_model(self):
        for model in self.models():
            for smt in ("on", "off"):
                names = re.findall(r"name=([^/]+)/", self.events(model, "--smt", smt))
                text = "".join(lines({name: 1000}) for name in names)
                rows = self.analyse(text, "--cpu", model)["categories"]
                self.assertEqual([row for row in rows if row["missing"]], [], model)

    def test_slots_lead_their_group(self):
        for model in ("icelake", "sapphirerapids"):
            for group in re.findall("{(.*?)}", self.events(model)):
                if "PERF_METRICS" in group:
                    self.assertTrue(group.startswith("r0400/"), group)

    def test_no_two_power_events_of_a_group_need_one_counter(self):
        for model in ("power7", "power8", "power9", "power10"):
            for group in re.findall("{(.*?)}", self.events(model)):
                counters = [int(code, 16) >> 16 & 15 for code in re.findall(r"r(\w+)/n", group)]
                pinned = [counter for counter in counters if counter]
                self.assertEqual(len(pinned), len(set(pinned)), group)
                self.assertLessEqual(sum(counter < 5 for counter in counters), 4, group)

    @needs("perf")
    @needs_recording
    def test_perf_parses_them(self):
        for model in ("skylake", "sapphirerapids", "zen4", "neoverse-v2", "power7"):
            result = self.run_program(PERF, "stat", "-vv", "-e", self.events(model), "true",
                                      status=None)
            self.assertIn("perf_event_attr:", result.stderr)
            self.assertNotIn("syntax error", result.stderr)


@needs_recording
class Live(StallsCase):
    def test_without_a_pmu_it_says_so_and_runs_the_program(self):
        (self.dir / "sys/bus/event_source/devices").mkdir(parents=True)
        self.env["SYSFS_PATH"] = str(self.dir / "sys")
        result = self.takt("stalls", "--format", "json", "--", "sh", "-c", "echo ran; exit 7",
                           status=7)
        self.assertEqual(result.stdout, "ran\n")
        shown = json.loads(result.stderr)
        self.assertEqual((shown["cpu"], shown["categories"]), (None, []))
        self.assertIn("no PMU", shown["notes"][0])
        self.assertGreater(shown["software"]["page-faults"], 0)

    def test_an_unknown_cpu_gets_what_sysfs_publishes(self):
        """The PMU is the kernel's software one in disguise: every share counts page faults."""
        pmu = self.dir / "sys/bus/event_source/devices/cpu"
        (pmu / "events").mkdir(parents=True)
        (pmu / "format").mkdir()
        (pmu / "type").write_text("1\n")
        (pmu / "format/event").write_text("config:0-63\n")
        self.env.update(SYSFS_PATH=str(self.dir / "sys"), TAKT_CPU_ID="intel-6-0x1-0")
        for code, share in ((2, 0.25), (0xfff, None)):
            for name in ("fe-bound", "be-bound", "bad-spec", "retiring"):
                (pmu / f"events/topdown-{name}").write_text(f"event={code:#x}\n")
            text = self.takt("stalls", "--format", "json", "true").stderr
            result = json.loads(text)
            self.assertEqual(list(shares(result).values()), [share] * 4)
            self.assertIn("no model of this CPU", text)
            self.assertEqual("refused 4 of the 4 events" in text, share is None)
            self.assertNotIn("cpu-clock", text)


class InGuest(GuestCase):
    def test_the_kernel_accepts_and_runs_every_group(self):
        models = [f"neoverse-{core}" for core in ("n1", "n2", "n3", "v1", "v2", "v3")]
        sources = [ROOT / f"src/{name}.c" for name in (
            "analysis/stalls", "events/packing", "events/formula", "base/memory", "base/buffer",
            "base/error")]
        output = self.run_in_guest(
            "stall_groups.c", *models,
            flags=("-D_GNU_SOURCE", f"-I{ROOT}", f"-I{ROOT}/src", *sources, "-lm"))
        for model in models:
            self.assertRegex(output, rf"{model} events=[1-9]\d* refused=0 idle=0")
        self.assertRegex(output, "too-large events=8 refused=[1-9]")
