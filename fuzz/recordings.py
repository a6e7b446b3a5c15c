"""Small recordings and tracepoint formats to start from."""
import collections
import re
import struct
from pathlib import Path
from typing import Iterator

SEPARATOR = b"\n%%%%\n"
CORPUS = Path(__file__).resolve().parents[2] / "shared" / "corpus"
PIPE_HEADER = b"PERFILE2" + struct.pack("<Q", 16)
ATTR, TRACING_DATA, AUXTRACE, FEATURE, COMPRESSED = 64, 66, 71, 80, 81
DIRECTORY_FEATURE = 24


def words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}Q", *(value % 2**64 for value in values))


def record(kind: int, body: bytes, misc: int = 2) -> bytes:
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def note(kind: int, body: bytes) -> bytes:
    return record(65, b"TAKTNOTE" + words(kind) + body + bytes(8 - len(body) % 8))


def thin(data: bytes) -> bytes:
    """Keeps the first few records of each type."""
    seen: collections.Counter[int] = collections.Counter()
    kept, at = b"", 0
    while at + 16 <= len(data):
        kind, _, size, payload = struct.unpack_from("<IHHI", data, at)
        size = max(size, 8) + (payload if kind in (TRACING_DATA, AUXTRACE) else 0)
        seen[kind] += 1
        if (seen[kind] <= 4 or kind in (ATTR, FEATURE)) and size < 16384:
            kept += data[at:at + size]
        at += size
    return kept


def shrink(data: bytes) -> bytes:
    if data.startswith(PIPE_HEADER):
        return PIPE_HEADER + thin(data[16:])
    start, size = struct.unpack_from("<QQ", data, 40)
    records = thin(data[start:start + size])
    count = bin(int.from_bytes(data[72:104], "little")).count("1")
    table = features = b""
    for offset, length in struct.iter_unpack("<QQ", data[start + size:][:16 * count]):
        feature = data[offset:offset + min(length, 1024)]
        table += words(start + len(records) + 16 * count + len(features), len(feature))
        features += feature
    return data[:48] + words(len(records)) + data[56:start] + records + table + features


def generated() -> Iterator[bytes]:
    """One recording, as a pipe, a compressed pipe, a file and a folder."""
    task = 5 << 32 | 5
    # IP, TID, TIME, READ, CALLCHAIN, CPU, PERIOD, RAW, BRANCH_STACK, REGS_USER and STACK_USER
    attr = struct.pack("<IIQQQQQ", 1, 128, 0, 1000, 0x3db7, 0xc, 1 << 18).ljust(80, b"\0")
    attr = (attr + words(0x1c0, 32)).ljust(128, b"\0")
    trailer = words(task, 1, 0)
    records = record(3, words(task) + b"name\0\0\0\0" + trailer)
    records += record(1, words(task, 0x1000, 0x1000, 0) + b"/a\0\0\0\0\0\0" + trailer)
    records += record(1, words(task, 0x3000, 0x1000, 0) + b"//anon\0\0" + trailer)
    records += record(7, words(5 << 32 | 6, 5 << 32 | 6, 2) + trailer)
    records += record(2, words(1, 3) + trailer) + record(14, trailer)
    records += record(10, words(task, 0x5000, 0x1000, 0, 1, 2, 0, 5) + b"/b".ljust(8, b"\0")
                      + trailer)
    records += record(17, words(-0x9000, 1 << 32 | 64) + b"bpf_prog" + bytes(8) + trailer, 1)
    records += note(1, b"") + note(3, words(1, 2, 1) + b"\0\x14" + bytes(range(20)) + b"/b")
    records += note(4, b"key") + note(5, words(0, 3000, 1000))
    for since in (1, 15):
        records += note(7, words(since << 32 | 5, since, 0x3100 - since, 64) + b"jitted")
    # A call chain that ends in user space, or in the cookie of a deferred one.
    for time, context in ((30, -512), (10, -640), (20, -512)):
        records += record(9, words(0x1100, task, time, 1, 1000, 1, time, 1,
                                   4, -128, -0x8ff0, context, 0x3100,
                                   4, 1, 0x1100, 0x1200, 0, 2, 0x7010, 0x7000, 0x1100,
                                   32, 0, 0, 0x7020, 0x1200, 32))
    records += record(22, words(0x3100, 2, 0x1100, 0x5100, task, 11, 1))
    records += record(68, b"") + note(2, b"")
    pipe = PIPE_HEADER + record(ATTR, attr + words(1))
    yield pipe + records
    # A zstd block that is stored as it is, so that mutations reach the records in it.
    frame = b"\x28\xb5\x2f\xfd\0\x58" + (len(records) << 3).to_bytes(3, "little") + records
    yield pipe + record(COMPRESSED, frame[:100]) + record(COMPRESSED, frame[100:])
    yield pipe + record(83, words(len(frame)) + frame + bytes(-len(frame) % 8))
    for features in (0, 1 << DIRECTORY_FEATURE):
        header = b"PERFILE2" + words(104, 144, 112, 144, 256, len(records), 0, 0, features, 0, 0, 0)
        file = header + words(1) + attr + words(104, 8) + records
        file += words(len(file) + 16, 8, 1)
        yield SEPARATOR.join([file, records, records]) if features else file


