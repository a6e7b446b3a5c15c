"""takt report, against perf and against a program whose call chains are known."""

import collections
import csv
import fcntl
import io
import os
import pty
import re
import struct
import termios

from support import SHARED, Case, needs, needs_shared

OURS = ("main", "wide", "deep", "spin")


class Usage(Case):
    def test_what_is_not_taken_is_refused_by_name(self):
        for *arguments, named in [
            ("--sort", "comm,mispredict", "mispredict"),
            ("-g", "graph,address", "address"),
            ("-g", "graph,101", "101"),
            ("--hierarchy", "--hierarchy"),
            ("--percent-limit", "nan", "nan"),
            ("--percentage", "both", "both"),
            ("--format", "xml", "xml"),
            ("--format", "csv", "-g", "folded", "CSV"),
        ]:
            with self.subTest(arguments):
                self.assertIn(named, self.takt("report", *arguments, status=2).stderr)


@needs("perf", "cc")
class Recorded(Case):
    def record(self, *flags, name=b"shape", link=()):
        plain = ("-O0", "-fno-omit-frame-pointer")
        twin = self.compile("report_shape.c", *plain, "-c", "-DTWIN", output="twin.o")
        program = self.compile("report_shape.c", *plain, twin, *link, output="shape")
        flags = flags or ("-g", "-c", "250000")
        result = self.perf(
            "record", "-qN", "-o", "perf.data", "--no-bpf-event", "-e", "cpu-clock:u", *flags,
            "--", program, os.fsdecode(name), status=None,
        )
        if result.returncode:
            self.skipTest("perf cannot record here")

    def rows(self, *arguments):
        return self.report(*arguments)["events"][0]["rows"]

    def text(self, *arguments):
        return self.takt("report", *arguments).stdout

    def on_terminal(self, lines, columns, *arguments):
        reader, writer = pty.openpty()
        fcntl.ioctl(writer, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))
        with open(reader, "rb", buffering=0) as screen:
            self.takt("report", *arguments, stdout=writer)
            os.write(writer, b"END")
            shown = b""
            while not shown.endswith(b"END"):
                shown += screen.read(65536)
            os.close(writer)
        return shown[:-3].decode().splitlines()

    def test_totals_equal_a_count_of_perf_scripts_stacks(self):
        self.record()
        own, total = collections.Counter(), collections.Counter()
        for sample in self.perf("script", "-F", "ip,sym").stdout.strip().split("\n\n"):
            names = [line.split()[1] for line in sample.strip().splitlines()]
            own.update(names[:1])
            total.update(set(names))
        rows = self.rows("-s", "sym")
        for name in OURS:
            (row,) = [row for row in rows if row["symbol"] == name]
            self.assertEqual(row["samples"], own[name])
            self.assertEqual(row["children_period"], total[name] * 250000)
        twins = [row["samples"] for row in rows if row["symbol"] == "twin"]
        self.assertEqual((len(twins), sum(twins)), (2, own["twin"]))

    def test_folded_chains_equal_perfs(self):
        def chains(text):
            found = collections.Counter()
            for count, chain in re.findall(r"^(\d+) (\S+)$", text, re.M):
                names = tuple(name for name in chain.split(";") if name in OURS)
                if "spin" in names:
                    found[names] += int(count)
            return found

        self.record()
        for order in ("caller", "callee"):
            flags = ("--stdio", "--no-children", "-S", "spin", "-g", f"folded,0,{order},count")
            ours = chains(self.text(*flags))
            self.assertEqual(ours, chains(self.perf("report", *flags).stdout))
            chain = ("main", "deep", "deep", "deep", "spin")
            self.assertIn(chain if order == "caller" else chain[::-1], ours)

    def test_trees_show_who_called(self):
        self.record()
        flags = ("--no-children", "-S", "spin", "-g")
        text = self.text(*flags, "graph,5")
        self.assertRegex(text, r"[|`]- deep\n[ |]+deep\n[ |]+deep\n[ |]+main\n")
        self.assertRegex(text, r"[|`]- wide\n[ |]+main\n")
        shares = re.findall(r"([\d.]+)%.*[|`]- ", self.text(*flags, "fractal,5"))
        self.assertAlmostEqual(sum(map(float, shares)), 100, delta=0.02)
        self.assertEqual(self.text(*flags, "flat,5,1").count(" main\n"), 1)
        (row,) = self.rows(*flags, "graph")
        callers = {n["symbol"]: n["samples"] for n in row["call_graph"] if n["depth"] == 1}
        self.assertEqual(set(callers), {"wide", "deep"})
        self.assertEqual(sum(callers.values()), row["samples"])

    def test_formats_agree_and_do_not_depend_on_threads(self):
        self.record()
        expected = [(row["samples"], row["period"]) for row in self.rows()]
        table = csv.DictReader(io.StringIO(self.text("--format", "csv")))
        self.assertEqual([(int(row["samples"]), int(row["period"])) for row in table], expected)
        lines = self.text("-q", "-n", "--show-total-period", "-g", "none").splitlines()
        figures = [tuple(map(int, re.search(r"(\d+) +(\d+)  \D", x).groups())) for x in lines]
        self.assertEqual(figures, expected)
        outputs = {
            self.takt("report", env=dict(self.env, TAKT_THREADS=count)).stdout for count in "135"
        }
        self.assertEqual(len(outputs), 1)

    def test_shares_follow_filters_and_limits(self):
        def shares(*flags):
            text = self.text("-q", "--no-children", "-g", "none", *flags)
            return [float(share) for share in re.findall(r"([\d.]+)%", text)]

        self.record()
        every = shares()
        self.assertLess(shares("-S", "spin")[0], 100)
        self.assertIn(shares("-S", "spin")[0], every)
        self.assertEqual(shares("-S", "spin", "--percentage", "relative"), [100])
        self.assertEqual(shares("-s", "dso", "-s", "tgid", "--time", "0%-50%"), [100])
        self.assertEqual(shares("--percent-limit", "12.345"), [x for x in every if x > 12.345])
        for row in self.rows("--max-stack", "1", "--no-inline"):
            self.assertEqual(row["children_period"], row["period"])

    def test_only_a_terminal_shortens_the_table(self):
        self.record()
        count = len(self.rows())
        shown = self.on_terminal(13, 64)
        self.assertLess(len(shown), 13)
        self.assertLessEqual(max(map(len, shown)), 64)
        rows = [line for line in shown if re.match(r" *[\d.]+%", line)]
        self.assertIn(f"... {count - len(rows)} more row", "\n".join(shown))
        own = [float(re.findall(r"([\d.]+)%", row)[1]) for row in rows]
        self.assertEqual(own, sorted(own, reverse=True))
        flags = ("--stdio", "-g", "none")
        self.assertEqual(self.on_terminal(13, 64, *flags), self.text(*flags).splitlines())

    def test_names_stay_text(self):
        self.record(name=b'=a,"\x1b[2J\xff\n')
        self.assertEqual(self.rows()[0]["comm"], '=a,"\x1b[2J\\xff\n')
        self.assertIn('=a,"\\x1b[2J\\xff\\x0a', self.text())
        first = next(csv.DictReader(io.StringIO(self.text("--format", "csv"))))
        self.assertEqual(first["comm"], "'=a,\"\\x1b[2J\\xff\\x0a")

    def test_functions_without_names_have_their_address(self):
        self.record("-c", "250000", link=("-s",))
        rows = [row for row in self.rows() if row["dso"] == "shape"]
        self.assertEqual({row["symbol"] for row in rows}, {None})
        self.assertGreaterEqual(len({row.get("address") for row in rows}), 4)
        self.assertIsNone(rows[0]["children_period"])
        self.assertIn(f"[shape+{rows[0]['address']}]", self.text())
        self.assertIn("no call chains", self.takt("report", "-g").stderr)

    def test_an_empty_report_says_why(self):
        self.record()
        self.assertIn("passes the filters", self.takt("report", "-c", "nobody").stderr)
        self.assertEqual(self.rows("-c", "nobody"), [])
        self.record("-c", "900000000000")
        self.assertIn("has no samples", self.takt("report").stderr)

    def test_header(self):
        self.record()
        text = self.text("--header-only")
        self.assertIn(os.uname().release, text)
        self.assertNotIn("Quality", text)
        self.assertTrue(self.text("--header").startswith(text))
        self.assertEqual(self.report("--header")["header"]["arch"], os.uname().machine)


@needs_shared
class Corpus(Case):
    def test_time_from_cycles_is_marked_as_an_estimate(self):
        estimates = 0
        for path in sorted((SHARED / "corpus").glob("perf.data.*")):
            result = self.takt("report", "-i", path, "-g", "none", "-s", "cpu", status=None)
            if result.returncode:
                continue
            events = self.report("-i", path, "-s", "cpu")["events"]
            is_estimate = any(event["time_is_estimate"] and event["period"] for event in events)
            self.assertEqual(bool(re.search(r"% +~\d", result.stdout)), is_estimate, path)
            estimates += is_estimate
        self.assertGreater(estimates, 0)
