"""Source lines and inlined calls, against addr2line and llvm-symbolizer."""

import hashlib
import json
import os
import random
import re
import shutil
import unittest
from pathlib import Path

from support import PROGRAMS, TAKT, Case, needs

PROBE = Path(TAKT).parents[2] / "tests/unit/source_probe"
NOWHERE = "??:0"


def place(text):
    """FILE:LINE, spelled one way. The tools disagree on the file of code that has no line."""
    path, line = re.sub(r" \(discriminator \d+\)", "", text).rsplit(":", 1)
    return NOWHERE if line in ("0", "?") else f"{os.path.normpath(path)}:{line}"


@unittest.skipUnless(PROBE.exists(), "this build has no unit tests")
@needs("g++", "clang++", "readelf", "objcopy", "addr2line", "llvm-symbolizer")
class Source(Case):
    def output(self, *command, **options):
        return self.run_program(*command, **options).stdout

    def build(self, compiler, *flags, output="program"):
        flags = ("-O2", "-g", "-Wl,--build-id", *flags)
        return self.compile("inlined.cc", *flags, compiler=compiler, output=output)

    def sample(self, program, count=10000):
        """Chooses addresses within functions."""
        headers = self.output("readelf", "-lW", program)
        offset, address = re.search(r"LOAD +(\w+) (\w+) .* R E", headers).groups()
        self.bias = int(address, 16) - int(offset, 16)
        symbols = self.output("readelf", "-sW", program)
        functions = re.findall(r": (\w+) +(\w+) FUNC +\w+ +\w+ +\d", symbols)
        code = {int(at, 16) + i for at, size in functions for i in range(int(size, 0))}
        self.addresses = random.Random(1).sample(sorted(code), min(count, len(code)))

    def listed(self, bias=0):
        return "".join(f"{address - bias:#x}\n" for address in self.addresses)

    def ours(self, program, *flags):
        """For each address: its place, then each inlined function and its call site."""
        result = self.run_program(PROBE, program, *flags, input=self.listed(self.bias))
        self.warnings = result.stderr
        rows = [line.split("\t") for line in result.stdout.splitlines()]
        self.checksums = {row[1].rsplit(":", 1)[0]: row[0] for row in rows}
        return [[text if i % 2 else place(text) for i, text in enumerate(row[1:])] for row in rows]

    def llvms(self, program):
        command = ["llvm-symbolizer", "--no-demangle", "--output-style=JSON", f"--obj={program}"]
        chains = []
        for line in self.output(*command, input=self.listed()).splitlines():
            chain = []
            for frame in json.loads(line)["Symbol"]:
                chain += [place(f"{frame['FileName']}:{frame['Line']}"), frame["FunctionName"]]
            chains.append(chain[:-1])
        return chains

    def assert_same(self, ours, theirs):
        self.assertEqual(len(ours), len(self.addresses))
        wrong = [(hex(at), a, b) for at, a, b in zip(self.addresses, ours, theirs) if a != b]
        self.assertFalse(wrong[:2], f"{len(wrong)} of {len(ours)} differ")

    def check(self, program, truth=None):
        truth = truth or self.llvms(program)
        self.assertGreater(sum(len(chain) > 3 for chain in truth), len(truth) // 20)
        self.assert_same(self.ours(program), truth)
        self.assertEqual(self.warnings, "")

    def prepare(self, compiler, *flags):
        program = self.build(compiler, *flags)
        self.sample(program)
        return program, self.llvms(program)

    def assert_no_inlines(self, program, warning):
        self.assertEqual({len(chain) for chain in self.ours(program)}, {1})
        self.assertEqual(self.warnings.count(warning), 1, self.warnings)

    def test_compilers_and_versions(self):
        for compiler in "g++", "clang++":
            for version in "-gdwarf-4", "-gdwarf-5":
                with self.subTest(compiler=compiler, version=version):
                    program, truth = self.prepare(compiler, version)
                    self.check(program, truth)
                    lines = self.output("addr2line", "-e", program, input=self.listed())
                    self.assert_same([chain[0] for chain in self.ours(program)],
                                     [place(line) for line in lines.splitlines()])

    @needs("ld.lld")
    def test_link_time_optimisation(self):
        self.check(*self.prepare("g++", "-flto"))
        self.check(*self.prepare("clang++", "-flto", "-fuse-ld=lld"))

    @needs("rustc")
    def test_rust(self):
        self.env["HOME"] = os.environ.get("HOME", "")  # where rustup has its compilers
        program = self.compile("inlined.rs", "-O", "-g", compiler="rustc")
        self.sample(program)
        self.check(program)

    def test_discarded_code_is_ignored(self):
        program = self.build("g++", "-ffunction-sections", "-Wl,--gc-sections")
        self.sample(program)
        source = PROGRAMS / "inlined.cc"
        body = source.read_text().splitlines().index("LINKAGE void discarded(int value)") + 3
        seen = {text for chain in self.ours(program) for text in chain}
        self.assertIn("_ZN5outer6sharedEi", seen)
        self.assertNotIn(f"{source}:{body}", seen)
        lean = self.build("g++", "-ffunction-sections", "-Wl,--gc-sections",
                          "-DLINKAGE=inline", output="lean")
        self.check(program, self.llvms(lean))

    def test_names_are_spelled_like_symbols(self):
        for compiler in "g++", "clang++":
            program = self.build(compiler)
            self.sample(program)
            names = {name for chain in self.ours(program, "demangle") for name in chain[1::2]}
            self.assertIn("outer::shared", names)
            self.assertIn("outer::(anonymous namespace)::Private::poke", names)

    def test_checksum_of_source(self):
        program = self.compile("symbols.c", "-gdwarf-5", compiler="clang")
        self.sample(program)
        self.ours(program)
        source = PROGRAMS / "symbols.c"
        self.assertEqual(self.checksums[str(source)], hashlib.md5(source.read_bytes()).hexdigest())

    def test_kernel_that_was_moved(self):
        program, truth = self.prepare("g++")
        self.output("objcopy", "--add-symbol=_text=.init:0,global,function", program)
        start = int(re.search(r"(\w+) T _text", self.output("nm", program))[1], 16)
        moved = 0xFFFFFFFF9A000000
        marks = f"{moved:x} T _text\n{moved:x} T _stext\n{moved + (1 << 20):x} T _etext\n"
        (self.dir / "kallsyms").write_text(marks)
        self.bias = start - moved
        self.assert_same(self.ours(program, "kallsyms", "kallsyms"), truth)

    def test_compressed_and_separate(self):
        program, truth = self.prepare("g++")
        for packing in "zlib", "zlib-gnu", "zstd":
            with self.subTest(packing):
                if packing not in self.output("objcopy", "--help"):
                    continue
                self.output("objcopy", f"--compress-debug-sections={packing}", program, "packed")
                self.check(self.dir / "packed", truth)
        self.output("objcopy", "--only-keep-debug", program, "program.debug")
        self.output("objcopy", "--strip-debug", "--add-gnu-debuglink=program.debug", program)
        self.check(program, truth)
        self.build("g++", "-O1", output="program.debug")
        self.assert_same(self.ours(program), [[NOWHERE]] * len(truth))

    @needs("dwz")
    def test_dwz(self):
        program, truth = self.prepare("g++")
        shutil.copy(program, self.dir / "twin")
        self.output("dwz", "-m", "common", "program", "twin")
        self.check(program, truth)
        shutil.copy(self.dir / "twin", self.dir / "common")
        self.assert_no_inlines(program, "common is missing or of another build")

    def test_split(self):
        for compiler in "g++", "clang++":
            for version in "-gdwarf-4", "-gdwarf-5":
                with self.subTest(compiler=compiler, version=version):
                    program, truth = self.prepare(compiler, version)
                    self.build(compiler, version, "-gsplit-dwarf")
                    self.check(program, truth)
                    (split,) = self.dir.glob("*.dwo")
                    split.unlink()
                    self.assert_no_inlines(program, f"{split.name} is missing")

    def test_damage_never_crashes(self):
        program = self.build("g++")
        self.sample(program, 300)
        sections = re.findall(r"\.debug_\w+ +PROGBITS +\w+ (\w+) (\w+)",
                              self.output("readelf", "-SW", program))
        sound = program.read_bytes()
        chance = random.Random(2)
        for _ in range(60):
            start, size = (int(number, 16) for number in chance.choice(sections))
            damaged = bytearray(sound)
            for _ in range(chance.choice([1, 10, 300])):
                damaged[start + chance.randrange(size)] = chance.choice([0, 1, 0x7F, 0x80, 0xFF])
            program.write_bytes(damaged)
            self.run_program(PROBE, program, "demangle", input=self.listed(self.bias), text=True,
                             errors="replace")
