"""libtakt's thread CPU clock, against the kernel's, and the library as users link it."""

import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from support import PARANOID, PROGRAMS, ROOT, TAKT, Case, needs, needs_recording, needs_root

BUILD = Path(TAKT).parents[2]
LIB = BUILD / "lib"
SANITIZER = os.environ.get("TAKT_SANITIZER", "")
CC = shlex.split(os.environ.get("CC", "cc"))
FLAGS = ["-O1", "-g", "-pthread", f"-I{ROOT}/include"]
COUNTERS = Path("/sys/devices/system/clocksource/clocksource0/available_clocksource")

plain_only = unittest.skipIf(SANITIZER, "sanitizers replace what this tests")
needs_counter = unittest.skipUnless(
    COUNTERS.exists() and {"tsc", "arch_sys_counter"} & set(COUNTERS.read_text().split()),
    "no stable cycle counter")
needs_no_filter = unittest.skipIf(
    re.search(r"Seccomp:\s*[12]", Path("/proc/self/status").read_text()), "under a seccomp filter")


@needs_recording
@needs_counter
@needs_no_filter
class Clock(Case):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.mkdtemp(prefix="takt-test-")
        cls.addClassCleanup(shutil.rmtree, folder)
        cls.cases = Path(folder, "clock_cases")
        sanitize = {"address": ["-fsanitize=address,undefined"], "thread": ["-fsanitize=thread"]}
        subprocess.run([*CC, *FLAGS, *sanitize.get(SANITIZER, []), PROGRAMS / "clock_cases.c",
                        LIB / "libtakt.a", "-o", cls.cases], check=True)

    def check(self, *cases):
        result = self.run_program(self.cases, *cases)
        self.assertEqual(result.stdout, "".join(f"{case}: ok\n" for case in cases), result.stderr)

    def test_contention(self):
        self.check("contention")

    def test_time_asleep_or_migrating_is_not_counted(self):
        self.check("sleeping", "migration")

    @plain_only
    def test_forks(self):
        self.check("forks")

    def test_thread_exit_leaks_nothing(self):
        self.check("thread_exit")

    @plain_only
    def test_ten_thousand_threads(self):
        self.check("crowd")

    def test_signal_handlers(self):
        self.check("first_call_in_handler")
        if SANITIZER != "thread":  # which holds signals back until the next call of libc
            self.check("signals")

    @plain_only
    def test_closing_every_descriptor(self):
        self.check("closed_descriptors")

    def test_pays_its_way(self):
        self.check("two_reads", "giving_up")

    def test_without_perf_events(self):
        self.env["TAKT_SECCOMP_ALLOWS_PERF"] = "1"
        self.check("no_perf_events")

    def test_denied_ioctl_leaks_no_descriptor(self):
        self.env["TAKT_SECCOMP_ALLOWS_PERF"] = "1"
        self.check("no_ioctl")

    def test_seccomp_filter_that_kills(self):
        self.check("deadly_seccomp")

    def test_recovers_from_lack_of_descriptors(self):
        self.check("no_descriptors")

    @plain_only
    @needs_root
    @unittest.skipUnless(0 <= PARANOID <= 2, "the limit on locked memory does not come into play")
    @unittest.skipIf(os.cpu_count() > 16, "too many threads are needed to reach the limit")
    def test_locked_memory_limit(self):
        self.check("locked_memory")

    @needs("unshare")
    def test_unstable_counter(self):
        if self.run_program("unshare", "--mount", "true", status=None).returncode:
            self.skipTest("needs a mount namespace")
        self.check("unstable_counter")

    @plain_only
    @unittest.skipUnless(platform.machine() == "x86_64", "needs x86-64")
    def test_forbidden_counter(self):
        self.check("forbidden_counter")


