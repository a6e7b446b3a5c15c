"""Intel's models, against Intel's own files of events, formulas and CPU ids."""

import csv
import json
import random
import re

from support import ROOT, SHARED, Case, needs, needs_shared

VENDOR = SHARED / "vendor-events" / "intel"
GENERAL, FIXED, SLOTS, METRIC = range(4)

# For each model, the files of events and of formulas: its own, or its closest relative's.
FILES = {
    "skylake": ("skylakex", "skylakex"),
    "skylakex": ("skylakex", "skylakex"),
    "cascadelakex": ("skylakex", "skylakex"),
    "icelake": ("icelakex", "icelakex"),
    "icelakex": ("icelakex", "icelakex"),
    "sapphirerapids": ("sapphirerapids", "sapphirerapids"),
    "emeraldrapids": ("sapphirerapids", "sapphirerapids"),
    "graniterapids": ("graniterapids", "graniterapids"),
    "alderlake": ("alderlake_goldencove", "sapphirerapids"),
    "gracemont": ("alderlake_gracemont", None),
    "alderlaken": ("alderlake_gracemont", None),
    "sierraforest": ("sierraforest", "sierraforest"),
}
# Files that mapfile.csv names, where the model has another name.
MAPPED = {
    "tigerlake": "icelake",
    "rocketlake": "icelake",
    "alderlake_goldencove": "alderlake",
    "alderlake_gracemont": "gracemont",
}
# The bytes of the PERF_METRICS register, from Intel's Software Developer's Manual.
METRICS = """RETIRING BAD_SPECULATION FRONTEND_BOUND BACKEND_BOUND
             HEAVY_OPERATIONS BRANCH_MISPREDICTS FETCH_LATENCY MEMORY_BOUND""".split()
# The kernel's codes for the fixed counters.
FIXED_CODES = {"Fixed counter 0": 0xC0, "Fixed counter 1": 0x3C, "Fixed counter 3": 0x400}
PORTABLE = {
    f"stalled-cycles-{name}"
    for name in "frontend backend load-store fixed-point instruction-fetch branch".split()
}
# Counted only with SMT on.
WHOLE_CORE = {"CPU_CLK_UNHALTED.THREAD_ANY", "INT_MISC.RECOVERY_CYCLES_ANY"}
# Seeded counts, in cycles, that keep the shares between 0 and 1. The first match holds.
RANGES = [
    (r"THREAD_ANY", 1.8, 2),
    (r"CPU_CLK", 1, 1),
    (r"TOPDOWN\.SLOTS", 5, 6),
    (r"PERF_METRICS\.(RETIRING|BAD_SPEC|FRONTEND|BACKEND)|\.ALL_P|IDQ.MITE", 0.8, 1.6),
    (r"PERF_METRICS|TOPDOWN_|STALLS_TOTAL|UOPS_NOT_DELIVERED\.CORE", 0.4, 0.8),
    (r"UOPS_ISSUED", 1.5, 1.8),
    (r"UOPS_RETIRED.*SLOTS", 1.2, 1.5),
    (r"INST_RETIRED", 1, 1.2),
    (r"DEC0$|STALLS_MEM_ANY", 0.2, 0.4),
    (r"DROPPING|CLEARS_COUNT", 0.02, 0.05),
    (r"", 0.04, 0.1),
]


def vendor_file(name):
    return json.loads((VENDOR / f"{name}.json").read_text())


def encoding(events, name):
    """An event's config, the general counters that take it, and its kind."""
    if name.startswith("PERF_METRICS."):
        return (0x80 + METRICS.index(name.split(".")[1])) << 8, None, METRIC
    name, _, threshold = name.partition(":c")
    event = events[name]
    config = int(event.get("AnyThread", "0")) << 21
    if event["Counter"] in FIXED_CODES:
        kind = SLOTS if name == "TOPDOWN.SLOTS" else FIXED
        return config | FIXED_CODES[event["Counter"]], None, kind
    for field, shift in ("EventCode", 0), ("UMask", 8), ("EdgeDetect", 18), ("Invert", 23):
        config |= int(event[field], 0) << shift
    config |= int(threshold or event["CounterMask"]) << 24
    return config, sum(1 << int(counter) for counter in event["Counter"].split(",")), GENERAL


def vendor_tree(name):
    return {
        metric["MetricName"].lower().replace("ifetch", "fetch"): metric
        for metric in vendor_file(f"{name}_metrics")["Metrics"]
        if metric["Category"] == "TMA"
        and metric["Level"] <= 2
        and not metric["MetricName"].startswith(("Info", "Bottleneck"))
    }


def seeded_count(name, generator):
    low, high = next(bounds for pattern, *bounds in RANGES if re.search(pattern, name))
    return int(generator.uniform(low, high) * 1e9)


def vendor_share(metric, counts, smt):
    values = {event["Alias"]: counts[event["Name"]] for event in metric["Events"]}
    values.update(smt_on=smt, max=max, min=min)
    return eval(metric["Formula"], {"__builtins__": {}}, values) / 100


