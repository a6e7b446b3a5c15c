"""Event syntax in takt record, checked against perf and against workloads of known shape."""

import os
import re
import struct

from support import TAKT, Case, needs, needs_recording, needs_root


@needs_recording
class Events(Case):
    def attrs(self):
        """Each recorded event's type, config, period and `freq` bit."""
        data = (self.dir / "perf.data").read_bytes()
        step, start, size = struct.unpack_from("3Q", data, 16)
        rows = [struct.unpack_from("2I5Q", data, at) for at in range(start, start + size, step)]
        return [(row[0], row[2], row[3], row[6] >> 10 & 1) for row in rows]

    def software_pmu(self, **files):
        """A model sysfs whose PMU `model` has the software type, so that the kernel opens it."""
        folder = self.dir / "sys/bus/event_source/devices/model"
        files = {"type": "1", "format/event": "config:0,1-3", "events/touch": "event=2", **files}
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text + "\n")
        self.env["SYSFS_PATH"] = str(self.dir / "sys")

    def test_terms_come_before_flags(self):
        events = "cpu-clock/freq=99,name=tick/,faults/period=7,call-graph=no/u,minor-faults"
        self.takt("record", "-c", 3, "-e", events, "true")
        self.assertEqual(self.attrs(), [(1, 0, 99, 1), (1, 2, 7, 0), (1, 5, 3, 0)])
        names = [event["name"] for event in self.report()["events"]]
        self.assertIn("faults/period=7,call-graph=no/u", names)

    @needs("perf")
    def test_encodings_are_perfs(self):
        self.software_pmu()
        for event in "model/touch/", "model/event=5/", "model/config=6/":
            said = self.run_program("perf", "stat", "-vv", "-e", event, "true").stderr
            config = int(re.search(r"^ +config +(\w+)", said, re.M)[1], 0)
            self.takt("record", "-e", event, "true")
            self.assertEqual(self.attrs()[0][:2], (1, config))

    def test_an_event_is_sampled_only_on_its_pmus_cpus(self):
        self.software_pmu(cpus="8000")
        self.assertIn("none of the", self.takt("record", "-e", "touch", "true", status=1).stderr)

    @needs_root
    def test_a_tracepoint_takes_terms(self):
        self.takt("record", "-e", "Sched:sched_process_exec/name=starts/", "sh", "-c", "exec env")
        event = self.report()["events"][0]
        self.assertEqual((event["name"], event["samples"]), ("starts", 2))

    @needs_root
    def test_a_pmus_cpus_alone_give_samples(self):
        first = min(os.sched_getaffinity(0))
        self.software_pmu(cpus=str(first))
        for cpu in {first, max(os.sched_getaffinity(0))}:
            self.run_program("taskset", "-c", cpu, TAKT, "record", "-c", 1, "-e", "touch", "true")
            samples = sum(event["samples"] for event in self.report()["events"])
            self.assertEqual(samples > 0, cpu == first)

    def test_a_chips_event_cannot_follow_a_task(self):
        self.software_pmu(cpumask="0")
        self.assertIn("with -a", self.takt("record", "-e", "touch", "true", status=1).stderr)
