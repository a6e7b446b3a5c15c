"""takt list, and portable and vendor names, on this machine and on model sysfs trees."""

import csv
import json
import platform
import struct
import unittest

from support import Case, needs, needs_recording, needs_root

POWER7 = "ibm-0-0x3f-0"
ALDER_LAKE = "intel-6-0x97-0"
POWER7_CODES = {
    "frontend": 0x100F8,
    "backend": 0x4000A,
    "fixed-point": 0x20014,
    "load-store": 0x20012,
    "instruction-fetch": 0x4004C,
    "branch": 0x4004E,
}
needs_x86 = unittest.skipUnless(platform.machine() == "x86_64", "needs libpfm4's x86 tables")


class Posing(Case):
    def pose(self, cpu, files):
        """Makes takt see this CPU, and a sysfs that holds only `files`."""
        devices = self.dir / "sys/bus/event_source/devices"
        for name, text in files.items():
            (devices / name).parent.mkdir(parents=True, exist_ok=True)
            (devices / name).write_text(f"{text}\n")
        self.env.update(SYSFS_PATH=str(self.dir / "sys"), TAKT_CPU_ID=cpu)

    def listed(self, *words):
        return json.loads(self.takt("list", "--format", "json", *words).stdout)["events"]

    def codes(self, *words):
        rows = self.listed(*words)
        return {row["name"]: row["config"] and int(row["config"], 16) for row in rows}

    def refusal(self, event):
        result = self.takt("record", "-e", event, "true", status=None)
        self.assertNotEqual(result.returncode, 0)
        return result.stderr


class List(Posing):
    def test_another_cpus_portable_names(self):
        codes = self.codes("--cpu", "POWER7")
        for name, code in POWER7_CODES.items():
            self.assertEqual(codes["stalled-cycles-" + name], code)
        self.assertIn("power7", self.takt("list", "--cpu", "z80", status=2).stderr)

    def test_sysfs_wins_over_the_model(self):
        files = {"cpu/type": 4, "cpu/format/event": "config:0-19"}
        self.pose(POWER7, {**files, "cpu/events/stalled-cycles-branch": "event=0x123"})
        codes = self.codes("portable")
        self.assertEqual(codes["stalled-cycles-branch"], 0x123)
        self.assertEqual(codes["stalled-cycles-load-store"], 0x20012)

    def test_each_kind_of_core_has_its_own_codes(self):
        files = {"cpu_core/type": 4, "cpu_core/cpus": 0, "cpu_atom/type": 10, "cpu_atom/cpus": 1}
        self.pose(ALDER_LAKE, files)
        rows = self.listed("stalled-cycles-load-store")
        self.assertEqual([row["pmu"] for row in rows], ["cpu_core", "cpu_atom"])
        self.assertNotEqual(rows[0]["config"], rows[1]["config"])

    def test_an_unknown_cpu_keeps_the_generic_events(self):
        self.pose("intel-5-1-0", {"cpu/type": 4})
        rows = {row["name"]: (row["type"], row["config"]) for row in self.listed("portable")}
        self.assertEqual(rows["stalled-cycles-backend"], (0, "0x8"))
        self.assertEqual(rows["stalled-cycles-branch"], (None, None))

    def test_no_pmu(self):
        self.pose(POWER7, {"software/type": 1})
        self.assertIn("no PMU", self.takt("list", "hw").stderr)
        self.assertEqual({row["supported"] for row in self.listed("hw", "portable")}, {False})

    def test_patterns_and_categories(self):
        self.assertEqual(self.codes("M??OR-FAULTS"), {"minor-faults": 5, "major-faults": 6})
        self.assertEqual({row["type"] for row in self.listed("sw", "hwcache")}, {1, 3})
        self.assertIn("no event matches", self.takt("list", "no-such-thing").stderr)
        rows = csv.DictReader(self.takt("list", "--format", "csv", "sw").stdout.splitlines())
        self.assertEqual([row["name"] for row in rows], list(self.codes("sw")))

    @needs("perf")
    def test_software_events_are_perfs(self):
        lines = self.perf("list", "sw").stdout.splitlines()
        theirs = {line.split()[0] for line in lines if "[Software event]" in line}
        self.assertTrue(theirs)
        self.assertLessEqual(theirs, set(self.codes("sw")))

    @needs_root
    def test_a_tracepoint_has_the_id_that_is_recorded(self):
        self.takt("record", "-e", "sched:sched_switch", "true")
        self.assertEqual(self.codes("sched:sched_switc[h]"), {"sched:sched_switch": config(self)})


def config(case):
    """Of the first event in the case's recording."""
    data = (case.dir / "perf.data").read_bytes()
    return struct.unpack_from("Q", data, struct.unpack_from("Q", data, 24)[0] + 8)[0]


@needs_recording
class Names(Posing):
    def test_a_published_portable_name_is_recorded(self):
        self.pose(POWER7, {"cpu/type": 1, "cpu/events/stalled-cycles-backend": "config=5"})
        for event in "stalled-cycles-backend:u", "cpu/Stalled-Cycles-Backend/u":
            self.takt("record", "-e", event, "true")
            self.assertEqual(config(self), 5)

    def test_the_nearest_event_is_named(self):
        self.pose("intel-6-0x8f-0", {"cpu/type": 4})
        gaps = [row for row in self.listed("portable") if "The nearest is" in row["description"]]
        self.assertTrue(gaps)
        for row in gaps:
            self.assertIsNone(row["config"])
            self.assertIn("The nearest is", self.refusal(row["name"]))

    def test_no_pmu_is_said_plainly(self):
        self.pose(POWER7, {"software/type": 1})
        for event in "stalled-cycles-branch", "cpu/stalled-cycles-branch/u", "pm_cmplu_stall:u":
            self.assertIn("no hardware counters (no PMU)", self.refusal(event))

    @needs_x86
    def test_libpfm4_in_both_spellings(self):
        self.pose("intel-6-0x5e-0", {"software/type": 1})
        self.env["LIBPFM_FORCE_PMU"] = "skl"
        self.assertEqual(self.codes("L2_RQSTS.MIS[S]"), {"L2_RQSTS.MISS": 0x3F24})
        for name in "l2_rqsts.miss", "L2_RQSTS:MISS", "skl::L2_RQSTS:MISS:c=1", "L2_TRANS:L2_WB":
            self.assertIn(f"cannot count {name}:", self.refusal(name + ":u"))
        self.assertIn("unknown event", self.refusal("L2_RQSTS.NOTHING"))
