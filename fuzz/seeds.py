"""Each target's first inputs, and the machine that the targets see in place of the real one."""
import functools
import lzma
import struct
import subprocess
import tempfile
from pathlib import Path
from typing import Callable, Iterable, Iterator

from fuzz import recordings
from fuzz.recordings import SEPARATOR, words

PROGRAM = b"""
int outside(int);
static inline __attribute__((always_inline)) int inner(int x) { return outside(x) * 3; }
static inline __attribute__((always_inline)) int middle(int x) { return x ? inner(x) : inner(7); }
__attribute__((noinline)) static int sized(int n)
{ volatile char a[n]; a[0] = 1; return middle(a[n / 2]) + 1; }
int aligned(int n)
{ _Alignas(64) volatile char a[64]; a[n] = 1; while (n--) a[1] += sized(n); return a[2]; }
"""
BUILDS = [
    "gcc -g", "gcc -gdwarf-4 -fno-asynchronous-unwind-tables", "gcc -gdwarf-2 -gz",
    "gcc -g -gsplit-dwarf",
    "gcc -s", "clang -gdwarf-5 -ffunction-sections", "clang -g -xc++ -D_Alignas=alignas",
    "clang -g -fuse-ld=lld --target=aarch64-linux-gnu", "clang -g -fuse-ld=lld --target=i386-linux",
]


@functools.lru_cache
def elf() -> list[bytes]:
    files = []
    with tempfile.TemporaryDirectory() as folder:
        for build in BUILDS:
            compiler, *flags = build.split()
            subprocess.run(
                [compiler, "-xc", *flags, "-O2", "-shared", "-fPIC", "-nostdlib", "-o", "out", "-",
                 "-fdebug-prefix-map=" + folder + "=/src",
                 "-Wl,-z,noseparate-code,-z,norelro,--build-id"],
                input=PROGRAM, cwd=folder, check=True)
            files.append(Path(folder, "out").read_bytes())
        # A stripped file, with its symbols packed inside and with links to other files.
        Path(folder, "out").write_bytes(files[BUILDS.index("gcc -s")])
        sections = {"debugdata": lzma.compress(files[0], preset=0, check=lzma.CHECK_NONE),
                    "debuglink": b"program\0crc!"}
        for name, contents in sections.items():
            Path(folder, name).write_bytes(contents)
            subprocess.run(["objcopy", f"--add-section=.gnu_{name}={name}", "out"],
                           cwd=folder, check=True)
        files.append(Path(folder, "out").read_bytes())
    return files


def unwind() -> Iterator[bytes]:
    for file in elf():
        is_arm64 = file[18] == 183
        entry = 0x10000 + (0x360 if is_arm64 else 0x290)
        for code in (entry, entry + 0x40):
            stack = b"".join(words(0x7020 + 16 * i, code + 8 * i) for i in range(16))
            registers = [0x7010] * (30 if is_arm64 else 6) + [0x7020, 0x7000, code]
            yield SEPARATOR.join([file, words(*registers), stack])


