"""takt doctor, against the kernel's settings and what takt record really does."""

import json
import resource
from pathlib import Path

from support import PARANOID, TAKT, Case, needs, needs_recording, needs_root

JSON = ("doctor", "--format", "json")


def checks(result):
    return {check["name"]: check for check in json.loads(result.stdout)["checks"]}


class Doctor(Case):
    def assert_agrees_with_record(self, takt):
        found = checks(takt(*JSON, status=None))
        for name, flags in {
            "sampling": [],
            "kernel_sampling": ["-e", "cpu-clock:k"],
            "system_sampling": ["-a"],
            "tracepoints": ["-e", "sched:sched_switch"],
        }.items():
            with self.subTest(name):
                works = takt("record", *flags, "--", "true", status=None).returncode == 0
                self.assertEqual(found[name]["status"], "ok" if works else "no")
                self.assertEqual(found[name]["fix"] is None, works)
        return found

    @needs_root
    def test_root(self):
        found = self.assert_agrees_with_record(self.takt)
        depth = Path("/proc/sys/kernel/perf_event_max_stack").read_text().strip()
        self.assertIn(f" {depth} frames", found["stack_depth"]["detail"])

    def test_ordinary_user(self):
        found = self.assert_agrees_with_record(self.takt_as_user)
        if PARANOID == 2:
            self.assertIn("perf_event_paranoid=1", found["kernel_sampling"]["fix"])
            self.assertIn("perf_event_paranoid=0", found["system_sampling"]["fix"])
            self.assertEqual(found["kernel_symbols"]["status"], "no")

    @needs_recording
    def test_changes_nothing(self):
        mounts = Path("/proc/self/mounts")
        before = mounts.read_text().count("tracefs")
        self.assertRegex(self.takt("doctor").stdout, r"(?m)^cache folder +ok +/.*/cache/takt$")
        self.assertEqual(list(self.dir.iterdir()), [])
        self.assertEqual(mounts.read_text().count("tracefs"), before)

    @needs_root
    @needs("unshare", "setpriv")
    def test_leaves_no_tracefs_under_debugfs(self):
        script = """mount -t tmpfs none /sys/kernel/tracing &&
            mount -t debugfs none /sys/kernel/debug || exit 0
            grep -c tracefs /proc/self/mounts
            setpriv --bounding-set -sys_admin "$0" list tracepoint >&2
            setpriv --bounding-set -sys_admin "$0" doctor >&2
            grep -c tracefs /proc/self/mounts"""
        counts = self.run_program("unshare", "-m", "sh", "-c", script, TAKT,
                                  status=None).stdout.split()
        if not counts:
            self.skipTest("cannot mount debugfs in a private namespace")
        self.assertEqual(counts[1], counts[0])

    @needs_recording
    def test_seccomp(self):
        deny = self.compile("deny_perf.c")
        for action, cause in (("kill", "seccomp"), ("deny", "security policy")):
            found = checks(self.run_program(deny, action, TAKT, *JSON, status=1))
            self.assertEqual(found["sampling"]["status"], "no")
            self.assertIn(cause, found["sampling"]["detail"])
            self.assertIn("PERFMON", found["sampling"]["fix"])
            self.assertEqual(found["locked_memory"]["status"], "untested")
            self.assertEqual(found["fast_clock"]["status"], "limited")
            self.assertEqual(found["cache"]["status"], "ok")
        self.assertEqual(list(self.dir.iterdir()), [deny])

    def test_few_descriptors(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200))

        found = checks(self.takt(*JSON, status=None, preexec_fn=limit))["descriptors"]
        self.assertEqual(found["status"], "limited")
        self.assertIn("200", found["detail"])
        self.assertIn("prlimit", found["fix"])

    @needs_recording
    def test_rate_is_limited_only_by_the_kernel(self):
        most = int(Path("/proc/sys/kernel/perf_event_max_sample_rate").read_text())
        found = checks(self.takt(*JSON))["sample_rate"]
        self.assertEqual(found["status"], "ok" if most >= 4000 else "limited")

    def test_little_locked_memory(self):
        options = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_MEMLOCK, (0, 0))}
        self.takt_as_user("record", "true", **options)
        header = self.report("--header")["header"]
        rate = header["events"][0]["sample_frequency"]
        if rate == 999:
            self.skipTest("the kernel's own allowance is ample")
        found = checks(self.takt_as_user(*JSON, **options))["locked_memory"]
        self.assertEqual(found["status"], "limited")
        self.assertIn(f" {rate} Hz", found["detail"])

    def test_unusable_cache(self):
        (self.dir / "cache").write_text("")
        found = checks(self.takt(*JSON, status=None))["cache"]
        self.assertEqual(found["status"], "no")
        self.assertIn("XDG_CACHE_HOME", found["fix"])

    def test_wrong_usage(self):
        self.assertIn("text or json", self.takt("doctor", "--format", "csv", status=2).stderr)
        self.takt("doctor", "extra", status=2)
