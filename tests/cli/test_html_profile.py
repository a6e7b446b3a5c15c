"""The profile page in Chromium, against takt report and recordings of known content."""

import collections
import json
import random
import re
import struct
import tempfile

import synthetic
from chromium import Browser
from support import PROGRAMS, Case, needs, needs_recording
from synthetic import CONTEXT_KERNEL, CONTEXT_USER, KERNEL

TEXT, MODULE, BPF, NOWHERE = (0xFFFFFFFF00000000 + n for n in
                              (0x9A600000, 0xC0753000, 0xC1234000, 0xE5670000))
SECOND = 10**9
FLAME_ROW = 18
SYMBOLS = "--kallsyms", "kallsyms"


@needs("chromium")
class Page(Case):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="takt-test-", ignore_cleanup_errors=True)
        cls.addClassCleanup(folder.cleanup)
        cls.browser = Browser(folder.name)
        cls.addClassCleanup(cls.browser.close)

    def tearDown(self):
        self.browser.evaluate("0")
        self.assertEqual((self.browser.errors, self.browser.requests), ([], []))

    def show(self, *arguments):
        self.page = self.dir / "page.html"
        result = self.takt("export", "--format", "html", "-o", self.page, *arguments)
        self.browser.open(self.page)
        return result

    def text(self, selector):
        return "\n".join(self.browser.texts(selector))

    def functions(self):
        """Self share, total share and samples, by name."""
        self.browser.click("[role=tab]", "Functions")
        cells = self.browser.texts("td")
        return {cells[at + 5]: (cells[at], cells[at + 2], cells[at + 4])
                for at in range(0, len(cells), 7)}

    def reported(self, *arguments, event=0):
        table = self.report("--sort", "dso,symbol", "-g", "none", *arguments)["events"][event]

        def share(period):
            """Halves round up, as in text."""
            return f"{(20000 * period // table['period'] + 1) // 2 / 100:.2f}%"

        return {row["symbol"]: (share(row["period"]), share(row["children_period"]),
                                f"{row['samples']:,}") for row in table["rows"]}


