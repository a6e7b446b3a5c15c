"""Stacks unwound from copies, against programs of known shape."""

import platform
import random
import re
import shutil
import struct
import unittest

import synthetic
from guest import GuestCase
from support import Case, needs, needs_recording
from synthetic import words

REGISTERS, STACK = 1 << 12, 1 << 13
BASE = 0x400000  # of a program that is not position-independent
on_x86 = unittest.skipUnless(platform.machine() == "x86_64", "needs x86-64")


def stacks_of(case, path):
    """The names in each stack, innermost first, and how many stacks count as cut short."""
    text = case.takt("script", "-i", path, "-F", "ip,sym").stdout
    stacks = [re.findall(r"^\s*[0-9a-f]+ ([^\s.]+)", block, re.M) for block in text.split("\n\n")]
    cut = case.report("-i", path)["quality"]["truncated_stacks"]
    return [stack for stack in stacks if stack], cut


def write_copies(path, arch, mappings, samples):
    """A recording of samples that are each 33 registers, in perf's order, and a stack."""
    recording = synthetic.Recording(fields=synthetic.USUAL | synthetic.CALLCHAIN)
    fields, timed, no_user_chain = recording.fields | REGISTERS | STACK, 1 << 18, 1 << 22
    recording.attrs = [struct.pack("<II", 1, 96) + words(
        0, 1000, fields, 0, timed | no_user_chain, 0, 0, 0, 0, 2**33 - 1, 32768)]
    name = arch.encode().ljust(64, b"\0")
    recording.records.append(synthetic.record(80, words(6) + struct.pack("<I", 64) + name))
    for start, size, file in mappings:
        recording.mmap(1, 7, start, size, str(file))
    for registers, stack in samples:
        recording.sample(2, 7, registers[32 if arch == "aarch64" else 8])
        copy = words(2, *registers, len(stack)) + stack + words(len(stack))
        recording.records[-1] = synthetic.record(9, recording.records[-1][8:] + copy, 2)
    path.write_bytes(recording.pipe_form())
    return path


