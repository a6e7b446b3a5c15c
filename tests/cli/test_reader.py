"""The reader and the timeline, on recordings whose every record the test chose."""

import random
import struct

import synthetic as syn
from support import Case, needs
from synthetic import Recording, record, words


class ReaderCase(Case):
    def read(self, data, *flags):
        (self.dir / "perf.data").write_bytes(data if type(data) is bytes else data.file_form())
        return self.report(*flags)

    def rows(self, data, keys="comm,dso", value="samples", event=0, flags=()):
        rows = self.read(data, "--sort", keys, *flags)["events"][event]["rows"]
        return {tuple(row[key] for key in keys.split(",")): row[value] for row in rows}

    def refusal(self, data):
        (self.dir / "perf.data").write_bytes(data)
        return self.takt("report", status=1).stderr


def busy(count, **options):
    recording = Recording(**options)
    recording.comm(1, 7, "busy")
    recording.mmap(2, 7, 0x1000, 0x1000, "/absent/a")
    for n in range(count):
        recording.sample(10 + n, 7, 0x1000 + n % 0x1000)
    return recording


class Timeline(ReaderCase):
    def test_a_later_mapping_replaces_part_of_an_earlier_one(self):
        recording = busy(0)
        for time in 5, 20:
            for ip in 0x1100, 0x1500, 0x1900:
                recording.sample(time, 7, ip)
        # It comes last in the file, as another CPU's buffer may.
        recording.mmap(10, 7, 0x1400, 0x400, "/absent/b")
        self.assertEqual(self.rows(recording, "dso"), {("a",): 5, ("b",): 1})

    def test_fork_copies_and_exec_clears(self):
        recording = busy(0)
        recording.fork(10, 8, 7)
        recording.mmap(11, 7, 0x1000, 0x1000, "/absent/parent-only")
        recording.sample(12, 8, 0x1000)
        recording.comm(13, 8, "new", is_exec=True)
        recording.sample(14, 8, 0x1000)
        self.assertEqual(self.rows(recording), {("busy", "a"): 1, ("new", None): 1})

    def test_a_task_found_running_inherits_no_mappings(self):
        recording = busy(0)
        recording.fork(3, 8, 7, found=True)
        recording.comm(3, 8, "other")
        recording.sample(12, 8, 0x1000)
        self.assertEqual(self.rows(recording), {("other", None): 1})

    def test_a_reused_id_starts_afresh(self):
        recording = busy(1)
        recording.comm(20, 9, "shell")
        recording.fork(21, 7, 9)
        recording.sample(22, 7, 0x1000)
        self.assertEqual(self.rows(recording), {("busy", "a"): 1, ("shell", None): 1})

    def test_without_times_the_file_order_counts(self):
        recording = busy(3, fields=syn.IP | syn.TID, timed=False)
        recording.comm(0, 7, "renamed")
        recording.sample(0, 7, 0x1000)
        self.assertEqual(self.rows(recording), {("busy", "a"): 3, ("renamed", "a"): 1})
        self.assertIsNone(self.read(recording)["duration_ns"])

    def test_wall_time_spans_all_records(self):
        recording = busy(3)
        recording.comm(0, 1, "synthesised")
        recording.add(4, struct.pack("<IIII", 7, 1, 7, 1) + words(5001), 5001)
        self.assertEqual(self.read(recording)["duration_ns"], 5000)

    def test_script_merges_cpus_without_rounds(self):
        rng = random.Random(3)
        recording = Recording()
        clocks = [1] * 9
        for _ in range(150):
            cpu = rng.randrange(len(clocks))
            for _ in range(rng.choice([1, 20, 900])):
                clocks[cpu] += rng.randrange(50)
                recording.sample(clocks[cpu], 7, 0, period=len(recording.records) + 1)
        expected = sorted(struct.unpack("<QQQ", sample[24:])[::2] for sample in recording.records)
        self.read(recording)
        for threads in "1", "5":
            self.env["TAKT_THREADS"] = threads
            periods = self.takt("script", "-F", "period").stdout.split()
            self.assertEqual([int(word) for word in periods], [period for _, period in expected])