class Synthetic(Page):
    def start(self, names, **options):
        (self.dir / "kallsyms").write_text(f"{TEXT:x} T _text\n" + "".join(
            f"{TEXT + 256 * n:x} t {name}\n" for n, name in enumerate([*names, "_etext"], 1)))
        self.recording = synthetic.Recording(fields=synthetic.USUAL | synthetic.CALLCHAIN,
                                             **options)
        self.recording.mmap(0, -1, TEXT, 256 * (len(names) + 1), "[kernel.kallsyms]_text",
                            misc=KERNEL)

    def sample(self, time, tid, stack, period=10**6, event=0):
        """`stack` has the numbers of the names, from the outermost."""
        chain = [TEXT + 256 * (n + 1) + 9 for n in reversed(stack)]
        self.recording.sample(time, tid, chain[0], period, event=event, mode=KERNEL,
                              chain=[CONTEXT_KERNEL, *chain])

    def finish(self, *arguments):
        (self.dir / "perf.data").write_bytes(self.recording.file_form())
        return self.show(*SYMBOLS, *arguments)

    def point(self, across, row, click=False):
        box = self.browser.place(".flame canvas")
        place = box["x"] + across * box["width"], box["y"] + (row + 0.5) * FLAME_ROW
        if click:
            self.browser.click_at(*place)
        self.browser.mouse("mouseMoved", *place)
        return self.text(".flame-tip p")

    def drag(self, start, end):
        box = self.browser.place(".lane")
        self.browser.drag(*((box["x"] + at * box["width"], box["y"] + 9) for at in (start, end)))

    def test_shares_are_rounded_as_in_text(self):
        self.start(["rare", "usual"])
        for step in range(4000):
            self.sample(step, 7, [int(step >= 219)])
        self.finish()
        text = self.takt("report", *SYMBOLS, "-g", "none").stdout
        self.assertEqual(self.functions()["rare"][0], re.search(r"(\S+%).* rare", text)[1])

    def test_figures_are_the_reports_under_every_selection(self):
        self.start([f"f{n}" for n in range(30)],
                   events=[synthetic.CPU_CLOCK, synthetic.PAGE_FAULTS])
        for tid in 7, 8, 9:
            self.recording.comm(1, tid, f"worker{tid}")
        draw = random.Random(1)
        for step in range(4000):  # Many fall on the edge of a slice, and times exceed 2**53.
            self.sample(2**60 + step * 10**6, draw.randint(7, 9),
                        draw.choices(range(30), k=draw.randint(1, 6)), draw.randint(1, 10**6),
                        event=int(step % 7 == 3))
        self.assertNotIn("exporting only", self.finish().stderr)
        self.assertEqual(self.functions(), self.reported(*SYMBOLS))
        self.drag(0.6, 0.25)
        self.assertRegex(self.text("#selection"), r"^\S+ m?s to 2\.4\d s")
        times = self.text("#flag").split()
        self.assertEqual(self.functions(), self.reported(*SYMBOLS, *times))
        self.browser.click(".track button", "worker8")
        self.assertEqual(self.functions(), self.reported(*SYMBOLS, *times, "--tid", "8"))
        self.browser.click("button", "Clear selection")
        self.browser.evaluate("document.querySelector('select').focus()")
        self.browser.press("ArrowDown", "Tab", "ArrowRight", "ArrowRight", "Tab", "ArrowLeft")
        self.assertIn("40.0 ms to 3.98 s", self.text("#selection"))
        self.assertEqual(self.functions(),
                         self.reported(*SYMBOLS, *self.text("#flag").split(), event=1))

    def test_flame_graph_zooms_searches_and_inverts(self):
        self.start(["main", "parse", "emit", "copy"])
        for step, stack in enumerate([[0, 1, 3]] * 5 + [[0, 2, 3, 3]] * 3 + [[0, 2]] + [[0]]):
            self.sample(SECOND * (step + 1), 7, stack)
        self.finish()
        self.assertRegex(self.point(0.7, 2), r"^emit\n.*\n4.00 ms · 40.00%")
        self.point(0.7, 2, click=True)
        self.assertRegex(self.point(0.1, 3), r"^copy\n.*\n3.00 ms")
        self.browser.press("Escape", "ArrowDown", "ArrowDown")
        self.assertRegex(self.text(".flame-tip p"), "^parse")
        self.browser.press("/", *"COP")
        self.assertIn("80.00%", self.text("#matched"))
        self.browser.click("button", "Invert")
        self.assertRegex(self.point(0.7, 1), r"^copy\n.*\n8.00 ms")
        self.assertRegex(self.point(0.1, 2), r"^parse\n.*\n5.00 ms")
        self.drag(0.01, 0.5)
        self.assertIn("100.00%", self.text("#matched"))
        self.assertEqual(list(self.functions())[0], "copy")
        self.browser.click("th button", "Function")
        self.assertEqual(list(self.functions()), ["copy", "main", "parse"])
        self.browser.press("/", *"ai")
        self.assertEqual(list(self.functions()), ["main"])

    def test_names_stay_text(self):
        name = "</script><img/src=x/onerror=alert(1)><!--\"&amp;é"
        self.start([name])
        self.recording.comm(1, 7, b"<b>\xff</b>")
        self.sample(5, 7, [0])
        self.sample(5, 8, [0])
        self.finish()
        self.assertIn(name, self.point(0.1, 2))
        self.assertIn(r"<b>\xff</b>", self.text(".track"))
        self.assertEqual(list(self.functions()), [name])
        self.browser.click("td", name)
        self.assertEqual(self.browser.evaluate("document.images.length"), 0)

    def test_no_kernel_address_leaves(self):
        self.start(["known"])
        self.recording.mmap(0, -1, MODULE, 4096, "/absent/other.ko", misc=KERNEL)
        self.recording.add(17, struct.pack("<QIHH", BPF, 512, 1, 0) + synthetic.padded("bpf_x"), 1)
        places = [TEXT + 300, TEXT + 0x8000, MODULE + 9, BPF + 9, NOWHERE]
        for place in places:
            self.recording.sample(5, 7, place, mode=KERNEL, chain=[CONTEXT_KERNEL, place, *places])
            self.recording.sample(5, 7, place, chain=[CONTEXT_USER, place])
        self.finish()
        self.assertLessEqual({"known", "bpf_x", "[other]"}, set(self.functions()))
        self.assertNotRegex(self.text("body > :not(script)") + self.browser.evaluate(
            "document.getElementById('data').textContent"), "[0-9a-f]{6}")

    def test_empty_recording_and_losses(self):
        self.start([])
        self.recording.add(2, synthetic.words(1, 42), 200)
        self.assertIn("empty", self.finish().stderr)
        self.assertIn("42 samples lost", self.text("#notes"))
        self.assertEqual(self.functions(), {})
        self.browser.click("[role=tab]", "Code")

    def test_too_much_detail_is_merged_and_told(self):
        self.start([f"function_{n:030}" for n in range(40000)])
        draw = random.Random(2)
        for tid in range(10, 10010):
            self.recording.comm(1, tid, f"pool{tid % 50}")
        leaves = collections.Counter()
        for step in range(60000):
            stack = [0, *draw.choices(range(1, 40000), k=8), draw.choice([1, 2, 3, step % 40000])]
            leaves[stack[-1]] += 1
            self.sample(SECOND + step * 1000, 10 + step % 10000, stack)
        self.finish()
        self.assertLess(self.page.stat().st_size, 5e6)
        for part in "rare calls", "rare functions are not named", "9,904 quiet threads":
            self.assertIn(part, self.text("#notes"))
        self.assertIn("60.0 s in 60,000 samples", self.text("#selection"))
        self.assertIn("10,000", self.text("header"))
        shown, reported = self.functions(), self.reported(*SYMBOLS)
        del shown["[rare functions]"]
        self.assertEqual(shown, {name: reported[name] for name in shown})
        self.assertEqual(shown[f"function_{2:030}"][2], f"{leaves[2]:,}")
        self.drag(0.2, 0.7)
        table = self.report(*self.text("#flag").split(), "-g", "none", "--sort", "dso")["events"][0]
        self.assertIn(f"{table['samples']:,} samples", self.text("#selection"))
        self.assertRegex(self.functions()[f"function_{2:030}"][0], "^≥")


