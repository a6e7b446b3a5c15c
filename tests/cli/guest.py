"""Runs a program of tests/programs, linked with libtakt, on an emulated arm64 machine."""

import fcntl
import os
import unittest

from support import ROOT, SHARED, Case, needs

RIG = SHARED / "rig/arm64-guest"
RIG_FAILED = 125
TRIPLE = "aarch64-linux-gnu"


@unittest.skipIf(os.environ.get("TAKT_SANITIZER"), "the arm64 guest runs in the plain build only")
@unittest.skipUnless(RIG.exists(), "../shared is absent")
@needs("qemu-system-aarch64", f"{TRIPLE}-gcc", "cpio")
class GuestCase(Case):
    """A boot takes seconds, so let one program check everything."""

    def run_in_guest(self, source, *arguments, cpus=1, model=None, flags=()):
        """Returns what the program printed, on both streams."""
        (ROOT / "build").mkdir(exist_ok=True)
        with open(ROOT / f"build/{TRIPLE}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.run_program(ROOT / "scripts/build-libtakt", TRIPLE)
            program = self.compile(
                source, "-O2", "-static", "-pthread", f"-I{ROOT}/include", *flags,
                ROOT / f"build/{TRIPLE}/libtakt.a", compiler=f"{TRIPLE}-gcc")
        # The real home, where the rig keeps its kernel.
        env = dict(os.environ, GUEST_SMP=str(cpus), GUEST_TIMEOUT="400")
        if model:
            env["GUEST_CPU"] = model
        result = self.run_program(RIG, program, *arguments, env=env, status=None, timeout=900)
        if result.returncode == RIG_FAILED and not result.stdout:
            self.skipTest(f"the arm64 guest cannot run: {result.stderr.strip()[-200:]}")
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout
