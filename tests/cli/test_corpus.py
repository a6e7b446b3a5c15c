"""Public recordings from many kernels, against the figures on which two perfs agree."""

import json
import random
import subprocess

from support import SHARED, Case, needs_shared

CORPUS = SHARED / "corpus"


def samples_by(key, report):
    counts = {}
    for event in report["events"]:
        for row in event["rows"]:
            counts[row[key]] = counts.get(row[key], 0) + row["samples"]
    return counts


def total(key, report):
    return sum(event[key] for event in report["events"])


@needs_shared
class Corpus(Case):
    def expected(self):
        return json.loads((CORPUS / "expected.json").read_text()).items()

    def test_every_file_gives_the_expected_figures(self):
        for name, expected in self.expected():
            with self.subTest(name):
                report = self.report("-i", CORPUS / name, "--sort", "comm,dso")
                self.assertTrue(report["quality"]["complete"])
                for key in expected.keys() & {"samples", "period"}:
                    self.assertEqual(total(key, report), expected[key], key)
                for key in expected.keys() & {"comm", "dso"}:
                    counts = samples_by(key, report)
                    self.assertEqual({n: counts.get(n) for n in expected[key]}, expected[key])

    def test_script_prints_every_sample_in_time_order(self):
        for name, expected in self.expected():
            with self.subTest(name):
                text = self.takt("script", "-i", CORPUS / name, "--ns", "-F", "time").stdout
                times = [int(word.strip(":").replace(".", "")) for word in text.split()]
                self.assertEqual(len(times), expected["samples"])
                self.assertEqual(times, sorted(times))

    def test_a_pipe_gives_what_the_file_gives(self):
        for name in "perf.data.callgraph-3.8", "fibo.compressed2.pipe.data":
            with subprocess.Popen(["cat", CORPUS / name], stdout=subprocess.PIPE) as cat:
                piped = self.report("-i", "-", stdin=cat.stdout)
            self.assertEqual(piped["events"], self.report("-i", CORPUS / name)["events"])

    def test_hardware_traces_are_named_as_not_decoded(self):
        for name in "perf.data.intel_pt-4.14", "perf.data.piped.intel_pt-4.14":
            self.assertIn("does not decode", self.takt("report", "-i", CORPUS / name).stderr)

    def test_damage_gives_a_result_or_an_error(self):
        rng = random.Random(1)
        for name, _ in self.expected():
            data = bytearray((CORPUS / name).read_bytes()[:300000])
            for _ in range(20):
                data[int(len(data) * rng.random() ** 3)] = rng.randrange(256)
            (self.dir / "perf.data").write_bytes(data)
            with self.subTest(name):
                result = self.takt(rng.choice(["report", "script"]), status=None)
                self.assertIn(result.returncode, (0, 1), result.stderr)
                if result.returncode:
                    self.assertIn("takt: ", result.stderr)