class SampleFields(ReaderCase):
    def test_group_members_get_their_own_advance(self):
        recording = busy(
            0, events=[syn.CPU_CLOCK, syn.PAGE_FAULTS], fields=syn.USUAL | syn.READ, read_format=12
        )
        for n in range(1, 5001):
            recording.sample(10 + n, 7, 0x1000, read=[2, 700 * n, 1, 3 * (n // 10), 2])
        events = self.read(recording)["events"]
        totals = [(event["samples"], event["period"]) for event in events]
        self.assertEqual(totals, [(5000, 3500000), (500, 1500)])
        periods = self.takt("script", "-F", "period").stdout.split()
        self.assertEqual(sorted(periods), ["3"] * 500 + ["700"] * 5000)

    def test_a_deferred_user_stack_joins_its_samples(self):
        recording = busy(0, fields=syn.USUAL | syn.CALLCHAIN)
        for time, cookie in (10, 77), (11, 77), (13, 78):
            chain = [syn.CONTEXT_KERNEL, 2**63, syn.CONTEXT_DEFERRED, cookie]
            recording.sample(time, 7, 2**63, mode=syn.KERNEL, chain=chain)
        recording.add(22, words(77, 1, 0x1010), 12, 7, 7)
        self.assertEqual(self.rows(recording, "dso", "children_period")[("a",)], 2000)
        self.assertEqual(self.read(recording)["quality"]["truncated_stacks"], 1)

    def test_a_return_address_at_the_end_belongs_to_the_call(self):
        recording = busy(0, fields=syn.USUAL | syn.CALLCHAIN)
        recording.mmap(3, 7, 0x2000, 0x1000, "/absent/b")
        recording.sample(10, 7, 0x2000, chain=[syn.CONTEXT_USER, 0x2000, 0x2000])
        rows = self.rows(recording, "dso", "children_period")
        self.assertEqual(rows, {("a",): 1000, ("b",): 1000})

    def test_callers_come_from_the_branch_record_in_lbr_mode(self):
        fields = syn.USUAL | syn.CALLCHAIN | syn.BRANCH_STACK
        recording = busy(0, fields=fields, branches=1 << 11)
        recording.mmap(3, 7, 0x2000, 0x1000, "/absent/b")
        recording.sample(10, 7, 0x2010, branches=[0x1010, 0x2000, 0])
        self.assertEqual(self.rows(recording, "dso", "children_period")[("a",)], 1000)

    def test_closing_loss_totals_are_not_counted_twice(self):
        recording = busy(1)
        recording.add(2, words(1, 40), 20)
        recording.add(13, words(45), 0)
        recording.add(13, words(2), 21)
        self.assertEqual(self.read(recording)["quality"]["lost_samples"], 47)

    def test_cycles_become_time_whatever_the_sleeps(self):
        recording = Recording(events=[syn.CYCLES])
        for n in range(1000):
            recording.sample(10**6 * (n + n // 3 * 50), 7, 0, period=2500000)
        self.read(recording)
        self.assertRegex(self.takt("report").stdout, r"~ ?1\.00\d* s")


class Forms(ReaderCase):
    def test_records_may_straddle_compressed_blocks_of_both_forms(self):
        recording = busy(9000)
        packed = syn.zstd_frame(b"".join(recording.records))
        pieces = [packed[at:at + 1001] for at in range(0, len(packed), 1001)]
        for wrap in (
            lambda piece: record(81, piece),
            lambda piece: record(83, words(len(piece)) + syn.padded(piece)),
        ):
            data = recording.pipe_form(b"".join(wrap(piece) + record(68) for piece in pieces))
            self.assertEqual(self.rows(data), {("busy", "a"): 9000})
            self.assertTrue(self.read(data)["quality"]["complete"])

    def test_endless_expansion_is_refused(self):
        start = syn.zstd_frame(struct.pack("<IHH", 200, 0, 65528))
        # Each round: one record's header, and then a run of zeros for its body.
        header = start[6:]
        body = struct.pack("<I", 65520 << 3 | 2)[:3] + b"\0"
        data = record(81, start + body + (header + body) * 4000)
        self.assertIn("expands more than", self.refusal(busy(0).pipe_form(data)))

    def test_unknown_records_and_payloads_are_skipped(self):
        recording = busy(2)
        decoy = recording.records[-1]
        recording.records += [record(99, bytes(24)), record(71, words(len(decoy), 0)), decoy, decoy]
        self.assertEqual(self.rows(recording), {("busy", "a"): 3})

    def test_a_cut_file_gives_every_whole_sample(self):
        recording = busy(6000)
        size = len(recording.records[-1])
        rng = random.Random(2)
        for data in recording.file_form(), recording.pipe_form():
            for _ in range(4):
                gone = rng.randrange(5999)
                report = self.read(data[:len(data) - gone * size - rng.randrange(1, size)])
                self.assertEqual(report["events"][0]["samples"], 5999 - gone)
                self.assertFalse(report["quality"]["complete"])
                self.assertIn("cut off", self.takt("report").stderr)

    def test_a_killed_perf_leaves_no_data_size(self):
        data = bytearray(busy(5).file_form())
        data[48:56] = bytes(8)
        data[72] = 0xFC
        self.assertEqual(self.rows(bytes(data)), {("busy", "a"): 5})
        self.assertIn("killed", self.takt("report").stderr)

    def test_a_damaged_sample_is_left_out_and_told(self):
        recording = busy(2)
        recording.records.insert(3, record(9, bytes(8)))
        report = self.read(recording)
        self.assertEqual(report["events"][0]["samples"], 2)
        self.assertFalse(report["quality"]["complete"])

    def test_other_files_are_refused_with_the_cause(self):
        for data, cause in (
            (b"", "empty"),
            (b"#!/bin/sh\n" * 20, "not a perf.data"),
            (b"2ELIFREP" + bytes(200), "big-endian"),
            (b"\x1f\x8b" + bytes(200), "zcat"),
            (b"PERFILE2" + words(104), "header is cut off"),
            (busy(1).file_form()[:150], "list of events"),
            (b"PERFILE2" + words(16), "before it describes any event"),
        ):
            self.assertIn(cause, self.refusal(data))
        self.assertIn("takt record", self.takt("report", "-i", "absent", status=1).stderr)

    @needs("perf")
    def test_what_perf_writes_gives_what_perf_reads(self):
        loop = "for n in 1 2; do (i=0; while [ $i -lt 40000 ]; do i=$((i+1)); done) & done; wait"
        quick = "-q", "--no-bpf-event", "-N", "-g"
        for number, flags in enumerate((
            ["-e", "cpu-clock:u", "--threads"],
            ["-e", "cpu-clock:u", "--threads", "-z"],
            ["-e", "cpu-clock:u,page-faults:u", "-z", "-d", "-W", "--user-regs", "--intr-regs"],
        )):
            with self.subTest(flags):
                name = f"{number}.data"
                self.perf("record", *quick, "-o", name, *flags, "sh", "-c", loop)
                periods = self.perf("script", "-i", name, "-F", "period").stdout.split()
                events = self.report("-i", name)["events"]
                self.assertGreater(len(periods), 10)
                self.assertEqual(sum(event["samples"] for event in events), len(periods))
                self.assertEqual(sum(event["period"] for event in events), sum(map(int, periods)))


class Filters(ReaderCase):
    def samples(self, *flags):
        return self.read(busy(1001), *flags)["events"][0]["samples"]

    def test_time_ranges(self):
        self.assertEqual(self.samples("--time", "0.000000010,0.000000019"), 10)
        self.assertEqual(self.samples("--time", ",0.00000001 0.000001,"), 12)
        self.assertEqual(self.samples("--time", "10%/2"), 100)
        self.assertEqual(self.samples("--time", "0%-50%,50%-100%"), 1001)
        for wrong in "", "2,1", "x", "10%/11", "10%/0", "1,2,3", "0.0000000001":
            self.assertIn("--time", self.takt("report", "--time", wrong, status=2).stderr)

    def test_a_cpu_filter_needs_the_cpu_in_samples(self):
        self.read(busy(1))
        self.assertIn("--sample-cpu", self.takt("report", "-C", "0", status=1).stderr)
