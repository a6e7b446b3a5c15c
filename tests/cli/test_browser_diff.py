"""The browser of takt diff, while it reads addresses and stacks in the background."""

import os
import signal

import synthetic
from terminal import TerminalCase

BASE = 0x10000000
LEFT_WELL = r"status 0\nrestored"


class InBackground(TerminalCase):
    def setUp(self):
        super().setUp()
        (self.dir / "app.c").write_text("int grows(int x) { return x + 1; }\n"
                                        "int other(int x) { return x + 2; }\n")
        self.run_program("cc", "-g", "-shared", "-nostdlib", "app.c", "-o", "app")
        table = [line.split() for line in self.run_program("nm", "app").stdout.splitlines()]
        self.places = [BASE + int(words[0], 16) + 1 for words in table
                       if words[-1] in ("grows", "other")]
        self.write("a", 500)
        self.write("b", 3000)

    def write(self, name, samples):
        """Each sample has a deep stack of its own."""
        recording = synthetic.Recording(fields=synthetic.USUAL | synthetic.CALLCHAIN)
        recording.mmap(1, 5, BASE, 0x1000000, str(self.dir / "app"))
        inner = [synthetic.CONTEXT_USER] + self.places[:1] * 1000
        for number in range(samples):
            outer = [self.places[number >> bit & 1] for bit in range(13)]
            recording.sample(2 + number, 5, inner[1], chain=inner + outer)
        (self.dir / name).write_bytes(recording.file_form())

    def check_code(self, *keys):
        screen = self.expect(r"(?s)Before and after: grows.*Tab next code", *keys)
        for line in self.takt("diff", "--symbol", "grows", "a", "b").stdout.splitlines()[:6]:
            self.assertIn(line[:100].rstrip(), screen)
        self.expect(LEFT_WELL, "Q")

    def open_table(self, **options):
        self.start("diff", "a", "b", columns=120, lines=50, **options)
        self.expect("q quit")

    def test_leaving_at_once(self):
        self.open_table()
        self.expect(LEFT_WELL, "q")

    def test_code_at_once(self):
        self.open_table()
        self.check_code("Enter")

    def test_stacks_too_large_to_read_ahead(self):
        self.write("b", 5000)
        self.open_table()
        self.check_code("Enter")

    def test_signals_reach_the_screen(self):
        self.open_table(before="sh -c 'echo $$ >pid; exec \"$@\"' -")
        self.tmux("resize-window", "-x", 100, "-y", 12)
        self.expect(r"\A(.*\n){11}.*q quit")
        os.kill(int((self.dir / "pid").read_text()), signal.SIGTERM)
        self.expect(r"status 143\nrestored")
