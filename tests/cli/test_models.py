"""The AMD, Arm and IBM models, against Arm's own files and libpfm4."""

import ctypes
import json
import os
import random
import re
from unittest import mock

from support import SHARED, Case, needs_shared

NEOVERSE = [f"neoverse-{core}" for core in "n1 n2 n2-r0p3 n3 v1 v2 v3".split()]
TOP_LEVEL = ["frontend_bound", "backend_bound", "bad_speculation", "retiring"]
TOLERANCE = 0.001

# AMD's names, and libpfm4's for the same events.
NO_OPS = "de_no_dispatch_per_slot.no_ops_from_frontend"
AMD_NAMES = {
    "ls_not_halted_cyc": "CYCLES_NOT_IN_HALT",
    "ex_ret_brn_misp": "RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED",
    "ex_div_busy": "DIV_CYCLES_BUSY_COUNT",
    "de_dis_uop_queue_empty_di0": "UOPS_QUEUE_EMPTY",
    "de_dis_dispatch_token_stalls1.load_queue_token_stall": (
        "DISPATCH_RESOURCE_STALL_CYCLES_1:LOAD_QUEUE_RSRC_STALL"
    ),
    "de_dis_dispatch_token_stalls1.load_queue_rsrc_stall": (
        "DISPATCH_RESOURCE_STALL_CYCLES_1:LOAD_QUEUE_RSRC_STALL"
    ),
    "de_dis_dispatch_token_stalls2.retire_token_stall": (
        "DISPATCH_RESOURCE_STALL_CYCLES_2:RETIRE_TOKEN_STALL"
    ),
    "de_op_queue_empty": "OPS_QUEUE_EMPTY",
    "de_src_op_disp.all": "OPS_SOURCE_DISPATCHED_FROM_DECODER:DECODER:OPCACHE:LOOP_BUFFER",
    NO_OPS: "DISPATCH_STALLS_1:FE_NO_OPS",
    f"{NO_OPS}:c6": "DISPATCH_STALLS_1:FE_NO_OPS:c=6",
    f"{NO_OPS}:c8": "DISPATCH_STALLS_1:FE_NO_OPS:c=8",
    "de_no_dispatch_per_slot.backend_stalls": "DISPATCH_STALLS_1:BE_STALLS",
    "de_no_dispatch_per_slot.smt_contention": "DISPATCH_STALLS_1:SMT_CONTENTION",
    "ex_ret_ops": "RETIRED_OPS",
    "ex_ret_ucode_ops": "RETIRED_UCODE_OPS",
    "ex_no_retire.not_complete": "CYCLES_NO_RETIRE:NOT_COMPLETE_LOAD_AND_ALU",
    "ex_no_retire.load_not_complete": "CYCLES_NO_RETIRE:NOT_COMPLETE_MISSING_LOAD",
    "resyncs_or_nc_redirects": "RESYNCS",
}
AMD_PMUS = {
    "zen2": "amd64_fam17h_zen2",
    "zen3": "amd64_fam19h_zen3",
    "zen4": "amd64_fam19h_zen4",
    "zen5": "amd64_fam19h_zen4",
}
UNKNOWN_TO_LIBPFM = {"bp_redirects.resync", "de_dis_dispatch_token_stalls0.retire_token_stall"}
AMD_CONTROL_BITS = 0x530000  # user, kernel, interrupt and enable, which the kernel sets
PFM_PLM3 = 8

# Seeded counts, in cycles, that keep Arm's shares between 0 and 1. The first match holds.
ARM_RANGES = [
    (r"CPU_CYCLES", 1, 1),
    (r"STALL_SLOT$", 2.5, 4),
    (r"STALL_SLOT_", 1.3, 2),
    (r"OP_SPEC", 1.5, 2),
    (r"OP_RETIRED", 1, 1.5),
    (r"BR_MIS_PRED|FLUSH", 0.005, 0.03),
    (r"BOUND", 0.05, 0.15),
    (r"", 0.3, 0.45),
]


def arm_file(model):
    return json.loads((SHARED / "vendor-events" / "arm" / f"{model}.json").read_text())


def arm_count(name, generator):
    low, high = next(bounds for pattern, *bounds in ARM_RANGES if re.search(pattern, name))
    return int(generator.uniform(low, high) * 1e9)


def arm_shares(metrics, counts):
    def share(name):
        return eval(metrics[name]["formula"], {"__builtins__": {}}, counts) / 100

    if "retiring" not in metrics:
        front, back = share("frontend_stalled_cycles"), share("backend_stalled_cycles")
        return {"frontend_bound": front, "backend_bound": back, "not_stalled": 1 - front - back}
    shares = {name: share(name) for name in TOP_LEVEL}
    if "backend_mem_bound" in metrics:
        shares["memory_bound"] = shares["backend_bound"] * share("backend_mem_bound")
        shares["core_bound"] = shares["backend_bound"] * share("backend_core_bound")
    return shares


