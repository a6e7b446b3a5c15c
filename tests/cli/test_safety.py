"""The guarantees of docs/safety.md."""

import csv
import os
import re
import shutil
import signal
import subprocess

from support import NOBODY, PROGRAMS, TAKT, Case, needs_recording, needs_root
from synthetic import CALLCHAIN, CPU, USUAL, Recording, padded, record, words
from synthetic_sched import SchedRecording
from test_clock import CC, LIB
from test_regions import BUILD

ODD = "=\033]0;ODD\a\x9b"
CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202e]")
FORMULA = re.compile(r" *[-=+@].*ODD")
TABLES = ("text", "json", "csv")
WRITERS = [
    "export --format html -i profile.data -o",
    "export --format folded -i profile.data -o",
    "export --format pprof -i profile.data -o",
    "diff --format html profile.data profile.data -o",
    "sched latency -i sched.data -o",
    "sched timehist -i sched.data --trace",
]
RUNNERS = ["record -o", "stat -o", "regions -o", "regions --trace"]


def string_feature(number, text, prefix=b""):
    data = padded(text)
    return record(80, words(number) + prefix + len(data).to_bytes(4, "little") + data + bytes(4))


def profile_of(path, name="work", offsets=(0x1100,), pid=7):
    made = Recording(fields=USUAL | CPU | CALLCHAIN)
    made.comm(1, pid, name)
    made.mmap(2, pid, 1 << 20, 1 << 20, os.fsencode(path))
    for n, offset in enumerate(offsets):
        made.sample(10 + n, pid, (1 << 20) + offset, chain=[(1 << 20) + offset] * 2)
    return made


def schedule(name):
    made = SchedRecording()
    made.names.update({100: name, 101: name + "2"})
    for n in range(20):
        made.wake(1000 * n, 0, 101 - n % 2, 0)
        made.switch(1000 * n + 500, 0, 100 + n % 2, "S", 101 - n % 2)
    return made


def each_format(command, formats=TABLES):
    return [f"{command} --format {name}" for name in formats]


READERS = [
    *each_format("report -s comm,pid,tgid,dso,symbol,srcline"),
    "report --header",
    "report -g",
    "report -g folded",
    "report -S absent",
    "script --header -F +srcline",
    *each_format("annotate -P --unfold"),
    "annotate absent",
    *each_format("diff perf.data perf.data", TABLES + ("html --source",)),
    "diff -e absent perf.data perf.data",
    *each_format("export", ("folded", "html --source", "folded -e absent")),
]


class Names(Case):
    def check(self, commands, *rest):
        """Returns all that was printed."""
        printed = ""
        for command in commands:
            with self.subTest(command):
                result = self.takt(*command.split(), *rest, status=None, text=False)
                self.assertIn(result.returncode, (0, 1, 2) if "absent" in command else (0, 1))
                text = (result.stdout + result.stderr).decode()
                self.assertEqual([s[:200] for s in text.split("\n") if CONTROL.search(s)], [])
                if "csv" in command:
                    cells = sum(csv.reader(text.splitlines()), [])
                    self.assertEqual([cell for cell in cells if FORMULA.match(cell)], [])
                printed += text
        self.assertIn("ODD", printed)
        return printed

    def test_names_in_a_recording(self):
        made = profile_of(f"/absent/{ODD}\u202e", ODD)
        made.records[:0] = [string_feature(number, ODD) for number in (3, 4, 5, 6, 8, 9)]
        made.records.insert(0, string_feature(11, ODD, prefix=b"\1\0\0\0"))
        made.records.insert(0, record(78, words(2, 1) + padded(ODD)))
        (self.dir / "perf.data").write_bytes(made.pipe_form())
        self.check(READERS + ["sched latency"])

    def test_names_in_tracepoints(self):
        (self.dir / "perf.data").write_bytes(schedule(ODD).pipe_form())
        self.check(
            each_format("sched latency", TABLES + ("html",))
            + each_format("sched latency --pools")
            + each_format("sched timehist --state")
            + each_format("sched timehist -s")
            + ["sched latency --threads --histogram", "sched timehist --trace -", "script"]
        )

    @needs_recording
    def test_names_in_a_program_and_its_source(self):
        source, program = self.dir / f"{ODD}.c", self.dir / ODD
        source.write_text((PROGRAMS / "odd_names.c").read_text().replace("CONTROLS_HERE", ODD))
        self.run_program(*CC, *BUILD, source, LIB / "libtakt.a", "-o", program)
        name = ODD.encode().ljust(len("function_mark"), b"f")
        image = program.read_bytes().replace(b"function_mark", name)
        program.write_bytes(image.replace(b"inlined_marks", name[:-1] + b"i"))
        self.takt("record", "--", program)
        self.assertIn("sink * 31", self.check(READERS))
        by_function = each_format("diff perf.data perf.data", ("text", "json", "html"))
        self.check(by_function, "--symbol", name.decode())
        self.check([f"{c} -o - --" for c in each_format("stat") + each_format("regions")], program)
        self.check(["regions --trace - --", "regions --format html --"], program)

    def test_names_in_counts(self):
        (self.dir / ODD).write_text(f"5,,{ODD},1,100.00,,\n9,,cycles,1,100.00,,\n")
        self.check(each_format("stalls --cpu zen4", TABLES + ("html",)), "-i", ODD)


