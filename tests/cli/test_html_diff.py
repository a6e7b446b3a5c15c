"""takt diff --format html, on recordings of known shape, and in Chromium."""

import collections
import json
import os
import re

import synthetic
from chromium import Browser
from support import TAKT, Case, needs

BASE, SPAN, KERNEL = 0x10000000, 0x1000000, 0xffffffff81234560
MILLISECOND = 1000000
MARKUP = "</script><img src=x onerror=alert(1)>"
SOURCE = "".join(f"int {name}(int x) {{ return x + {len(name)}; }} // {MARKUP} private\n"
                 for name in ("top", "grows", "same", "vanishes", "arrives"))
BEFORE = {"top;grows": 200, "top;same": 300, "top;vanishes": 150}
AFTER = {"top;grows": 600, "top;same": 305, "top;arrives;grows": 100}
VERDICTS = ["noise", "unsure", "significant"]


def runs(numbers, length):
    return [numbers[at:at + length] for at in range(0, len(numbers), length)]


class PageCase(Case):
    def setUp(self):
        super().setUp()
        (self.dir / "app.c").write_text(SOURCE)
        self.run_program("cc", "-g", "-shared", "-nostdlib", "app.c", "-o", "app")
        table = [line.split() for line in self.run_program("nm", "app").stdout.splitlines()]
        self.places = {words[-1]: BASE + int(words[0], 16) + 1 for words in table
                       if len(words) == 3}
        self.write("a", BEFORE)
        self.write("b", AFTER)

    def write(self, name, stacks, with_stacks=True, in_kernel=0):
        fields = synthetic.IP | synthetic.TID | synthetic.TIME | synthetic.PERIOD
        recording = synthetic.Recording(fields=fields | synthetic.CALLCHAIN * with_stacks)
        recording.mmap(1, 5, BASE, SPAN, str(self.dir / "app"))
        for stack, samples in stacks.items():
            chain = [synthetic.CONTEXT_USER, *map(self.places.get, reversed(stack.split(";")))]
            for time in range(samples):
                recording.sample(2 + time, 5, chain[1], MILLISECOND, chain=chain)
        for time in range(in_kernel):
            recording.sample(2 + time, 5, KERNEL, MILLISECOND, mode=synthetic.KERNEL)
        (self.dir / name).write_bytes(recording.file_form())

    def page(self, *arguments, **options):
        return self.takt("diff", "--format", "html", "a", "b", *arguments, **options)

    def data(self, *arguments):
        page = self.page(*arguments).stdout
        return json.loads(re.search('application/json">(.*?)</script>', page, re.S)[1])


class Contents(PageCase):
    def stacks(self):
        data = self.data()
        paths, found = [], {}
        for name, _, before, _, after, verdict, parent in runs(data["events"][0]["nodes"], 7):
            paths.append([*paths[parent], data["functions"][2 * name - 2]] if name else [])
            found[";".join(paths[-1])] = before, after, VERDICTS[verdict]
        return found

    def test_the_tree_has_both_sides(self):
        self.assertEqual(self.stacks(), {
            "": (650, 1005, "significant"), "top": (650, 1005, "significant"),
            "top;grows": (200, 600, "significant"), "top;same": (300, 305, "noise"),
            "top;vanishes": (150, 0, "significant"), "top;arrives": (0, 100, "significant"),
            "top;arrives;grows": (0, 100, "significant")})

    def test_callers_need_stacks_on_both_sides(self):
        self.write("a", BEFORE, with_stacks=False)
        self.assertEqual({name: row[:2] for name, row in self.stacks().items()}, {
            "": (650, 1005), "grows": (200, 700), "same": (300, 305), "vanishes": (150, 0)})

    def test_figures_equal_the_json(self):
        data = self.data()
        event = data["events"][0]
        expected = json.loads(self.takt("diff", "--format", "json", "a", "b").stdout)
        for side in "before", "after":
            expected[side]["quality"]["truncated_stacks"] = 0  # only the page reads stacks
        for key in "before", "after", "delta", "verdict":
            self.assertEqual(event[key], expected[key])
        keys = "symbol", "before", "before_samples", "after", "after_samples", "verdict"
        self.assertEqual([[data["functions"][2 * name - 2], *figures, VERDICTS[verdict]]
                          for name, *figures, verdict in runs(event["rows"], 6)],
                         [[row[key] for key in keys] for row in expected["rows"]])
        code = self.takt("diff", "--format", "json", "--symbol", "same", "a", "b").stdout
        self.assertEqual([one["result"] for one in self.data("--source", "--symbol=same")["code"]],
                         [json.loads(code)])

    def test_source_only_on_request(self):
        self.assertNotIn("private", self.page().stdout)
        result = self.page("--source")
        self.assertIn("private", result.stdout)
        self.assertEqual(re.findall("embedded source from (.*)", result.stderr),
                         [str(self.dir / "app.c")])

    def test_no_kernel_address(self):
        self.write("b", AFTER, in_kernel=500)
        data = self.data()
        self.assertEqual(data["events"][0]["after"]["samples"], 1505)
        self.assertNotRegex(json.dumps(data), f"{KERNEL & 0xffffff:x}|{KERNEL}")

    def test_says_what_it_left_out(self):
        names = "grows", "same"
        self.write("b", {";".join(names[bits >> bit & 1] for bit in range(28)): 1
                         for bits in range(8192)})
        self.page("-o", "page.html")
        self.assertLess((self.dir / "page.html").stat().st_size, 5e6)
        event = self.data()["events"][0]
        calls = 2**14 - 2 + 15 * 8192 + len(["all", "top", *BEFORE])
        self.assertGreater(event["nodes_left_out"], 0)
        self.assertEqual(len(event["nodes"]) // 7 + event["nodes_left_out"], calls)

    def test_a_tree_too_large_keeps_its_largest_calls_whole(self):
        names = "grows", "same"
        many = {";".join(names[bits >> bit & 1] for bit in range(28)): 1 + bits % 3
                for bits in range(6000)}
        self.write("b", many | AFTER)
        expected = collections.defaultdict(lambda: [0, 0])
        for side, stacks in enumerate((BEFORE, many | AFTER)):
            for stack, samples in stacks.items():
                frames = stack.split(";")
                for depth in range(len(frames) + 1):
                    expected[";".join(frames[:depth])][side] += samples
        kept = {path: list(node[:2]) for path, node in self.stacks().items()}
        self.assertTrue(kept == {path: expected[path] for path in kept})
        self.assertLessEqual(max(max(expected[path]) for path in expected.keys() - kept),
                             min(map(max, kept.values())))

    def test_a_page_never_replaces_a_recording(self):
        for name in "a", "./b":
            recording = (self.dir / name).read_bytes()
            self.assertIn("the recording itself", self.page("-o", name, status=2).stderr)
            self.assertEqual((self.dir / name).read_bytes(), recording)

    def test_a_page_is_never_mixed_with_warnings(self):
        for command in ("diff", "a", "b"), ("export", "-i", "a"):
            result = self.run_program("sh", "-c", '"$@" 2>&1', "-", TAKT, *command,
                                      "--format=html", status=2)
            self.assertIn("mixed with standard error", result.stdout)

    def test_refusals(self):
        reader, terminal = os.openpty()
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, terminal)
        self.assertIn("-o page.html", self.page(stdout=terminal, status=2).stderr)
        self.assertIn("--shares", self.page("--shares", status=2).stderr)
        self.assertIn("html", self.takt("diff", "a", "b", "--source", status=2).stderr)
        (self.dir / "page.html").write_text("earlier")
        self.page("-o", "page.html", "--symbol", "absent", status=1)
        self.assertEqual((self.dir / "page.html").read_text(), "earlier")


