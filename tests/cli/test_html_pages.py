"""The pages of sched latency, stalls and regions in Chromium, against each command's JSON."""

import json
import os
import pty
import re
import tempfile

from chromium import Browser
from support import TAKT, Case, needs, needs_recording
from test_regions import RegionsCase
from test_sched_latency import ONE, TWO, small
from test_stalls import SPR, lines

HTML = ("--format", "html")
MARKUP = "</script><b>&lt"
UNITS = {"ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9}
DASH = "–"


def nanoseconds(text):
    number, unit = text.split()
    return float(number) * UNITS[unit]


@needs("chromium")
class PageCase(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        folder = tempfile.TemporaryDirectory(prefix="takt-test-", ignore_cleanup_errors=True)
        cls.addClassCleanup(folder.cleanup)
        cls.browser = Browser(folder.name)
        cls.addClassCleanup(cls.browser.close)

    def show(self, *command, words=(), **options):
        self.takt(*command, *HTML, "-o", "page.html", *words, **options)
        self.browser.open(self.dir / "page.html")

    def tearDown(self):
        self.browser.evaluate("0")
        self.assertEqual((self.browser.requests, self.browser.errors), ([], []))

    def table(self):
        titles, cells = self.browser.texts(".rows th"), self.browser.texts(".rows td")
        return [dict(zip(titles, cells[at:])) for at in range(0, len(cells), len(titles))]

    def column(self, title):
        return [row[title] for row in self.table()]

    def distribution(self):
        return self.browser.evaluate("document.querySelector('.chosen .histogram').ariaLabel")

    def assert_duration(self, text, ns):
        if ns is None:
            return self.assertEqual(text, DASH)
        self.assertAlmostEqual(nanoseconds(text), ns, delta=ns * 0.00501)


class Latency(PageCase):
    def latency(self, recording, *flags):
        (self.dir / "perf.data").write_bytes(recording.pipe_form())
        self.show("sched", "latency", *flags)
        self.takt("sched", "latency", "--format=json", "--threads", "-o", "out.json", *flags)
        return json.loads((self.dir / "out.json").read_text())

    def assert_rows(self, rows, tasks):
        keys = {"Run time": "runtime_ns", "Total delay": "total_delay_ns", "p50": "p50_delay_ns",
                "Average": "avg_delay_ns", "p99": "p99_delay_ns", "Max": "max_delay_ns"}
        self.assertEqual([row["Task"].split(":")[0] for row in rows], [t["comm"] for t in tasks])
        for row, task in zip(rows, tasks):
            self.assertEqual(row["Switches"], str(task["switches"]))
            for title, key in keys.items():
                self.assert_duration(row[title], task[key])

    def test_a_merged_row_opens_into_threads(self):
        tasks = self.latency(small())["tasks"]
        self.assert_rows(self.table(), tasks)
        self.assertIn(DASH, self.column("Total delay"))
        self.assertIn("2 delays unknown", self.browser.texts("#notes")[0])
        self.browser.click("td.name", "worker:(2)")
        at = [task["comm"] for task in tasks].index("worker")
        self.assert_rows(self.table()[at + 1:at + 3], tasks[at]["threads"])
        self.assertEqual(self.browser.texts(".chosen .histogram b"), ["1", "2"])
        self.assertEqual(self.browser.texts(".holders span"),
                         ["hog", "550 µs", "61.11%", "worker", "350 µs", "38.89%"])
        self.browser.press("ArrowDown", "Enter")
        self.assertEqual(self.browser.texts(".chosen h2"), ["worker:21"])

    def test_unknown_sorts_last_both_ways(self):
        self.latency(small())
        for expected in ["1.00 ms", "500 µs", "400 µs"], ["400 µs", "500 µs", "1.00 ms"]:
            self.browser.click("th button", "Max")
            self.assertEqual(self.column("Max"), [*expected, DASH])

    def test_who_waited_for_whom_and_the_longest_waits(self):
        result = self.latency(small(), "--worst", "3")
        self.browser.click("[role=tab]", "Who waited")
        delays = sorted(by["delay_ns"] for task in result["tasks"] for by in task["waited_for"])
        for text, ns in zip(self.column("Waited"), reversed(delays), strict=True):
            self.assert_duration(text, ns)
        self.browser.press("ArrowRight")
        for row, wait in zip(self.table(), result["worst_waits"], strict=True):
            self.assertEqual(row["Thread"], f"{wait['comm']}:{wait['tid']}")
            self.assert_duration(row["Delay"], wait["delay_ns"])
        self.assertEqual(self.column("Until")[:2], ["the end", "1.001050"])
        self.browser.click("td", "late:30")
        self.assertEqual(self.browser.texts(".holders span"), ["worker", "1.00 ms", "100.00%"])

    def test_the_table_fits_a_small_screen(self):
        size = {"height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.browser.call("Emulation.setDeviceMetricsOverride", width=1200, **size)
        self.addCleanup(self.browser.call, "Emulation.setDeviceMetricsOverride", width=1400, **size)
        self.latency(small(("a-15-byte-name1", "a-15-byte-name2")))
        self.assertLessEqual(self.browser.place("table")["right"], 1200)

    def test_names_stay_text_and_can_be_found(self):
        self.latency(small((MARKUP, "other")))
        self.browser.press("/", " ", "<", "B")
        self.assertEqual(self.column("Task"), [f"{MARKUP}:21"])

    def test_the_wide_bin_of_the_shortest_delays_keeps_its_range(self):
        recording = small()
        recording.wake(2600, 0, TWO, 0)
        recording.switch(2600, 0, ONE, "S", TWO)
        shortest = self.latency(recording, "--histogram")["total"]["histogram"][0]
        self.assertIn(f"0 ns to {shortest['to_ns'] + 1} ns: 1;", self.distribution())

    def test_says_what_was_filtered_out(self):
        self.latency(small(), "--time", "5,6")
        self.assertIn("Only these times: 5,6.", self.browser.texts("#notes p"))
        self.assertIn("No task ran", self.browser.texts("main")[0])


class Stalls(PageCase):
    COMMAND = ("stalls", "--cpu", "sapphirerapids", "-i", "-")

    def stalls(self, counts):
        self.show(*self.COMMAND, input=lines(counts))
        return json.loads(self.takt(*self.COMMAND, "--format=json", input=lines(counts)).stdout)

    def test_bars_are_proportional_and_the_cause_is_marked(self):
        result = self.stalls(SPR)
        rows = result["categories"]
        self.assertEqual(self.browser.texts(".share"), [f"{row['share']:.1%}" for row in rows])
        widths = self.browser.evaluate("[...document.querySelectorAll('.track i')]"
                                       ".map((e) => e.offsetWidth / e.parentNode.offsetWidth)")
        for width, row in zip(widths, rows, strict=True):
            self.assertAlmostEqual(width, row["share"], delta=0.005)
        self.assertEqual(self.browser.texts(".largest th"), ["Memory"])
        self.assertEqual(self.browser.texts(".verdict"), [result["explanation"]])

    def test_missing_rows_have_no_bar(self):
        self.stalls({**SPR, "PERF_METRICS.MEMORY_BOUND": "<not counted>"})
        self.assertEqual(self.browser.texts(".missing"), ["needs PERF_METRICS.MEMORY_BOUND"] * 2)
        self.assertEqual(self.browser.texts("tr:has(.missing) .share"), [DASH] * 2)

    @needs_recording
    def test_says_when_there_is_no_pmu(self):
        result = json.loads(self.takt("stalls", "--format=json", "true").stderr)
        if result["cpu"]:
            self.skipTest("this machine has a PMU")
        self.show("stalls", words=["true"])
        self.assertIn("no PMU", "".join(self.browser.texts(".verdict")))
        self.assertEqual(self.browser.texts("th"), list(result["software"]))


class Regions(PageCase, RegionsCase):
    def regions(self, case, *flags, **options):
        """No two runs are alike, so this returns the JSON that is in the page."""
        self.show("regions", *flags, words=["--", self.cases, case], **options)
        text = re.search(r'json">(.*?)</script>', (self.dir / "page.html").read_text(), re.S)[1]
        return json.loads(text)["result"]["regions"]

    def test_table_and_distribution(self):
        regions = self.regions("shape")
        self.assertEqual({row["Region"]: row["Calls"] for row in self.table()},
                         {name: f"{calls:,}" for name, calls in self.calls("shape").items()})
        for row, region in zip(self.table(), regions):
            for title in "Wall", "Self", "CPU", "p50", "p99", "Max":
                self.assert_duration(row[title], region[f"{title.lower()}_ns"])
        self.browser.click("td.name", "burn")
        burn = next(region for region in regions if region["name"] == "burn")
        first = re.split(" to |: ", self.distribution())
        self.assertLessEqual(nanoseconds(first[0]), burn["histogram"][0]["from_ns"] * 1.01)
        self.assertGreaterEqual(nanoseconds(first[1]), burn["histogram"][0]["to_ns"] * 0.99)
        self.assertEqual(sum(map(int, self.browser.texts(".chosen .histogram b"))), 200)

    def test_many_threads_are_drawn_a_page_at_a_time(self):
        self.regions("threads", "--no-cpu-time")
        self.browser.click("td.name", "work")
        self.assertEqual(self.column("Calls"), ["30,000"] + ["10"] * 200)
        self.assertEqual(set(self.column("CPU")), {DASH})
        self.browser.click("button", "other 2800 rows")
        self.assertEqual(len(self.table()), 601)

    @needs_recording
    def test_counters(self):
        regions = self.regions("faults", "-e", "page-faults")
        self.assertEqual(self.column("page-faults"),
                         [f"{region['counters']['page-faults']:,}" for region in regions])

    def test_says_what_is_missing(self):
        self.regions("killed", status=None)
        self.assertIn("Calls that never ended", self.browser.texts("#notes")[0])
        self.show("regions", words=["true"])
        self.assertIn("The program has no regions", self.browser.texts("#notes")[0])


class Destination(Case):
    COMMANDS = (["sched", "latency", *HTML], ["stalls", *HTML, "touch", "ran"],
                ["regions", *HTML, "touch", "ran"])

    def test_a_terminal_is_refused_before_the_program_runs(self):
        ends = pty.openpty()
        for end in ends:
            self.addCleanup(os.close, end)
        for command in self.COMMANDS:
            self.assertIn("-o page.html", self.takt(*command, stdout=ends[1], status=2).stderr)
        self.assertFalse((self.dir / "ran").exists())

    def test_standard_error_is_refused(self):
        for command in self.COMMANDS:
            result = self.run_program("sh", "-c", '"$@" 2>&1', "-", TAKT, *command, status=2)
            self.assertIn("mixed with standard error", result.stdout)
        self.assertFalse((self.dir / "ran").exists())

    def test_the_recording_is_not_replaced(self):
        (self.dir / "perf.data").write_bytes(small().pipe_form())
        result = self.takt("sched", "latency", *HTML, "-o", "./perf.data", status=2)
        self.assertIn("the recording itself", result.stderr)

    def test_a_redirected_page_holds_nothing_else(self):
        for flags in [], ["-o", "-"], ["-o", "/dev/stdout"]:
            result = self.takt("regions", *HTML, *flags, "printf", "%s-%s", "its", "output")
            self.assertRegex(result.stdout, r"(?s)\A<!DOCTYPE html>.*</html>\n\Z")
            self.assertRegex(result.stderr, "(?s)its-output.*no regions")