@plain_only
@needs_recording
@needs_counter
@needs_no_filter
class Loading(Case):
    def run_loader(self, *library):
        loader = self.compile("clock_loading.c", *FLAGS, "-ldl")
        return self.run_program(loader, *library).stdout.strip()

    def plug_in(self, *flags):
        self.run_program("cc", "-shared", "-pthread", "-Wl,-u,takt_thread_cpu_ns",
                         LIB / "libtakt.a", *flags, "-o", "plug-in.so")
        return self.dir / "plug-in.so"

    def test_dlclose_leaks_nothing(self):
        self.assertEqual(self.run_loader(LIB / "libtakt.so"), "0")
        self.assertEqual(self.run_loader(self.plug_in("-Wl,-z,nodelete")), "0")

    def test_threads_outlive_a_plug_in_that_is_really_unloaded(self):
        self.assertLessEqual(int(self.run_loader(self.plug_in())), 3)

    def test_preload(self):
        self.env["LD_PRELOAD"] = str(LIB / "libtakt-preload.so")
        self.run_loader()

    def test_preload_in_python(self):
        self.env["LD_PRELOAD"] = str(LIB / "libtakt-preload.so")
        self.run_program(sys.executable, "-c", """if True:
            import time
            last = 0
            while "[perf_event]" not in open("/proc/self/maps").read():
                assert last < 5e9
                last = [time.thread_time_ns() for _ in range(10000)][-1]
            for _ in range(10000):
                before, now = time.process_time_ns(), time.thread_time_ns()
                assert max(last, before - 50000) <= now <= time.process_time_ns() + 250000
                last = now
            """)


@plain_only
class Packaging(Case):
    @needs("g++")
    def test_header_is_c99_and_cxx(self):
        source = "#include <takt.h>\nint main(void) { return !takt_thread_cpu_ns(); }\n"
        for compiler, language, standard in ("cc", "c", "c99"), ("g++", "c++", "c++11"):
            self.run_program(compiler, f"-std={standard}", "-pedantic", "-Wall", "-Wextra",
                             "-Werror", f"-I{ROOT}/include", "-x", language, "-", "-x", "none",
                             LIB / "libtakt.a", "-pthread", input=source)
            self.run_program("./a.out")

    def test_exports_only_its_own_names(self):
        for file, table, others in (("libtakt.a", "-g", set()), ("libtakt.so", "-D", set()),
                                    ("libtakt-preload.so", "-D", {"clock_gettime"})):
            listing = self.run_program("nm", table, "--defined-only", LIB / file).stdout
            names = set(re.findall(r"^\w+ [^A] ([^@\n]+)", listing, re.M))
            self.assertIn("takt_thread_cpu_ns", names)
            self.assertEqual({name for name in names if not name.startswith("takt_")}, others)

    def test_depends_on_libc_alone(self):
        for file in "libtakt.so", "libtakt-preload.so":
            listing = self.run_program("readelf", "-d", LIB / file).stdout
            needed = set(re.findall(r"NEEDED.*\[(lib\w+)", listing))
            self.assertEqual(needed - {"libpthread", "libdl"}, {"libc"})

    def test_example_builds_from_the_installed_files(self):
        self.run_program("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", self.dir)
        prefix = self.dir / "usr/local"
        for file in "bin/takt", "lib/libtakt.so", "lib/libtakt.a", "lib/libtakt-preload.so":
            self.assertTrue((prefix / file).is_file(), file)
        self.env.update(PKG_CONFIG_PATH=f"{prefix}/lib/pkgconfig", LD_LIBRARY_PATH=f"{prefix}/lib")
        for static in [], ["--static"]:
            flags = self.run_program("pkg-config", f"--define-variable=prefix={prefix}", "--cflags",
                                     "--libs", *static, "takt").stdout.split()
            self.run_program("cc", ROOT / "examples/thread_clock.c", *flags, *static)
            output = self.run_program("./a.out").stdout
            small, large = map(int, re.findall(r"(\d+) ns", output))
            self.assertTrue(0 < small < large, output)