@needs("chromium")
class InBrowser(PageCase):
    def point(self, browser, fraction, depth):
        box = browser.place(".flame canvas")
        place = box["x"] + box["width"] * fraction, box["y"] + 18 * depth + 9
        browser.mouse("mouseMoved", *place)
        return place, browser.texts(".flame-tip p")

    def test_many_lines_without_samples_are_folded(self):
        body = "x *= x;\n" * 20
        (self.dir / "app.c").write_text(f"int grows(int x) {{\n{body}return x; }}")
        self.run_program("cc", "-g", "-shared", "-nostdlib", "app.c", "-o", "app")
        symbol = re.search(r"(\w+) T grows", self.run_program("nm", "app").stdout)
        self.places = {"grows": BASE + int(symbol[1], 16)}
        self.write("a", {"grows": 100})
        self.write("b", {"grows": 300})
        self.page("-o", "page.html")
        browser = Browser(self.dir / "browser")
        self.addCleanup(browser.close)
        browser.open(self.dir / "page.html")
        browser.click("[role=tab]", "Code")
        self.assertEqual(browser.texts("summary .place"), ["app.c:1"])
        browser.click("button", "21 lines without samples")
        self.assertEqual(browser.texts("summary .place"), [f"app.c:{n}" for n in range(1, 23)])

    def test_exploring(self):
        self.run_program("objcopy", "--redefine-sym", f"same=same{MARKUP}", "app")
        self.write("a", BEFORE)  # A binary that is newer than its recording gives no names.
        self.write("b", AFTER)
        self.page("-o", "page.html", "--source")
        browser = Browser(self.dir / "browser")
        self.addCleanup(browser.close)
        browser.open(self.dir / "page.html")
        self.assertEqual(browser.texts(".totals strong"),
                         ["650 ms CPU time", "1.00 s CPU time", "▲ +355 ms"])
        self.assertEqual(len(browser.texts("#notes p")), 2)

        place, tip = self.point(browser, 0.95, 2)
        self.assertEqual((tip[0], tip[4]), ("vanishes", "Change, with callees: −150 ms (gone)"))
        browser.click_at(*place)
        self.assertEqual(self.point(browser, 0.05, 2)[1][0], "vanishes")
        browser.click("button", "Reset zoom")
        self.assertEqual(self.point(browser, 0.05, 2)[1][0], "arrives")
        browser.click("button", "After")
        self.assertEqual(self.point(browser, 0.95, 2)[1][0], f"same{MARKUP}")
        browser.press(*"/grow")
        self.assertEqual(browser.texts(".found"), ["Matches: 200 ms → 700 ms"])

        browser.click("[role=tab]", "Functions")
        self.assertEqual(browser.texts("td")[:6],
                         ["200 ms", "700 ms", "+500 ms", "3.50×", "▲ significant", "grows"])
        browser.click("th button", "Before")
        self.assertEqual(browser.texts("td.name"), [f"same{MARKUP}", "grows", "vanishes"])
        browser.click("td", "vanishes")
        self.assertIn("vanishes in app: 150 ms", browser.texts(".builds")[0])
        self.assertIn(MARKUP, browser.texts("summary")[0])
        self.assertTrue(browser.texts(".instruction"))
        self.assertEqual(browser.evaluate("document.images.length"), 0)
        self.assertEqual((browser.errors, browser.requests), ([], []))