@needs_shared
@needs("cc")
class Tables(Case):
    def rows(self, kind):
        if not (self.dir / "intel_models").exists():
            sources = [ROOT / "lib/model.c", *(ROOT / "lib/models").glob("*.c")]
            flags = [f"-I{ROOT}", f"-I{ROOT}/include", "-ffunction-sections", "-Wl,--gc-sections"]
            self.compile("intel_models.c", *flags, *sources)
        lines = self.run_program(self.dir / "intel_models").stdout.splitlines()
        return [line.split()[1:] for line in lines if line.startswith(kind)]

    def test_codes_and_counters_are_intels(self):
        counters = {model: (1 << int(count)) - 1 for model, count in self.rows("model")}
        self.assertEqual(set(counters), set(FILES))
        events = {
            file: {event["EventName"]: event for event in vendor_file(f"{file}_core")["Events"]}
            for file in {file for file, _ in FILES.values()}
        }
        for model, name, config, mask, kind in self.rows("event"):
            with self.subTest(model=model, event=name):
                allowed = (int(mask) or counters[model]) if int(kind) == GENERAL else None
                self.assertEqual(
                    (int(config), allowed, int(kind)), encoding(events[FILES[model][0]], name)
                )

    def test_each_portable_name_has_an_event_or_a_nearest(self):
        events = {(model, name) for model, name, *_ in self.rows("event")}
        names = {model: set() for model in FILES}
        for model, name, event, nearest in self.rows("portable"):
            names[model].add(name)
            self.assertIn("-", (event, nearest))
            self.assertIn((model, nearest if event == "-" else event), events)
        self.assertEqual(names, dict.fromkeys(FILES, PORTABLE))

    def test_cpu_ids_are_intels(self):
        ids = [f"GenuineIntel-6-{n:X}-{step:X}" for n in range(256) for step in range(16)]
        expected = {}
        for row in csv.reader((VENDOR / "mapfile.csv").read_text().splitlines()):
            file = row[2].split("/")[-1].removesuffix("_core.json")
            model = MAPPED.get(file, file)
            if model not in FILES:
                continue
            pmus = {"Core": ["cpu"], "Atom": ["cpu_atom"]}.get(row[6], ["cpu", "cpu_atom"])
            if model == "gracemont" and row[3] == "core":
                model = "alderlaken"
            for cpu in filter(re.compile(f"{row[0]}(-.)?").fullmatch, ids):
                expected.update({(pmu, cpu): model for pmu in pmus})
        self.assertEqual({(pmu, cpu): model for model, pmu, cpu in self.rows("cpu")}, expected)


class Formulas(Case):
    def categories(self, model, counts):
        lines = [f"{count},,{name},1000000,100.00,,\n" for name, count in counts.items()]
        (self.dir / "counts.csv").write_text("".join(lines))
        result = self.takt("stalls", "--cpu", model, "-i", "counts.csv", "--format", "json")
        return {row["name"]: row for row in json.loads(result.stdout)["categories"]}

    def compare(self, model, tree, seed, smt):
        generator = random.Random(seed)
        names = sorted({event["Name"] for metric in tree.values() for event in metric["Events"]})
        counts = {name: seeded_count(name, generator) for name in names}
        counted = {name: counts[name] for name in names if smt or name not in WHOLE_CORE}
        ours = self.categories(model, counted)
        self.assertEqual(set(ours), set(tree))
        for name, metric in tree.items():
            parent = metric.get("ParentCategory", "").lower()
            self.assertEqual(ours[name]["parent"] or "", parent, name)
            expected = vendor_share(metric, counts, smt)
            self.assertAlmostEqual(ours[name]["share"], expected, delta=0.001, msg=name)

    @needs_shared
    def test_shares_are_intels(self):
        trees = {file: vendor_tree(file) for _, file in FILES.values() if file}
        for model, (_, file) in FILES.items():
            for seed in range(6 if file else 0):
                with self.subTest(model=model, seed=seed):
                    self.compare(model, trees[file], seed, smt=seed % 2)

    def test_gracemont_has_five_slots_a_cycle(self):
        counts = {
            "CPU_CLK_UNHALTED.CORE": 2000,
            "TOPDOWN_FE_BOUND.ALL": 2000,
            "TOPDOWN_BE_BOUND.ALL": 4000,
            "TOPDOWN_RETIRING.ALL": 3000,
            "TOPDOWN_BE_BOUND.ALLOC_RESTRICTIONS": 500,
        }
        expected = {
            "frontend_bound": 0.2,
            "backend_bound": 0.4,
            "bad_speculation": 0.1,
            "retiring": 0.3,
            "core_bound": 0.05,
            "resource_bound": 0.35,
        }
        for model in "gracemont", "alderlaken":
            ours = self.categories(model, counts)
            for name, share in expected.items():
                self.assertAlmostEqual(ours[name]["share"], share, delta=0.001, msg=name)

    def test_perfs_names_are_understood(self):
        counts = {"topdown-retiring": 100, "topdown-bad-spec": 200, "topdown-fe-bound": 300}
        counts.update({"topdown-be-bound": 400, "topdown-mem-bound": 250, "slots": 1000})
        for model in "sapphirerapids", "goldencove", "raptorlake":
            ours = self.categories(model, counts)
            self.assertAlmostEqual(ours["retiring"]["share"], 0.1, delta=0.001)
            self.assertAlmostEqual(ours["core_bound"]["share"], 0.15, delta=0.001)
