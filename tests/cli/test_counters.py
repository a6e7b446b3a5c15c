"""libtakt's counters: software events here, and the registers wherever there is a PMU."""

import os
import unittest
from pathlib import Path

from guest import GuestCase
from support import NOBODY, PARANOID, PROGRAMS, ROOT, Case, needs_recording, needs_root
from test_clock import CC, FLAGS, LIB, SANITIZER, plain_only

ANYWHERE = ["software", "closing", "forks", "mistakes", "destructors"]
HARDWARE = ["exact", "competing", "signals", "raw_fork", "mixed", "too_many", "multiplexed"]
DEVICES = Path("/sys/bus/event_source/devices")
needs_pmu = unittest.skipUnless(
    any(DEVICES.glob("cpu*/events/instructions")) or any(DEVICES.glob("arm*/events/inst_retired")),
    "this machine has no PMU")


def passed(cases):
    return "".join(f"{case}: ok\n" for case in cases)


@needs_recording
class Counters(Case):
    def build(self, source):
        sanitize = {"address": ["-fsanitize=address,undefined"], "thread": ["-fsanitize=thread"]}
        self.run_program(*CC, *FLAGS, *sanitize.get(SANITIZER, []), source, LIB / "libtakt.a",
                         "-o", "program")
        return self.dir / "program"

    def check(self, *cases, **options):
        result = self.run_program(self.build(PROGRAMS / "counters_cases.c"), *cases, **options)
        self.assertEqual(result.stdout, passed(cases))

    def test_software_events(self):
        self.check(*ANYWHERE)

    @needs_root
    def test_tracepoint_wildcard(self):
        self.check("tracepoints")

    @plain_only
    @unittest.skipUnless(PARANOID == 2, "kernel.perf_event_paranoid is not 2")
    def test_ordinary_user(self):
        self.dir.chmod(0o755)
        self.check("unprivileged", **({"user": NOBODY} if os.geteuid() == 0 else {}))

    @plain_only
    @needs_pmu
    def test_hardware_events(self):
        self.check(*HARDWARE, "wrap")

    @plain_only
    @needs_pmu
    @needs_root
    def test_lost_hardware(self):
        self.check("lost")

    def test_example(self):
        result = self.run_program(self.build(ROOT / "examples/counters.c"))
        self.assertRegex(result.stdout, r"[1-9]\d*  task-clock\n")


class Arm64(GuestCase):
    """On one CPU, since QEMU's CPUs share one count of instructions."""

    def check(self, *cases, **machine):
        self.assertEqual(self.run_in_guest("counters_cases.c", *cases, **machine), passed(cases))

    def test_wide_counters(self):
        self.check("registers", *ANYWHERE, *HARDWARE, "lost", "access_off")

    def test_32_bit_counters(self):
        self.check("registers", "exact", "competing", "wrap", model="cortex-a57")