@needs_recording
@needs("c++")
class Recorded(Page):
    def test_inlined_functions_code_and_source(self):
        program = self.compile("export_shape.cc", "-O1", "-g", "-fno-omit-frame-pointer",
                               compiler="c++")
        self.takt("record", "--call-graph", "fp", "-e", "cpu-clock:u", "-c", "250000", program)
        self.assertNotIn("export_shape.cc", self.show().stderr)
        shown, reported = self.functions(), self.reported()
        hottest = next(iter(shown))
        self.assertEqual(shown[hottest][2], reported[hottest][2])
        self.assertTrue(any(name.endswith(" (inlined)") for name in shown))
        self.browser.click("td", hottest)
        self.assertIn(hottest, self.text(".code-list [aria-pressed=true]"))
        self.assertIn("export_shape.cc:", self.text(".code-detail"))

        def source_lines():
            data = re.search(r'json">(.*?)</script>', self.page.read_text(), re.S)[1]
            return {line["text"].strip() for function in json.loads(data)["code"]["functions"]
                    for line in function.get("lines", []) if line["text"]}

        self.assertEqual(source_lines(), set())
        self.assertIn("export_shape.cc", self.show("--source").stderr)
        source = (PROGRAMS / "export_shape.cc").read_text()
        self.assertTrue(any(line in source for line in source_lines()))
