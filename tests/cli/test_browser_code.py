"""The browsers of takt annotate and takt diff, against their JSON and a program of known shape."""

import json
import re
import shlex
import time

from support import PROGRAMS, needs_recording
from terminal import TerminalCase

FILES = ("before.data", "after.data")
LEFT_WELL = r"status 0\nrestored"


@needs_recording
class CodeCase(TerminalCase):
    def record(self, name, *flags):
        program = self.compile(PROGRAMS / "side_by_side.c", "-O1", "-g", "-w", *flags, output=name)
        self.takt("record", "-e", "cpu-clock:u", "-o", f"{name}.data", program)

    def cursor(self, pattern, *keys):
        """Waits until the one reversed row among the view's rows matches, and returns it."""
        if keys:
            self.tmux("send-keys", *keys)
        for _ in range(1000):
            rows = self.screen("-e").splitlines()[1:-1]
            row = next((row for row in rows if re.search(r"\x1b\[(\d+;)*7m", row)), "")
            if re.search(pattern, row := re.sub(r"\x1b\[[\d;]*m", "", row)):
                return row
        self.fail(f"the cursor is not at {pattern!r} in:\n{self.screen()}")

    def keep_output(self):
        """From now on, all that takt draws also goes to the file that is returned."""
        path = self.dir / "drawn"
        path.touch()
        self.tmux("pipe-pane", f"cat > {shlex.quote(str(path))}")
        return path

    def count_readings(self, drawn):
        self.expect(LEFT_WELL, "Q")
        for _ in range(1500):
            if b"restored" in drawn.read_bytes():
                break
            time.sleep(0.02)
        return drawn.read_bytes().count(b"Working")


class Report(CodeCase):
    def test_code_is_read_once_for_each_thread_and_inlined_code_leads_to_its_host(self):
        program = self.compile(PROGRAMS / "side_by_side.c", "-O1", "-g", "-w", output="app")
        self.takt("record", "-g", "-e", "cpu-clock:u", program)
        self.start("report")
        self.expect("q quit")
        drawn = self.keep_output()
        self.expect("^work in app", "/work", "Enter", "a")
        self.expect("^stranger in app", "q", "/helper", "Enter", "a")
        self.expect("^work in app", "q", "T", "End", "Enter", "/work", "Enter", "a")
        self.expect("^stranger in app", "q", "/stranger", "Enter", "a")
        self.assertEqual(self.count_readings(drawn), 2)


class Annotate(CodeCase):
    def setUp(self):
        super().setUp()
        self.record("perf", "-DHELPER=noinline")

    def instructions(self, name):
        result = json.loads(self.takt("annotate", name, "--format", "json").stdout)
        return result["functions"][0]["instructions"]

    def test_it_opens_at_the_hottest_instruction_and_tab_goes_on(self):
        ranked = sorted(self.instructions("helper"), key=lambda i: -i["period"])
        first, second = (rf" {i['address'][2:]} " for i in ranked[:2])
        self.start("annotate", "helper")
        self.cursor(first)
        self.cursor(second, "Tab")
        self.cursor(rf"^ +{ranked[0]['samples']} {first}", "H", "t", "t")
        self.expect(LEFT_WELL, "q")

    def test_jumps_and_calls_lead_there_and_back(self):
        self.start("annotate", "work", "--unfold", "--no-source")
        self.expect("^work in perf")
        jump = self.cursor(r" (jne|b\.ne) ", "/", "ne ", "Enter")
        self.cursor(rf" {jump.split()[-1]} ", "Enter")
        self.cursor(re.escape(jump.strip()), "Left")
        self.cursor("<helper>", "/", "<helper>", "Enter")
        self.assertIn("of the recording", self.expect(r"(?s)^helper in perf.*sample", "Enter"))
        self.cursor("<helper>", "Left")

    def test_the_list_leads_to_the_lines_that_text_prints(self):
        self.start("annotate", columns=200, lines=70, before="LC_ALL=C NO_COLOR=1")
        self.cursor("helper")
        screen = self.expect(r"(?s)Instructions.*Enter follow", "Enter")
        screen += self.expect(r"(?s)Source lines.*Basic blocks.*instruction", "l")
        for line in self.takt("annotate", "helper").stdout.splitlines()[1:-1]:
            self.assertIn(line.strip(), screen)
        self.assertNotRegex(self.screen("-e"), r"\x1b\[(\d+;)*3[1-8]")
        self.cursor("<- loop 1", "Enter")
        self.expect(r"\A(?![\s\S]*helped)", "s")
        for columns, lines in ((5, 2), (60, 20)):
            self.tmux("resize-window", "-x", columns, "-y", lines)
            self.tmux("send-keys", "f", "End", "l", "l", "H")
        self.expect("Time  Instructions", "t")
        self.expect(LEFT_WELL, "q", "q")

    def test_text_where_there_is_nothing_to_browse(self):
        for flags, before in ((["--stdio"], ""), ([], "TERM=dumb")):
            self.start("annotate", *flags, before=before)
            self.assertIn("Quality:", self.expect(LEFT_WELL))
        self.start("annotate", "helpr")
        self.assertIn("nearest with samples: helper", self.expect("status 1"))


class Diff(CodeCase):
    def setUp(self):
        super().setUp()
        self.record("before")
        self.record("after", "-DGROWTH=12")

    def test_the_table_sorts_and_opens_the_two_builds(self):
        total = re.search("Total .*", self.takt("diff", *FILES).stdout)[0]
        self.start("diff", *FILES, columns=120, lines=70)
        self.expect(re.escape(total))
        self.cursor(r"\* +after +work")
        self.expect(r"(?s)Sort: Name", "s", "End", "Enter")
        self.expect(r"(?s)stranger.*work")
        self.cursor("work", "/", "work", "Enter")
        screen = self.expect(r"(?s)Before and after: work.*Tab next code", "a")
        for line in self.takt("diff", "--symbol", "work", *FILES).stdout.splitlines()[:10]:
            self.assertIn(line[:100].rstrip(), screen)
        self.cursor(r"^side_by_side.c:25", "/", "grows", "Enter", "Enter")
        self.cursor(r"\* side_by_side.c:25", "Left")
        self.expect(r"After\. Quality", "q", "i")
        self.expect(LEFT_WELL, "Escape", "q")

    def test_only_the_first_function_takes_a_reading(self):
        self.start("diff", *FILES)
        self.expect("q quit")
        drawn = self.keep_output()
        for name in "work", "stranger":
            self.expect(f"Before and after: {name}", "/", name, "Enter", "a")
            self.expect("q quit", "q")
        self.assertEqual(self.count_readings(drawn), 1)

    def test_a_check_prints_text(self):
        self.start("diff", "--fail-above", "5", *FILES)
        self.assertIn("Verdict", self.expect("status 3"))
