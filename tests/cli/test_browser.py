"""The terminal browser of takt report, on a recording whose shares are known."""

import os
import re
import signal
from pathlib import Path

import synthetic
from support import needs
from terminal import TerminalCase

LONG = "space::" * 30 + "tail"
NAMES = ("main", "left", "right", "leaf", "計算する", LONG, "bad\x1b[2Jname")
AT = {name: 0x10000 + 0x100 * number for number, name in enumerate(NAMES)}
# Above any real process id, so that no other program has this map of JIT code.
PID = 5000000 + os.getpid()


class Browser(TerminalCase):
    def setUp(self):
        super().setUp()
        names = Path(f"/tmp/perf-{PID}.map")
        names.write_text("".join(f"{at:x} 100 {name}\n" for name, at in AT.items()), "utf-8")
        self.addCleanup(names.unlink)
        made = synthetic.Recording((synthetic.CPU_CLOCK, synthetic.PAGE_FAULTS),
                                   synthetic.USUAL | synthetic.CALLCHAIN)
        made.comm(1, PID, "boss")
        made.fork(2, PID, PID, tid=PID + 1)
        made.comm(3, PID, "worker", tid=PID + 1)
        made.mmap(4, PID, 0x10000, 0x1000, "//anon")
        made.mmap(5, PID, 0x20000, 0x1000, "/absent/libgone.so")
        for count, thread, event, *stack in [
            (40, 0, 0, "leaf", "left", "main"), (20, 0, 0, "leaf", "right", "main"),
            (15, 1, 0, NAMES[4]), (12, 1, 0, LONG), (8, 1, 0, NAMES[6]), (5, 0, 0, "gone", "main"),
            (7, 0, 1, "right", "main"),
        ]:
            chain = [AT.get(name, 0x20000) + 8 for name in stack]
            for _ in range(count):
                made.sample(10 + len(made.records), PID, chain[0], tid=PID + thread, event=event,
                            chain=[synthetic.CONTEXT_USER, *chain])
        (self.dir / "perf.data").write_bytes(made.file_form())
        (self.dir / "piped.data").write_bytes(made.pipe_form())

    def open(self, *arguments, **options):
        self.start("report", *arguments, **options)
        return self.expect("q quit")

    def test_callers_and_callees_open_and_close(self):
        self.assertRegex(self.open().splitlines()[2], r"^\+ +60.00% +60.00% .* leaf$")
        self.expect(r"Callers\n +40.00% +\+ left.*\n +20.00% +\+ right", "Enter")
        self.expect(r"40.00% +- left.*\n +40.00% +main", "Down", "Down", "+")
        self.assertNotIn("Callers", self.expect(r"^\+ .* leaf$", "Home", "Enter"))
        self.expect(r"\*Total.*\n\+ +65.00% .* main$", "s")
        self.expect(r"Callees\n +40.00% +- left.*\n +40.00% +leaf.*\n +20.00% +\+ right", "e")
        self.expect(r"65,000 +0 .* main\n.*\n +40,000 +- left", "t")

    def test_search_and_zooms_narrow_the_rows_until_undone(self):
        self.open()
        self.assertNotIn("main", self.expect(r"\[search LE\](.*\n)+.* left$", "/LE", "Enter"))
        self.expect("No row matches", "/nothing", "Enter")
        self.expect(" main$", "Escape")
        self.expect(r"65.00% +\d+:boss\n +35.00% +\d+:worker", "T")
        self.assertNotIn("leaf", self.expect("worker.* 35 of 100 samples", "End", "Enter"))
        self.expect(" leaf$", "Escape")
        screen = self.expect(r"\[binary libgone.so\]", "j", "j", "j", "j", "d")
        self.assertEqual(re.findall(r"^\+ +(\S+)", screen, re.M), ["5.00%"])
        self.expect(" leaf$", "d")
        self.expect(r"page-faults.*\n.*\n\+ 100.00% +100.00% .* right$", "Tab")

    def test_the_flame_graph_is_to_scale_and_can_be_walked(self):
        self.open(columns=100)
        self.expect(r"^\|main {60}\|.*\n\|left {35}\|right {14}\|", "f")
        self.expect(r"^20.00% .* right", "Down", "Down", "Right")
        self.expect(r"^\|main\n\|right\n\|leaf$", "Enter")
        self.expect(r"^\|left {35}\|right", "Escape")
        self.expect(r"^40.00% .* leaf", "/leaf", "Enter")
        self.expect(r"^\|all\n\|leaf {55}\|", "r")
        self.expect("q quit", "q")

    @needs("cc")
    def test_a_opens_the_code_of_the_function(self):
        twin = self.compile("report_shape.c", "-O0", "-c", "-DTWIN", output="twin.o")
        program = self.compile("report_shape.c", "-O0", twin, output="shape")
        self.takt("record", "-e", "cpu-clock:u", "--", program, "shape")
        self.open()
        self.expect(r"^spin in shape(.*\n)+.*\d%  +[0-9a-f]+ ", "/spin", "Enter", "a")
        self.expect(r"\[search spin\]", "q")

    def test_names_stay_text_at_any_size(self):
        screen = self.open()
        self.assertIn(r"bad\x1b[2Jname", screen)
        self.assertIn(NAMES[4], screen)
        self.expect("::tail$", *">" * 12)
        for keys in (["Enter"], ["f"], ["?"]):
            for columns, lines in ((1, 1), (9, 3), (200, 60), (80, 24)):
                self.tmux("resize-window", "-x", columns, "-y", lines)
                self.tmux("send-keys", "<", "<", "<", "Down")
            self.tmux("send-keys", *keys)
        self.expect("Zoom into the box")
        self.expect("status 0\nrestored", "q", "Q")

    def test_a_message_outlasts_a_resize_but_not_a_key(self):
        self.open()
        self.expect("No known function", "/unknown", "Enter", "a")
        self.tmux("resize-window", "-x", 100, "-y", 30)
        self.assertIn("No known function", self.expect(r"\A(.*\n){29}\S").splitlines()[29])
        self.expect("q quit", "Down")

    def test_no_color_is_honoured(self):
        for setting, is_coloured in (("", True), ("1", False)):
            self.open(before=f"NO_COLOR={setting}")
            self.expect(r"\|main", "f")
            colours = re.findall(r"\x1b\[(?:\d+;)*[34][0-8][;m]", self.screen("-e"))
            self.assertEqual(bool(colours), is_coloured)

    def test_quality_and_warnings_are_not_lost(self):
        (self.dir / "cut.data").write_bytes((self.dir / "perf.data").read_bytes()[:-20])
        self.assertRegex(self.open("-i", "cut.data"), r"warnings? \(i\) +Quality: .* cut off")
        self.expect("Warning: .*cut.data", "i")
        self.expect(r"takt: .*cut.data(.*\n)+restored", "q", "q")

    def test_a_recording_may_come_through_a_pipe(self):
        self.open("-i", "-", before="cat piped.data |")
        self.expect("Callers", "Enter")
        self.expect("status 0\nrestored", "q")

    def test_text_is_printed_when_asked_for_or_when_nothing_can_be_drawn(self):
        for *arguments, before in (("--stdio", "-g", "none", ""), ("--format", "csv", ""),
                                   ("TERM=dumb",), ("TERM=nonesuch",)):
            self.start("report", *arguments, before=before, lines=60)
            self.assertIn("leaf", self.expect("status 0"))

    def test_signals_restore_the_terminal(self):
        self.open()
        self.expect("status 130\nrestored", "C-c")
        self.open(before="sh -c 'echo $$ >pid; exec \"$@\"' -")
        os.kill(int((self.dir / "pid").read_text()), signal.SIGTERM)
        self.expect("status 143\nrestored")
        self.assertEqual(self.tmux("display", "-p", "#{alternate_on}#{cursor_flag}"), "01\n")

    def test_it_can_be_suspended(self):
        script = 'set -m; was=$(stty -g); "$@"; [ $was = $(stty -g) ] && echo paused; read _; fg'
        self.open(before=f"sh -c '{script}' -")
        self.expect("paused", "C-z")
        self.expect("q quit", "Enter")
        self.expect("Callers", "+")
        self.expect("status 0\nrestored", "q")