def perfdata() -> Iterator[bytes]:
    yield from generated()
    for path in sorted(CORPUS.glob("*data*")):
        yield shrink(path.read_bytes())


FIELDS = "".join(
    f"\tfield:{field};\toffset:{offset};\tsize:{size};\tsigned:{int(size == 4)};\n{end}"
    for field, offset, size, end in [
        ("unsigned short common_type", 0, 2, "\n"), ("int a", 4, 4, ""), ("void * b", 8, 8, ""),
        ("char c[4]", 16, 4, ""), ("__data_loc char[] d", 20, 4, ""), ("__u8 e[28]", 24, 28, ""),
        ("__rel_loc u32[] f", 52, 4, "")])
PRINT_FORMATS = [
    '"%d %-5u %#010llx %*d %.*s %c %%", REC->a, REC->a, REC->b, 4, 1, 2, REC->c, REC->e[1]',
    '"%s %s", __get_str(d), REC->a < 0 ? "x" : (REC->a & ((1 << 3) - 1)) ? "y" : "z"',
    '"%d %ld", -REC->a / 2 % 3 >> 1 ^ ~5 | !4 && 1 || \'c\', (long)sizeof(int) * (u8)0x1ffUL',
    '"%s", __print_flags(REC->a, "|", { 1, "A" }, { (1 << 1), "B" }, { 0, ((void *)0) })',
    '"%s", __print_symbolic(REC->a, { -5, "A" }, { 2, "B" })',
    '"%s %s", __print_hex(REC->e, 4), __print_hex_str(__get_dynamic_array(d), 2)',
    '"%s", __print_array(__get_rel_dynamic_array(f), __get_dynamic_array_len(d), 4)',
    '"%s %s", __get_bitmask(d), __get_rel_str(f)',
    '"%p %ps %pS %s", REC->b, REC->b, (void *)REC->b, REC->b',
    '"%pI4 %pI6c %pI6 %pM %pISpc %pU %*ph", ' + "REC->e, " * 6 + "4, REC->e",
]


def tracepoint() -> Iterator[bytes]:
    raw = struct.pack("<IiQ4sI28sI", 7, -5, 0x1235, b"full", 3 << 16 | 56, b"\2\0\1\2", 8 << 16)
    raw += b"/a\0".ljust(32, b"\1")
    head = (b"\x17\x08\x44tracing0.6\0\0\x08\0\x10\0\0header_page\0" + bytes(8)
            + b"header_event\0" + bytes(12) + b"\1\0\0\0test\0\1\0\0\0")
    strings = b'0x1235 : "constant\\n"\n'
    tail = struct.pack("<II", 0, len(strings)) + strings
    bodies = [f"{FIELDS}\nprint fmt: {text}\n".encode() for text in PRINT_FORMATS]
    for path in sorted(CORPUS.glob("tracepoints.data")):
        bodies += re.findall(rb"(?s)\nformat:\n(.*?\nprint fmt: .*?\n)", path.read_bytes())
    for body in bodies:
        text = b"name: probe\nID: 7\nformat:\n" + body
        yield SEPARATOR.join([raw, head, text, tail])
    yield SEPARATOR.join([raw, head + words(len(text)) + text + tail])
