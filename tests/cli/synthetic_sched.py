"""Writes recordings of the scheduler's tracepoints as several kernels lay them out."""

import struct
from collections import namedtuple

from synthetic import CPU, ID, TID, TIME, Recording, record, words

RAW = 1 << 10
ENABLE_ON_EXEC = 1 << 12
START = 10**9

# `states` has a letter for each bit, and `preempted` is the value of R+.
Kernel = namedtuple("Kernel", "long_size padding states preempted dead dynamic_comm")
KERNELS = {
    "3.2": Kernel(8, 4, "SDTtZXxW", 512, "x", False),
    "4.9, 32-bit": Kernel(4, 0, "SDTtZXxKWPNn", 4096, "x", False),
    "5.15": Kernel(8, 0, "SDTtXZPI", 256, "X", False),
    "dynamic comm": Kernel(8, 0, "SDTtXZPI", 256, "Z", True),
}
WAKE_FIELDS = "comm pid prio target_cpu"
FIELDS = {
    "switch": "prev_comm prev_pid prev_prio prev_state next_comm next_pid next_prio",
    "waking": WAKE_FIELDS,
    "wakeup": WAKE_FIELDS,
    "wakeup_new": WAKE_FIELDS,
    "migrate_task": "comm pid prio orig_cpu dest_cpu",
    "stat_runtime": "comm pid runtime",
}


class SchedRecording(Recording):
    """Times are microseconds. Events that are not `kept`, or not on `cpus`, are left out."""

    def __init__(self, kernel="5.15", wakes=("waking",), cpus=(0, 1), online=2, on_exec=False):
        self.kept = [name for name in FIELDS if name in wakes or name not in ("waking", "wakeup")]
        super().__init__([(2, n) for n in range(len(self.kept))], TID | TIME | ID | CPU | RAW)
        flags = words(1 << 18 | on_exec * ENABLE_ON_EXEC)
        self.attrs = [attr[:40] + flags + attr[48:] for attr in self.attrs]
        self.kernel, self.cpus, self.online = KERNELS[kernel], cpus, online
        self.names, self.current, self.ids = {0: "swapper"}, {}, {}

    def layout(self, event):
        at = 8 + self.kernel.padding
        for name in FIELDS[event].split():
            if name.endswith("comm") and self.kernel.dynamic_comm:
                declaration, size = f"__data_loc char[] {name}", 4
            elif name.endswith("comm"):
                declaration, size = f"char {name}[16]", 16
            else:
                size = {"prev_state": self.kernel.long_size, "runtime": 8}.get(name, 4)
                declaration = f"{'long' if size == 8 else 'int'} {name}"
                at += -at % size
            yield declaration, at, size
            at += size

    def format(self, event):
        def lines(fields):
            return "".join("\tfield:%s;\toffset:%d;\tsize:%d;\tsigned:1;\n" % f for f in fields)

        common = lines([("short common_type", 0, 2), ("char common_flags", 2, 1)])
        common += lines([("int common_pid", 4, 4)])
        flags = ", ".join(f'{{ {1 << n}, "{c}" }}' for n, c in enumerate(self.kernel.states))
        state = f"REC->prev_state & ({self.kernel.preempted}-1)"
        shown = f'"%s", {state} ? __print_flags({state}, "|", {flags}) : "R"'
        shown = shown if event == "switch" else '"%d", REC->pid'
        head = f"name: sched_{event}\nID: {self.kept.index(event)}\nformat:\n"
        return f"{head}{common}\n{lines(self.layout(event))}\nprint fmt: {shown}\n".encode()

    def emit(self, event, time, cpu, *values):
        if event not in self.kept or cpu not in self.cpus:
            return
        tid, fields = self.current.get(cpu, 0), list(self.layout(event))
        raw = bytearray(struct.pack("<II", 0, tid).ljust(sum(fields[-1][1:]), b"\0"))
        for (_, at, size), value in zip(fields, values):
            if isinstance(value, str) and self.kernel.dynamic_comm:
                value, raw = len(value) + 1 << 16 | len(raw), raw + value.encode() + b"\0"
            data = value.encode() if isinstance(value, str) else value.to_bytes(size, "little")
            raw[at:at + len(data)] = data
        raw += bytes((4 - len(raw)) % 8)
        head = struct.pack("<II", *self.ids.get(tid, (tid, tid)))
        head += words(START + time * 1000, self.kept.index(event) + 1, cpu)
        self.records.append(record(9, head + struct.pack("<I", len(raw)) + raw, 1))

    def task(self, tid):
        return self.names.get(tid, f"task{tid}"), tid

    def switch(self, time, cpu, old, state, new):
        bits = {c: 1 << n for n, c in enumerate(self.kernel.states)}
        bits.update({"R": 0, "R+": self.kernel.preempted, "dead": bits[self.kernel.dead]})
        self.current[cpu] = old
        self.emit("switch", time, cpu, *self.task(old), 120, bits[state], *self.task(new), 120)
        self.current[cpu] = new

    def wake(self, time, cpu, tid, target, events=("waking", "wakeup")):
        for event in events:
            self.emit(event, time, cpu, *self.task(tid), 120, target)

    def migrate(self, time, cpu, tid, origin, target):
        self.emit("migrate_task", time, cpu, *self.task(tid), 120, origin, target)

    def tick(self, time, cpu, tid):
        self.current[cpu] = tid
        self.emit("stat_runtime", time, cpu, *self.task(tid), 1000)

    def lost(self, time, cpu, count):
        self.records.append(record(2, words(1, count, 0, START + time * 1000, 1, cpu)))

    def pipe_form(self, data=None):
        formats = [self.format(event) for event in self.kept]
        tracing = b"\x17\x08\x44tracing0.6\0" + struct.pack("<BBI", 0, self.kernel.long_size, 4096)
        tracing += b"header_page\0" + words(0) + b"header_event\0" + words(0)
        tracing += struct.pack("<II", 0, 1) + b"sched\0" + struct.pack("<I", len(formats))
        tracing += b"".join(words(len(text)) + text for text in formats) + bytes(16)
        tracing += bytes(-len(tracing) % 8)
        attrs = b"".join(
            record(64, attr + words(*(n + 1 + 100 * k for k in range(len(self.cpus)))))
            for n, attr in enumerate(self.attrs)
        )
        head = attrs + record(80, words(7) + struct.pack("<II", self.online, self.online))
        head += record(66, struct.pack("<II", len(tracing), 0)) + tracing
        return b"PERFILE2" + words(16) + head + (b"".join(self.records) if data is None else data)