class SpecialFiles(Case):
    """A FIFO that nobody writes to makes whoever opens it in the usual way wait for ever."""

    def replace_by_fifo(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        os.mkfifo(path)

    def read_all(self, *flags):
        for command in ("report -s srcline", "script", "annotate", "export --format html --source"):
            result = self.takt(*command.split(), *flags, timeout=60, status=None)
            self.assertIn(result.returncode, (0, 1), result.stderr)

    def sample(self, path):
        made = profile_of(path, offsets=range(0x1040, 0x1200, 8))
        (self.dir / "perf.data").write_bytes(made.pipe_form())

    def test_binary_and_jit_map(self):
        for path in ("/program", "/tmp/perf-7.map"):
            self.replace_by_fifo(self.dir / f"root{path}")
        for path in ("/program", "//anon", "/dev/zero", self.dir / "root/program"):
            self.sample(path)
            self.read_all("--symfs", "root")

    def test_source_and_split_dwarf(self):
        shutil.copy(PROGRAMS / "lines.c", self.dir)
        self.run_program("cc", "-g", "-O1", "-gsplit-dwarf", "lines.c", "-o", "lines")
        self.sample(self.dir / "lines")
        self.assertIn("mix", self.takt("script").stdout)
        for path in [self.dir / "lines.c", *self.dir.glob("*.dwo")]:
            self.replace_by_fifo(path)
        self.read_all()

    def test_debug_links(self):
        program, fifo = self.compile("lines.c", "-g", "-O1"), self.dir / "fifo"
        self.sample(program)
        (self.dir / "link").write_bytes(os.fsencode(fifo) + b"\0" + bytes(range(20)))
        self.run_program("objcopy", "--add-section", ".gnu_debugaltlink=link", program)
        self.replace_by_fifo(fifo)
        self.read_all()
        shutil.copy(program, self.dir / "debug")
        self.run_program("objcopy", "--strip-all", "--add-gnu-debuglink=debug", program)
        self.replace_by_fifo(self.dir / "debug")
        self.read_all()

    def test_folder_members(self):
        self.replace_by_fifo(self.dir / "perf.data/data")
        self.takt("report", status=1, timeout=60)

    def test_binary_cut_short_while_it_is_read(self):
        program = self.compile("lines.c", "-g", "-O1")
        listing = self.run_program("nm", program).stdout
        work, main = (int(re.search(rf"(\w+) . {n}\n", listing)[1], 16) for n in ("work", "main"))
        made = profile_of(program, offsets=[work + 1] * 100000 + [main + 1])
        (self.dir / "perf.data").write_bytes(made.pipe_form())
        with subprocess.Popen(
            [TAKT, "script", "-F", "+srcline"], cwd=self.dir, text=True,
            env=dict(self.env, TAKT_THREADS="1"), stdout=subprocess.PIPE, stderr=subprocess.PIPE,
        ) as child:
            child.stdout.readline()
            os.truncate(program, 0)
            said = child.communicate()[1]
        self.assertEqual(child.returncode, 1, said)
        self.assertIn("cut short", said)


class Writes(Case):
    def setUp(self):
        super().setUp()
        (self.dir / "profile.data").write_bytes(profile_of("/absent").pipe_form())
        (self.dir / "sched.data").write_bytes(schedule("work").pipe_form())
        self.precious = self.dir / "private/precious"
        self.precious.parent.mkdir()
        self.precious.write_text("kept")

    def assert_untouched(self):
        found = {path.name: path.read_bytes() for path in self.precious.parent.iterdir()}
        self.assertEqual(found, {"precious": b"kept"})

    def plant(self, name, target):
        (self.dir / name).symlink_to(target)
        os.lchown(self.dir / name, NOBODY, NOBODY)

    def test_failed_runs_keep_the_earlier_file(self):
        for name in ("profile.data", "sched.data"):
            (self.dir / name).write_text("no recording")
        for command in WRITERS + ["stalls -i profile.data -o"]:
            self.takt(*command.split(), self.precious, status=1)
        for command in RUNNERS:
            result = self.takt(*command.split(), self.precious, "--", "./absent", status=None)
            self.assertNotEqual(result.returncode, 0)
        self.assert_untouched()

    def test_abrupt_ends_leave_nothing_behind(self):
        try:
            os.close(os.open(self.dir, os.O_TMPFILE | os.O_RDWR))
        except OSError:
            self.skipTest("this file system has no nameless files")
        os.mkfifo(self.dir / "slow")
        for number in (signal.SIGTERM, signal.SIGKILL):
            command = [TAKT, "export", "--format", "folded", "-i", "slow", "-o", self.precious]
            with subprocess.Popen(command, cwd=self.dir, env=self.env) as child:
                with open(self.dir / "slow", "wb"):
                    child.send_signal(number)
            self.assert_untouched()

    def test_results_never_replace_their_recording(self):
        for command in WRITERS:
            recording = self.dir / re.search(r"\w+\.data", command)[0]
            self.takt(*command.split(), recording, status=2)
            shutil.copy(recording, self.dir / "out.old")
            (self.dir / "out").write_text("earlier")
            self.takt(*command.replace(recording.name, "out.old").split(), "out", status=2)
            self.assertEqual((self.dir / "out.old").read_bytes(), recording.read_bytes())

    @needs_root
    def test_planted_links_and_pipes_are_refused(self):
        self.plant("file", self.precious)
        self.plant("folder", self.precious.parent)
        self.plant("device", "/dev/null")
        (self.dir / "own").symlink_to("file")
        os.mkfifo(self.dir / "pipe")
        os.chown(self.dir / "pipe", NOBODY, NOBODY)
        for command in WRITERS + RUNNERS:
            for name in ("file", "folder/new", "device", "own", "pipe"):
                program = ["--", "true"] * (command in RUNNERS)
                result = self.takt(*command.split(), name, *program, status=1, timeout=60)
                self.assertIn("belongs to another user", result.stderr)
        self.plant("out.old", self.precious)
        for _ in range(2):
            self.takt(*WRITERS[1].split(), "out")
        self.assert_untouched()

    def test_own_links_are_followed(self):
        (self.dir / "folder").symlink_to("private")
        (self.dir / "link").symlink_to("folder/../folder/precious")
        self.takt(*WRITERS[1].split(), "link")
        self.assertIn("work", self.precious.read_text())
        self.assertEqual(self.precious.with_suffix(".old").read_text(), "kept")
        (self.dir / "loop").symlink_to("loop")
        self.takt(*WRITERS[1].split(), "loop", status=1)

    @needs_root
    def test_a_planted_link_does_not_become_the_cache(self):
        (self.dir / "cache").mkdir()
        self.plant("cache/takt", self.precious.parent)
        self.precious.parent.chmod(0o755)
        self.takt("record", "--", self.compile("lines.c"), env=dict(self.env, TAKT_CACHE_MB="0"))
        self.assert_untouched()
        self.assertEqual(self.precious.parent.stat().st_mode & 0o777, 0o755)

    @needs_recording
    def test_takts_at_once_share_the_cache(self):
        program = self.compile("lines.c", "-O1")
        children = [
            subprocess.Popen([TAKT, "record", "-o", f"{n}.data", "--", program], cwd=self.dir,
                             env=self.env, stderr=subprocess.DEVNULL)
            for n in range(3)
        ]
        self.assertEqual([child.wait() for child in children], [0] * 3)
        program.unlink()
        self.assertEqual(list(self.dir.glob("cache/takt/partial-*")), [])
        for n in range(3):
            self.assertIn("work", self.takt("report", "-i", f"{n}.data").stdout)
        if os.geteuid() == 0:
            for entry in self.dir.glob("cache/takt/binary-*"):
                os.chown(entry, NOBODY, NOBODY)
            self.assertNotIn("] work", self.takt("report", "-i", "0.data").stdout)