@on_x86
@needs("perf")
@needs_recording
class Shapes(Case):
    def build(self, *flags, compiler="cc"):
        return self.compile("unwind_shapes.c", "-O2", "-pthread", *flags, compiler=compiler)

    def record(self, *command):
        self.perf("record", "-qN", "-B", "-e", "cpu-clock:u", "-F", "4000", "--call-graph",
                  "dwarf,16384", "-o", "perf.data", *command)
        return stacks_of(self, "perf.data")

    def check(self, program, shape, inside, chain=("middle", "outer", "main")):
        """Each stack that has `inside` goes on by `chain`. Only start-up and exit may be cut."""
        stacks, cut = self.record(program, shape)
        found = [stack for stack in stacks if re.search(inside, " ".join(stack))]
        self.assertGreater(len(found), 10)
        for stack in found:
            self.assertIn(" ".join(chain), " ".join(stack))
        self.assertLessEqual(cut, sum("outer" not in stack for stack in stacks))
        self.assertLessEqual(cut, 3 + len(stacks) // 100)

    def test_shapes(self):
        program = self.build()
        in_vdso = "^(?!.* clock ).*(vdso|clock_gettime@)"  # outer() also gets there, by clock()
        for shape, inside in ("calls", "tiny|realigned"), ("vdso", in_vdso), (
                "dlopen", "cos|libm"), ("signal", "handler"):
            with self.subTest(shape):
                self.check(program, shape, inside)
        self.check(program, "thread", "realigned", ("middle", "outer", "start_thread"))

    def test_builds(self):
        lazy = "-Wl,-z,lazy"
        for compiler, tool, *flags in (
                ("clang", "clang"), ("cc", "ld.lld", "-fuse-ld=lld", lazy),
                ("cc", "mold", "-fuse-ld=mold", lazy), ("cc", "cc", "-static"),
                ("cc", "cc", "-g", "-fno-asynchronous-unwind-tables")):
            with self.subTest(tool=tool, flags=flags):
                if not shutil.which(tool):
                    self.skipTest(f"not installed: {tool}")
                self.check(self.build(*flags, compiler=compiler), "calls", "realigned|strlen")

    def test_binding_at_every_call(self):
        program = self.build("-Wl,-z,lazy")
        self.env["LD_BIND_NOT"] = "1"
        stacks, _ = self.record(program, "vdso")
        binding = [stack for stack in stacks if "outer" in stack and "main" in stack]
        self.assertGreater(len(binding), 0.8 * len(stacks))

    def test_code_without_a_table_that_keeps_a_frame_pointer(self):
        stacks, cut = self.record(self.build(), "framed")
        found = [stack[:5] for stack in stacks if stack[0] == "leaf"]
        self.assertEqual(set(map(tuple, found)), {("leaf", "framed", "middle", "outer", "main")})
        self.assertLess(cut, len(found) / 4)

    def test_stacks_that_lack_frames_count_as_cut(self):
        program = self.build()
        for shape, caller in ("frameless", "bare"), ("altstack", "middle"):
            with self.subTest(shape):
                stacks, cut = self.record(program, shape)
                lacking = sum("leaf" in stack and caller not in stack for stack in stacks)
                self.assertGreater(lacking, 10)
                self.assertGreaterEqual(cut, lacking)


@on_x86
@needs("nm", "readelf", "objdump")
class MadeUp(Case):
    def setUp(self):
        super().setUp()
        self.program = self.compile("unwind_shapes.c", "-O2", "-no-pie", "-pthread")
        lines = self.run_program("nm", "--defined-only", self.program).stdout.splitlines()
        self.code = {name: int(at, 16) for at, kind, name in map(str.split, lines) if kind in "tT"}

    def unwind(self, samples, arch="x86_64"):
        mappings = [(BASE, 0x4000, self.program), (2 * BASE, 0x1000, "//anon")]
        return stacks_of(self, write_copies(self.dir / "made.data", arch, mappings, samples))

    def test_false_ends(self):
        top, framed = 1 << 40, self.code["framed"] + 9
        for name, ip, frame, stack in (
                ("code beside the entry point", self.code["deregister_tm_clones"], 0, [1]),
                ("a return address of 0", self.code["leaf"], 1, [0, framed]),
                ("a frame pointer of 0", framed, top, [0, framed, 0, framed])):
            with self.subTest(name):
                registers = [0] * 6 + [frame, top, ip] + [0] * 24
                self.assertEqual(self.unwind([(registers, words(*stack))])[1], 1)

    def test_lazy_binding_stubs_at_every_instruction(self):
        """The truth is how many words the stub has pushed, which its disassembly shows."""
        for linker, tool in ("bfd", "ld.bfd"), ("lld", "ld.lld"), ("mold", "mold"):
            with self.subTest(linker):
                if not shutil.which(tool):
                    self.skipTest(f"not installed: {tool}")
                program = self.compile("unwind_shapes.c", "-O2", "-pie", "-fPIE", "-pthread",
                                       f"-fuse-ld={linker}", "-Wl,-z,lazy")
                self.check_stubs(program, pushed_before_header=0 if linker == "mold" else 1)

    def check_stubs(self, program, pushed_before_header):
        headers = self.run_program("readelf", "-lW", program).stdout
        offset, address = re.search(r"LOAD +(\w+) (\w+) .* R E", headers).groups()
        bias = BASE + int(offset, 16) - int(address, 16)
        start = re.search(r"(\w+) [tT] _start", self.run_program("nm", program).stdout)[1]
        text = self.run_program("objdump", "-dj.plt", "--no-show-raw-insn", program).stdout
        samples, pushed = [], pushed_before_header
        for at, name in re.findall(r"^ +(\w+):\t(\w+)", text, re.M):
            if name not in ("nop", "nopl", "int3"):
                registers = [0] * 7 + [1 << 40, bias + int(at, 16)] + [0] * 24
                samples.append((registers, words(*[5] * pushed, bias + int(start, 16) + 8, 0, 0)))
            pushed = 0 if name == "jmp" else pushed + (name == "push")
        self.assertGreater(len(samples), 10)
        stacks, cut = stacks_of(self, write_copies(
            self.dir / "stubs.data", "x86_64", [(BASE, 0x8000, program)], samples))
        self.assertEqual(([stack[1:] for stack in stacks], cut), ([["_start"]] * len(samples), 0))

    def test_both_threads_that_return_from_clone(self):
        program = self.compile("unwind_shapes.c", "-O2", "-static", "-pthread")
        text = self.run_program("objdump", "-d", "--disassemble=__clone", program).stdout
        after = int(re.search(r"syscall *\n +(\w+):", text)[1], 16)
        start = re.search(r"(\w+) T _start", self.run_program("nm", program).stdout)[1]
        samples = [([result] + [0] * 6 + [1 << 40, after] + [0] * 24, words(int(start, 16) + 8))
                   for result in (1234, 0)]
        stacks, cut = stacks_of(self, write_copies(
            self.dir / "clone.data", "x86_64", [(BASE, 1 << 20, program)], samples))
        self.assertEqual(([stack[1:] for stack in stacks], cut), ([["_start"], []], 0))

    def test_a_frame_pointer_that_may_pass_over_frames(self):
        top, jit, framed = 1 << 40, 2 * BASE + 64, self.code["framed"] + 9
        frame, end = top + 32, [0, self.code["_start"] + 8]
        for name, ip, below, cut in (
                ("plain data", framed, [1, 2, 3, 4], 0),
                ("a pointer to a function", framed, [1, self.code["middle"], 3, 4], 0),
                ("a caller without a table", framed, [1, framed, 3, 4], 1),
                ("a JIT prologue", jit, [jit + 9, 2, 3, 4], 1),
                ("a JIT frame that only saves it", self.code["leaf"], [jit, 2, frame, jit + 9], 1),
                ("what an earlier call left", self.code["leaf"], [jit, 2, frame, jit], 0)):
            with self.subTest(name):
                registers = [0] * 6 + [frame, top, ip] + [0] * 24
                stacks, count = self.unwind([(registers, words(*below, *end))])
                self.assertEqual(count, cut)
                self.assertIn("_start", stacks[0])

    def test_garbage_neither_crashes_nor_hangs(self):
        rng, top = random.Random(8), 1 << 40
        places = [*self.code.values(), 2 * BASE]

        def code():
            return rng.choice(places) + rng.randrange(40)

        def word():
            return rng.choice((code(), code(), top + 8 * rng.randrange(-4, 70), 0,
                               2**64 - rng.randrange(1, 600), rng.getrandbits(64)))

        samples = []
        for _ in range(400):
            registers = [word() for _ in range(33)]
            registers[7] = registers[31] = rng.choice((top, top, top, word()))
            registers[8] = registers[32] = code()
            samples.append((registers, words(*(word() for _ in range(64)))))
        image = self.program.read_bytes()
        sections = self.run_program("readelf", "-SW", self.program).stdout
        start, size = (int(field, 16) for field in re.search(
            r"\.eh_frame +\w+ +\w+ (\w+) (\w+)", sections).groups())
        for damage in range(16):
            damaged = bytearray(image)
            for _ in range(damage):
                damaged[start + rng.randrange(size)] = rng.randrange(256)
            self.program.write_bytes(damaged)
            stacks, _ = self.unwind(samples, "aarch64" if damage % 4 == 3 else "x86_64")
            self.assertEqual(len(stacks), len(samples))


class Arm64(GuestCase):
    def test_leaf_signal_and_signed_return_addresses(self):
        text = self.run_in_guest("unwind_capture.c", model="max,pauth-impdef=on",
                                 flags=["-mbranch-protection=standard"])
        self.assertIn("signs 1", text)
        samples = [(struct.unpack("<33Q", bytes.fromhex(registers)), bytes.fromhex(stack))
                   for registers, stack in re.findall(r"sample (\w+) (\w+)", text)]
        vdso = int(re.search(r"vdso (\w+)", text)[1], 16)
        mappings = [(BASE, 1 << 20, self.dir / "unwind_capture"), (vdso, 8192, "[vdso]")]
        stacks, cut = stacks_of(
            self, write_copies(self.dir / "arm64.data", "aarch64", mappings, samples))
        self.assertEqual(stacks[0][:3], ["leaf", "middle", "main"])
        self.assertRegex(" ".join(stacks[1]), r"^leaf handler \S+ .*(raise|gsignal) middle main ")
        self.assertEqual(stacks[2][:4], ["leaf", "framed", "middle", "main"])
        self.assertEqual([stack[-1] for stack in stacks[:3]], ["_start"] * 3)
        self.assertEqual((stacks[3][0], cut), ("frameless", 1))
