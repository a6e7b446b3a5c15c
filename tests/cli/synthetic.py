"""Writes small perf.data files record by record, for cases that no recorder makes on demand."""

import struct

IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD = (1 << bit for bit in range(9))
BRANCH_STACK = 1 << 11
USUAL = IP | TID | TIME | ID | PERIOD
KERNEL, USER = 1, 2
CONTEXT_KERNEL, CONTEXT_USER, CONTEXT_DEFERRED = (2**64 - n for n in (128, 512, 640))
CPU_CLOCK, PAGE_FAULTS, CYCLES = (1, 0), (1, 2), (0, 0)


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def padded(text):
    data = text.encode() if isinstance(text, str) else text
    return data + bytes(8 - len(data) % 8)


def record(kind, body=b"", misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


class Recording:
    """Event N has the id N + 1. All events share one layout."""

    def __init__(self, events=(CPU_CLOCK,), fields=USUAL, read_format=0, branches=0, timed=True):
        self.fields, self.timed, self.records = fields, timed, []
        flags = timed << 18
        self.attrs = [
            struct.pack("<II", kind, 80)
            + words(config, 1000, fields, read_format, flags, 0, 0, 0, branches)
            for kind, config in events
        ]

    def add(self, kind, body, time, pid=0, tid=0, misc=0):
        """A record from the kernel, with its trailer."""
        parts = {TID: struct.pack("<II", pid, tid), TIME: words(time), ID: words(1), CPU: words(0)}
        trailer = b"".join(part for field, part in parts.items() if self.fields & field)
        self.records.append(record(kind, body + (trailer if self.timed else b""), misc))

    def comm(self, time, pid, name, tid=None, is_exec=False):
        body = struct.pack("<II", pid, tid or pid) + padded(name)
        self.add(3, body, time, misc=is_exec << 13)

    def mmap(self, time, pid, start, size, path, misc=USER):
        body = struct.pack("<iI", pid, 0) + words(start, size, 0) + padded(path)
        self.add(1, body, time, misc=misc)

    def mmap_build(self, time, pid, start, size, path, build_id):
        body = struct.pack("<iI", pid, 0) + words(start, size, 0)
        body += struct.pack("<I20sII", len(build_id), build_id, 5, 2) + padded(path)
        self.add(10, body, time, misc=USER | 1 << 14)

    def fork(self, time, pid, parent, tid=None, found=False):
        body = struct.pack("<IIII", pid, parent, tid or pid, parent) + words(time)
        self.add(7, body, time, misc=found << 13)

    def sample(self, time, pid, ip, period=1000, tid=None, event=0, mode=USER, **more):
        chain = more.get("chain", [])
        parts = {
            IP: words(ip),
            TID: struct.pack("<II", pid, tid or pid),
            TIME: words(time),
            ID: words(event + 1),
            CPU: words(more.get("cpu", 0)),
            PERIOD: words(period),
            READ: words(*more.get("read", [])),
            CALLCHAIN: words(len(chain), *chain),
            BRANCH_STACK: words(len(more.get("branches", [])) // 3, *more.get("branches", [])),
        }
        body = b"".join(part for field, part in parts.items() if self.fields & field)
        self.records.append(record(9, body, mode))

    def pipe_form(self, data=None):
        attrs = b"".join(record(64, attr + words(n + 1)) for n, attr in enumerate(self.attrs))
        return b"PERFILE2" + words(16) + attrs + (b"".join(self.records) if data is None else data)

    def file_form(self):
        count, data = len(self.attrs), b"".join(self.records)
        ids = words(*range(1, count + 1))
        attrs = b"".join(attr + words(104 + 8 * n, 8) for n, attr in enumerate(self.attrs))
        attrs_at = 104 + len(ids)
        sections = words(attrs_at, len(attrs), attrs_at + len(attrs), len(data), 0, 0)
        return b"PERFILE2" + words(104, 96) + sections + bytes(32) + ids + attrs + data


def zstd_frame(data):
    """A zstd frame of uncompressed blocks, which needs no compressor."""
    blocks = [data[at:at + 65536] for at in range(0, len(data), 65536)]
    body = b"".join(struct.pack("<I", len(block) << 3)[:3] + block for block in blocks)
    return b"\x28\xb5\x2f\xfd\x00\x58" + body
