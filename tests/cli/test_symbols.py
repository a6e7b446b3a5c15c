"""Names for chosen addresses, in recordings written here, against what binutils says."""

import lzma
import os
import platform
import re
import shutil
import struct
import subprocess
import time
import unittest
from collections import Counter

from support import NOBODY, PERF, TAKT, Case, needs, needs_root
from synthetic import zstd_frame

BASE = 0x7F0000000000
PID = 4242
X86 = platform.machine() == "x86_64"
NAMES = ["private_one", "private_two", "exported", "main"]


def record(kind, misc, body):
    body += b"\0" * (-len(body) % 8)
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


@needs("objdump", "objcopy", "readelf")
class Symbols(Case):
    def output(self, *command):
        return self.run_program(*command).stdout

    def functions(self, path, objdump="objdump"):
        """The file offset of each label in the disassembly."""
        labels = r"^[0-9a-f]+ <(.+)> \(File Offset: 0x([0-9a-f]+)\):"
        found = re.findall(labels, self.output(objdump, "-dF", path), re.M)
        return {name: int(offset, 16) for name, offset in found}

    def write_recording(self, path, offsets, by_id=True):
        misc, identity = 2, struct.pack("<IIQQ", 0, 0, path.stat().st_ino, 0)
        if by_id:
            found = re.search(r"Build ID: (\w+)", self.output("readelf", "-n", path))
            build_id = bytes.fromhex(found[1])
            misc, identity = 2 | 1 << 14, struct.pack("<I20s", len(build_id), build_id)
        mapping = struct.pack("<IIQQQ24sII", PID, PID, BASE, 1 << 30, 0, identity, 5, 2)
        data = record(10, misc, mapping + bytes(path) + b"\0")
        for offset in offsets:
            data += record(9, 2, struct.pack("<QII", BASE + offset, PID, PID))
        self.write_records(data)

    def write_records(self, data):
        attr = struct.pack("<IIQQQ", 1, 64, 0, 1, 3).ljust(80, b"\0")
        header = struct.pack("<8s6Q", b"PERFILE2", 104, 80, 104, 80, 184, len(data))
        (self.dir / "perf.data").write_bytes(header.ljust(104, b"\0") + attr + data)

    def names(self, *flags):
        report = self.report("--sort", "symbol", *flags)
        self.quality = report["quality"]
        counts = Counter()
        for row in report["events"][0]["rows"]:
            counts[row["symbol"]] += row["samples"]
        return counts

    def prepare(self, *flags, by_id=True, **options):
        """Builds the program and samples it. Returns it and the counts that are right."""
        program = self.compile("symbols.c", "-O1", "-Wl,--build-id", *flags, **options)
        objdump = options.get("compiler", "cc").replace("gcc", "cc").replace("cc", "objdump")
        functions = self.functions(program, objdump)
        expected = Counter({name: count for count, name in enumerate(NAMES, 1)})
        offsets = [functions[name] + 4 for name in expected.elements()]
        self.write_recording(program, offsets, by_id)
        return program, expected

    def assert_no_names(self, *flags):
        self.assertFalse(set(self.names(*flags)) & set(NAMES))

    def check_stubs(self, program, objdump="objdump"):
        """The truth is where the compiled calls lead, in the order that the source makes them."""
        calls = r"\t(?:call|bl)\s+[0-9a-f]+ <.*> \(File Offset: 0x([0-9a-f]+)\)"
        targets = {}
        for caller, callee, count in [("private_one", "puts", 1), ("private_two", "getenv", 2)]:
            code = self.output(objdump, "-F", f"--disassemble={caller}", program)
            targets[callee + "@plt"] = [int(re.findall(calls, code)[0], 16) + 4] * count
        self.write_recording(program, sum(targets.values(), []))
        self.assertEqual(self.names(), {name: len(at) for name, at in targets.items()})

    def test_every_linker(self):
        layouts = [["-fPIE", "-pie"], ["-fno-PIE", "-no-pie"], ["-Wl,-z,now"]]
        for linker in ["bfd", "gold", "lld", "mold"]:
            for layout in layouts:
                if shutil.which("ld." + linker):
                    with self.subTest(linker=linker, layout=layout):
                        program, expected = self.prepare("-fuse-ld=" + linker, *layout)
                        self.assertEqual(self.names(), expected)
                        self.check_stubs(program)

    @unittest.skipUnless(X86, "needs x86-64")
    def test_stubs_with_branch_tracking(self):
        self.check_stubs(self.prepare("-fcf-protection", "-Wl,-z,ibtplt")[0])

    @needs("aarch64-linux-gnu-gcc")
    def test_arm64(self):
        program, expected = self.prepare(compiler="aarch64-linux-gnu-gcc")
        self.assertEqual(self.names(), expected)
        self.check_stubs(program, "aarch64-linux-gnu-objdump")

    @needs("clang", "ld.lld")
    def test_32_bit_thumb_code_with_labels_and_no_sizes(self):
        (self.dir / "thumb.s").write_text(
            ".thumb\n.globl _start\n.type _start, %function\n_start: nop\n nop\n.word 0\n nop\n"
            ".type sized, %function\nsized: nop\nlabel: nop\n.size sized, 4\n nop\n"
        )
        flags = ["--target=armv7-linux-gnueabi", "-nostdlib", "-static", "-fuse-ld=lld"]
        self.run_program("clang", *flags, "-Wl,--build-id", "thumb.s", "-o", "thumb")
        text = re.search(r"\.text +\w+ +\w+ (\w+)", self.output("readelf", "-SW", "thumb"))
        start = int(text[1], 16)
        self.write_recording(self.dir / "thumb", range(start, start + 16, 2))
        self.assertEqual(self.names(), {"_start": 5, "sized": 2, None: 1})

    def check_module(self, name, pack):
        module = self.compile("symbols.c", "-O1", "-c", output="demo.ko")
        code = self.output("objdump", "-d", "-j", ".text", module)
        start = 0xFFFFFFFFC0000000
        mapping = struct.pack("<iIQQQ", -1, 0, start, 1 << 16, 0)
        data = record(1, 1, mapping + f"/{name}\0".encode())
        (self.dir / name).write_bytes(pack(module.read_bytes()))
        for address in re.findall(r"^([0-9a-f]+) <\w+>:", code, re.M):
            data += record(9, 1, struct.pack("<QII", start + int(address, 16), PID, PID))
        self.write_records(data)
        self.assertEqual(self.names("--symfs", self.dir), dict.fromkeys(NAMES, 1))

    def test_module_file(self):
        self.check_module("demo.ko", bytes)
        self.check_module("demo.ko.xz", lzma.compress)

    def test_zstd_module_file(self):
        self.check_module("demo.ko.zst", lambda data: zstd_frame(data + bytes(1 << 17)) + b"\1\0\0")
        os.truncate(self.dir / "demo.ko.zst", 500)
        self.assert_no_names("--symfs", self.dir)

    def test_a_filter_needs_no_symbol_version(self):
        program, expected = self.prepare()
        self.run_program("objcopy", "--redefine-sym=exported=exported@@V1",
                         "--redefine-sym=private_one=exported@plt", program)
        for name in ["exported", "exported@@V1"]:
            self.assertEqual(self.names("--symbols", name), {"exported@@V1": expected["exported"]})

    def test_stripped_code_is_not_credited_to_a_neighbour(self):
        program, expected = self.prepare("-rdynamic")
        self.run_program("strip", program)
        names = self.names()
        self.assertEqual({name: names[name] for name in NAMES if name in names},
                         {"exported": expected["exported"], "main": expected["main"]})
        rows = self.report("--sort", "symbol")["events"][0]["rows"]
        self.assertEqual(sorted(row["samples"] for row in rows), sorted(expected.values()))

    def test_debug_link_is_checked(self):
        program, expected = self.prepare("-Wl,--build-id=none", by_id=False)
        debug = self.dir / "symbols.debug"
        self.run_program("objcopy", "--only-keep-debug", program, debug)
        functions = self.functions(program)
        self.run_program("objcopy", "-S", f"--add-gnu-debuglink={debug}", program)
        self.write_recording(program, [functions[n] for n in expected.elements()], by_id=False)
        self.assertEqual(self.names(), expected)
        debug.write_bytes(debug.read_bytes() + b"\0")
        self.assert_no_names()

    @needs("xz")
    def test_embedded_debug_file(self):
        program, expected = self.prepare()
        self.run_program("objcopy", "--only-keep-debug", program, "mini")
        self.run_program("xz", "mini")
        self.run_program("objcopy", "-S", "--add-section=.gnu_debugdata=mini.xz", program)
        self.assertEqual(self.names(), expected)

    def test_rebuilt_binary_gives_no_names_until_the_old_one_is_found(self):
        program, expected = self.prepare()
        old = self.dir / "root" / program.relative_to("/")
        old.parent.mkdir(parents=True)
        program.rename(old)
        self.compile("symbols.c", "-O1", "-Wl,--build-id", "-DFACTOR=5")
        self.assert_no_names()
        self.assertEqual(self.quality["mismatched_binaries"], [str(program)])
        self.assertEqual(self.names("--symfs", self.dir / "root"), expected)
        if PERF:
            self.perf("buildid-cache", "--add", old)
            self.assertEqual(self.names(), expected)

    def test_without_a_build_id_a_later_or_other_file_gives_no_names(self):
        program, expected = self.prepare(by_id=False)
        self.assertEqual(self.names(), expected)
        os.utime(self.dir / "perf.data", (time.time() - 60,) * 2)
        self.assert_no_names()
        shutil.copy(program, self.dir / "copy")
        os.replace(self.dir / "copy", program)
        os.utime(self.dir / "perf.data")
        self.assert_no_names()

    def test_fifo_in_place_of_the_binary(self):
        program, _ = self.prepare()
        program.unlink()
        os.mkfifo(program)
        self.assertIn("not a regular file", self.takt("report").stderr)

    def mapping(self, path, pid=PID, inode=0, generation=0):
        fields = struct.pack("<IIQQQIIQQII", pid, pid, BASE, 1 << 30, 0, 0, 0, inode, generation,
                             5, 2)
        return record(10, 2, fields + os.fsencode(path) + b"\0")

    def sample(self, offset, pid=PID):
        return record(9, 2, struct.pack("<QII", BASE + offset, pid, pid))

    def test_a_file_is_one_binary_with_and_without_its_generation(self):
        program, _ = self.prepare()
        data = b""
        for pid, generation in [(PID, 0), (PID + 1, 77)]:
            data += self.mapping(program, pid, program.stat().st_ino, generation)
            data += self.sample(self.functions(program)["main"], pid)
        self.write_records(data)
        rows = self.report("--sort", "symbol", "--symfs", "/")["events"][0]["rows"]
        self.assertEqual([(row["symbol"], row["samples"]) for row in rows], [("main", 2)])

    @needs_root
    @needs("unshare")
    def test_a_new_link_to_a_packaged_file_is_no_change(self):
        program, _ = self.prepare()
        if self.output("stat", "-c", "%W", program).strip() == "0":
            self.skipTest("the file system keeps no time of birth")
        if self.run_program("unshare", "-m", "true", status=None).returncode:
            self.skipTest("cannot make a mount namespace")

        def report(path, *flags):
            self.write_records(self.mapping(path, inode=program.stat().st_ino)
                               + self.sample(self.functions(program)["main"]))
            os.utime(self.dir / "perf.data", (recorded_at,) * 2)
            script = 'mount --bind . /usr/src && exec "$@"'
            return self.run_program("unshare", "-m", "sh", "-c", script, "-", TAKT, "report",
                                    *flags)

        recorded_at = time.time()
        time.sleep(1.1)
        os.link(program, self.dir / "link")
        self.assertIn(" main", report("/usr/src/symbols").stdout)
        self.assertIn("--symfs /", report(program).stderr)
        self.assertIn(" main", report(program, "--symfs", "/").stdout)
        os.utime(program)
        self.assertNotIn(" main", report("/usr/src/symbols").stdout)

    def write_jit_map(self, pid):
        path = f"/tmp/perf-{pid}.map"
        with open(path, "w") as file:
            file.write(f"{BASE:x} 10 generated\n")
        self.addCleanup(os.unlink, path)
        return path

    def start_jit_process(self):
        process = self.enterContext(subprocess.Popen(["cat"], stdin=subprocess.PIPE))
        self.write_records(self.mapping("//anon", process.pid) + self.sample(4, process.pid))
        return process

    def test_a_later_jit_map_counts_only_from_a_process_that_was_there(self):
        process = self.start_jit_process()
        time.sleep(1.1)
        path = self.write_jit_map(process.pid)
        self.assertEqual(self.names(), {"generated": 1})
        if self.output("stat", "-c", "%W", path).strip() != "0":
            os.utime(self.dir / "perf.data", (time.time() - 60,) * 2)
            self.assertEqual(self.names(), {None: 1})
        self.assertEqual(self.names("--symfs", "/"), {"generated": 1})

    @needs_root
    def test_a_jit_map_of_another_user_is_ignored(self):
        path = self.write_jit_map(self.start_jit_process().pid)
        self.assertEqual(self.names(), {"generated": 1})
        os.chown(path, NOBODY, NOBODY)
        self.assertEqual(self.names(), {None: 1})

    def test_vmlinux_is_moved_to_the_recorded_address(self):
        image = self.compile("symbols.c", "-O1", "-no-pie", "-Dprivate_one=_text")
        listed = re.findall(r"^(\w+) [tT] (\w+)$", self.output("nm", image), re.M)
        slide = 0xFFFFFFFF81000000
        at = {name: int(address, 16) + slide for address, name in listed}
        mapping = struct.pack("<iIQQQ", -1, 0, at["_text"], 1 << 20, at["_text"])
        data = record(1, 1, mapping + b"[kernel.kallsyms]_text\0")
        for name in NAMES[1:]:
            data += record(9, 1, struct.pack("<QII", at[name] + 4, PID, PID))
        self.write_records(data)
        self.assertEqual(self.names("--vmlinux", image), dict.fromkeys(NAMES[1:], 1))

    def test_without_section_headers_code_is_still_grouped_by_function(self):
        program, expected = self.prepare()
        with open(program, "r+b") as file:
            for offset, size in [(40, 8), (60, 4)]:  # e_shoff; e_shnum and e_shstrndx
                file.seek(offset)
                file.write(bytes(size))
        rows = self.report("--sort", "symbol")["events"][0]["rows"]
        self.assertEqual(sorted(row["samples"] for row in rows), sorted(expected.values()))

    def test_symfs_must_be_a_folder(self):
        self.prepare()
        for path in ["absent", "perf.data"]:
            self.assertIn("--symfs " + path, self.takt("report", "--symfs", path, status=1).stderr)

    def test_an_unreadable_binary_is_explained(self):
        program, _ = self.prepare()
        program.chmod(0)
        self.assertIn("as a user who may", self.takt_as_user("report").stderr)