class Models(Case):
    def listed(self, model):
        listing = json.loads(self.takt("list", "--cpu", model, "--format", "json").stdout)
        return {row["name"]: int(row["config"], 0) for row in listing["events"] if row["config"]}

    def codes(self, model, pattern):
        """The model's own events, which `pattern` tells from the portable and generic ones."""
        codes = {n: code for n, code in self.listed(model).items() if re.match(pattern, n)}
        self.assertGreaterEqual(len(codes), 4)
        return codes

    def assert_shares(self, model, counts, expected):
        lines = [f"{count},,{name},1000,100.00,,\n" for name, count in counts.items()]
        (self.dir / "counts.csv").write_text("".join(lines))
        result = self.takt("stalls", "--cpu", model, "-i", "counts.csv", "--format", "json")
        rows = json.loads(result.stdout or result.stderr)["categories"]
        self.assertEqual({row["name"] for row in rows}, set(expected))
        for row in rows:
            self.assertAlmostEqual(row["share"], expected[row["name"]], delta=TOLERANCE, msg=row)

    def libpfm_code(self, name):
        """None if libpfm4 does not know the event."""
        with mock.patch.dict(os.environ, LIBPFM_ENCODE_INACTIVE="1"):
            try:
                library = ctypes.CDLL("libpfm.so.4")
            except OSError:
                self.skipTest("libpfm4 is not installed")
            library.pfm_initialize()
        codes = (ctypes.c_uint64 * 4)()
        where, count = ctypes.pointer(codes), ctypes.c_int(len(codes))
        failed = library.pfm_get_event_encoding(
            name.encode(), PFM_PLM3, None, None, ctypes.byref(where), ctypes.byref(count)
        )
        return None if failed else codes[0]

    @needs_shared
    def test_neoverse_codes_are_arms(self):
        for model in NEOVERSE:
            events = arm_file(model)["events"]
            for name, code in self.codes(model, r"[A-Z]+_").items():
                self.assertEqual(code, int(events[name]["code"], 0), (model, name))

    @needs_shared
    def test_neoverse_shares_are_arms(self):
        generator = random.Random(5)
        for model in NEOVERSE:
            vendor = arm_file(model)
            for _ in range(5):
                counts = {name: arm_count(name, generator) for name in vendor["events"]}
                with self.subTest(model=model):
                    self.assert_shares(model, counts, arm_shares(vendor["metrics"], counts))

    def test_zen_codes_are_libpfms(self):
        for model, pmu in AMD_PMUS.items():
            if self.libpfm_code(f"{pmu}::CYCLES_NOT_IN_HALT") is None:
                self.skipTest(f"this libpfm4 lacks {pmu}")
            for name, code in self.codes(model, r"[a-z]+_").items():
                if name not in UNKNOWN_TO_LIBPFM:
                    with self.subTest(model=model, event=name):
                        theirs = self.libpfm_code(f"{pmu}::{AMD_NAMES[name]}")
                        self.assertEqual(code, theirs & ~AMD_CONTROL_BITS)

    def test_zen_recovers_a_known_division_of_slots(self):
        cores = ("zen4", 6, "resyncs_or_nc_redirects"), ("zen5", 8, "bp_redirects.resync")
        for model, width, restarts in cores:
            percent = 10_000 * width
            counts = {
                "ls_not_halted_cyc": 1_000_000,
                NO_OPS: 20 * percent,
                f"{NO_OPS}:c{width}": 150_000,
                "de_no_dispatch_per_slot.backend_stalls": 40 * percent,
                "ex_no_retire.not_complete": 500_000,
                "ex_no_retire.load_not_complete": 400_000,
                "de_no_dispatch_per_slot.smt_contention": 3 * percent,
                "de_src_op_disp.all": 37 * percent,
                "ex_ret_ops": 27 * percent,
                "ex_ret_ucode_ops": 2 * percent,
                "ex_ret_brn_misp": 900,
                restarts: 100,
            }
            expected = dict(frontend_bound=0.2, fetch_latency=0.15, fetch_bandwidth=0.05)
            expected.update(backend_bound=0.4, memory_bound=0.32, core_bound=0.08)
            expected.update(bad_speculation=0.1, branch_mispredicts=0.09, machine_clears=0.01)
            expected.update(retiring=0.27, heavy_operations=0.02, light_operations=0.25)
            self.assert_shares(model, counts, dict(expected, smt_contention=0.03))

    def test_power_codes_are_libpfms(self):
        for model in "power7", "power8", "power9", "power10":
            if self.libpfm_code(f"{model}::PM_RUN_CYC") is None:
                self.skipTest(f"this libpfm4 lacks {model}")
            for name, code in self.codes(model, "PM_").items():
                twins = (self.libpfm_code(f"{model}::{name}{end}") for end in ("", "_ALT"))
                self.assertIn(code, [*twins, 0x600F4 if name == "PM_RUN_CYC" else None], name)

    def test_power7_has_every_portable_name(self):
        expected = {
            "stalled-cycles-frontend": 0x100F8,
            "stalled-cycles-backend": 0x4000A,
            "stalled-cycles-fixed-point": 0x20014,
            "stalled-cycles-load-store": 0x20012,
            "stalled-cycles-instruction-fetch": 0x4004C,
            "stalled-cycles-branch": 0x4004E,
        }
        listed = self.listed("power7")
        self.assertEqual({name: listed.get(name) for name in expected}, expected)

    def test_power7_recovers_a_known_division_of_cycles(self):
        counts = dict(PM_RUN_CYC=1000, PM_GRP_CMPL=250, PM_CMPLU_STALL=600, PM_CMPLU_STALL_LSU=450)
        counts.update(PM_GCT_NOSLOT_CYC=150, PM_GCT_NOSLOT_IC_MISS=40)
        counts.update(PM_GCT_NOSLOT_BR_MPRED=70, PM_GCT_NOSLOT_BR_MPRED_IC_MISS=20)
        expected = dict(frontend_bound=0.15, fetch_latency=0.04, branch_mispredicts=0.09)
        expected.update(backend_bound=0.6, memory_bound=0.45, core_bound=0.15, not_stalled=0.25)
        self.assert_shares("power7", counts, expected)
