"""Runs takt in tmux, sends it keys and reads the screen."""

import os
import re
import shlex
import time

from support import TAKT, Case, needs


@needs("tmux")
class TerminalCase(Case):
    def tmux(self, *arguments, **options):
        return self.run_program("tmux", "-u", "-f", os.devnull, "-S", self.dir / "tmux",
                                *arguments, **options).stdout

    def start(self, *arguments, columns=80, lines=24, before=""):
        """When takt ends, the screen shows its status and whether the terminal is as it was."""
        self.tmux("kill-server", status=None)
        takt = shlex.join([TAKT, *map(str, arguments)])
        command = (f'was=$(stty -g); trap : INT; {before} {takt}; '
                   'echo "status $?"; [ "$was" = "$(stty -g)" ] && echo restored; read _')
        (self.dir / "tmux").unlink(missing_ok=True)
        self.tmux("new-session", "-d", "-x", columns, "-y", lines, "sh", "-c", command)
        self.addCleanup(self.tmux, "kill-server", status=None)

    def screen(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def expect(self, pattern, *keys):
        """Sends the keys, and returns the screen once it matches."""
        if keys:
            self.tmux("send-keys", *keys)
        deadline = time.monotonic() + 30
        while not re.search(pattern, screen := self.screen(), re.M):
            self.assertLess(time.monotonic(), deadline, f"no {pattern!r} in:\n{screen}")
            time.sleep(0.02)
        return screen
