"""What the tests of whole commands share. $TAKT names the binary under test."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
PROGRAMS = ROOT / "tests" / "programs"
TAKT = os.path.abspath(os.environ.get("TAKT", ROOT / "build/test/src/cli/takt"))
PERF = shutil.which("perf")
NOBODY = 65534
PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
ONLY_ROOT_RECORDS = f"perf_event_paranoid is {PARANOID}, so only root may record"

needs_root = unittest.skipUnless(os.geteuid() == 0, "needs root")
needs_recording = unittest.skipIf(os.geteuid() != 0 and PARANOID > 2, ONLY_ROOT_RECORDS)
needs_shared = unittest.skipUnless(SHARED.is_dir(), "../shared is absent")


def needs(*tools):
    missing = [tool for tool in tools if not shutil.which(tool)]
    return unittest.skipIf(missing, f"not installed: {', '.join(missing)}")


class Case(unittest.TestCase):
    """Each test gets an empty folder as its working directory, home and cache."""

    def setUp(self):
        self.dir = Path(tempfile.mkdtemp(prefix="takt-test-")).resolve()
        self.addCleanup(shutil.rmtree, self.dir, ignore_errors=True)
        self.env = dict(os.environ, HOME=str(self.dir), XDG_CACHE_HOME=str(self.dir / "cache"))
        self.env.pop("DEBUGINFOD_URLS", None)

    def run_program(self, *command, status=0, **options):
        """Runs to the end and checks the exit status, unless `status` is None."""
        if "record" in command[1:2] and options.get("user", os.geteuid()) != 0 and PARANOID > 2:
            self.skipTest(ONLY_ROOT_RECORDS)
        options = {"cwd": self.dir, "env": self.env, "timeout": 120, "text": True, **options}
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        options.setdefault("stdout", subprocess.PIPE)
        result = subprocess.run([str(word) for word in command], stderr=subprocess.PIPE, **options)
        if status is not None:
            self.assertEqual(result.returncode, status, f"{command}\n{result.stderr}")
        return result

    def takt(self, *arguments, **options):
        return self.run_program(TAKT, *arguments, **options)

    def takt_as_user(self, *arguments, **options):
        """Runs takt without privilege, from a copy that any user can reach."""
        if os.geteuid() != 0:
            return self.takt(*arguments, **options)
        copy = self.dir / "takt"
        if not copy.exists():
            shutil.copy(TAKT, copy)
            os.chown(self.dir, NOBODY, NOBODY)
        env = dict(self.env, XDG_CACHE_HOME=str(self.dir / "user-cache"))
        return self.run_program(
            copy, *arguments, user=NOBODY, group=NOBODY, extra_groups=[], env=env, **options
        )

    def perf(self, *arguments, **options):
        return self.run_program(PERF, *arguments, **options)

    def report(self, *arguments, **options):
        return json.loads(self.takt("report", "--format", "json", *arguments, **options).stdout)

    def compile(self, source, *flags, output=None, compiler="cc"):
        """Builds a file of tests/programs in the test's folder."""
        output = self.dir / (output or Path(source).stem)
        self.run_program(compiler, PROGRAMS / source, "-o", output, *flags)
        return output