def regions() -> Iterator[bytes]:
    """A dead or living thread with a cell, an open call and a page. See regions.c."""
    def ref(offset: int) -> int:
        return 1 << 24 | offset
    cell, frame, name, octave, page = 1024, 2048, 3072, 4096, 4 * 8192
    writes = {68: 5, 72: 5, 108: ref(cell), 112: ref(frame), 116: 1, cell: 2, cell + 8: 900,
              cell + 56: ref(name), cell + 64: 3, cell + 88: ref(octave), octave: 2, name: 0x636261,
              frame: ref(cell), frame + 12: 1, page: 1, page + 4: 1, page + 32: ref(cell)}
    for life in (0, 1 << 30):
        yield struct.pack("<8I", 1, 1, 0, 0, 2, 1, 0, 0) + b"".join(
            struct.pack("<II", at // 4, value) for at, value in {0: life, **writes}.items())


JIT_MAP = b"1000 20 first\n0x1010 0x2000 JS:*second a.js:1\r\n3000 8 _ZN1a1bEv\n"
SEEDS: dict[str, Callable[[], Iterable[bytes]]] = {
    "counter_csv": lambda: [
        b"# started\n\n1234567,,A.B,900,50.00,,\n<not counted>,,c:u,0,0.00,,\n",
        b'\xef\xbb\xbf"1,234.5";"msec";"cpu_core/a,b=1/u";1,20%;900;50,00\r\n',
        b"<not supported>;;b;0;0",
        b"1.001,CPU0,12,,a,9,100.00\n1.001,CPU1,13,,a,9,100.00\n2.002,CPU0,14,,a,9,100.00\n",
        b"S0-D0-C1\t2\t1 234\t\ta\t9\t100.00\t0.5\tinsn per cycle\n",
        "1,,a,9,100.00\n".encode("utf-16")],
    "elf": elf,
    "events": lambda: [
        b"cycles:ppu,instructions:k,L1-dcache-load-misses,r1a8,cpu-clock/period=1000/",
        b"{cycles,cpu/event=0x3c,umask=1,inv,name='a,b'/u}:SW,slots",
        b"cpu/mem-loads,ldlat=30,call-graph=dwarf,stack-size=64,freq=9,config1=1/P",
        b"uncore_imc/reads/,uncore_*/event=1/", b"sched:sched_switch,sched:*",
        b"mem:0x1000/8:rw", b"topdown-retiring,BR_MISP_RETIRED.ALL_BRANCHES"],
    "jit_follower": lambda: [SEPARATOR.join([JIT_MAP[:20], JIT_MAP, JIT_MAP[14:] * 2])],
    "jit_map": lambda: [JIT_MAP, b"\xef\xbb\xbfffffffffffffff00 ff last"],
    "kallsyms": lambda: [
        b"ffffffff81000000 T _text\nffffffff81000000 T _stext\nffffffff81000040 t a.cold\n"
        b"ffffffff81000080 W b\nffffffff81000100 T _etext\nffffffff82000000 D data\n"
        b"ffffffffc0000000 t c\t[module]\r\nffffffffc0001000 t bpf_prog_1\t[bpf]\n",
        b"TAKTKS01" + words(16, 16, 64, 64, 1 << 32 | 3, 6) + words(16, 16 << 32)
        + words(32, 16 << 32 | 2, 4096, 16 << 32 | 4) + b"module".ljust(104, b"\0") + b"a\0b\0c\0"],
    "perfdata": recordings.perfdata,
    "regions": regions,
    "tracepoint": recordings.tracepoint,
    "unwind": unwind,
}

PMUS = "sys/bus/event_source/devices/"
MACHINE_FILES = {
    PMUS + "cpu/type": "4", PMUS + "cpu/format/event": "config:0-7,32-35",
    PMUS + "cpu/format/umask": "config:8-15", PMUS + "cpu/format/inv": "config:23",
    PMUS + "cpu/format/ldlat": "config1:0-15", PMUS + "cpu/events/slots": "event=0,umask=4",
    PMUS + "cpu/events/mem-loads": "event=0xcd,umask=0x1,ldlat=3",
    PMUS + "uncore_imc_0/type": "14", PMUS + "uncore_imc_0/cpumask": "0",
    PMUS + "uncore_imc_0/format/event": "config:0-7", PMUS + "uncore_imc_0/events/reads": "event=4",
    PMUS + "uncore_imc_0/events/reads.scale": "6e-5",
    PMUS + "uncore_imc_0/events/reads.unit": "MiB",
    "tracing/events/sched/sched_switch/id": "7", "tracing/events/sched/sched_waking/id": "8",
}
# To the files in memory that fuzz.h describes.
MACHINE_LINKS = {"program": 100, "tmp/perf-0.map": 100,
                 "folder.data/data": 100, "folder.data/data.0": 101, "folder.data/data.1": 102}


def lay_out_machine(root: Path) -> None:
    for name in (*MACHINE_FILES, *MACHINE_LINKS):
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if name in MACHINE_FILES:
            path.write_text(MACHINE_FILES[name] + "\n")
        elif not path.is_symlink():
            path.symlink_to(f"/proc/self/fd/{MACHINE_LINKS[name]}")
