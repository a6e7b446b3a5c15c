"""The test runner and the layer check must not let a fault pass."""

import sys

from support import ROOT, Case

sys.path.append(str(ROOT))
from tests.runner import jobs  # noqa: E402

CASES = """
import os, subprocess, unittest
class Cases(unittest.TestCase):
"""


class Runner(Case):
    def run_file(self, text, build="test"):
        file = self.dir / "test_sample.py"
        file.write_text(text)
        return jobs.run(jobs.Job(build, "cli/sample", file))

    def outcomes(self, results):
        return [result.outcome for result in results]

    def build(self, source, *flags):
        (self.dir / "sample.c").write_text(source)
        self.run_program("gcc", "sample.c", "-o", "sample", f"-I{ROOT}/tests/unit", *flags)
        return str(self.dir / "sample")

    def test_each_case_counts_once(self):
        results = self.run_file(CASES + """
    def test_a(self): pass
    def test_b(self): self.skipTest("no such tool")
    def test_c(self):
        for number in range(3):
            with self.subTest(number): self.assertEqual(number, 1)
""")
        self.assertEqual(self.outcomes(results), ["passed", "skipped", "failed"])
        self.assertEqual(results[1].detail, "no such tool")
        self.assertIn("2 != 1", results[2].detail)

    def test_broken_files_fail(self):
        for text in (
            "import no_such_module",
            "",
            CASES + "    def test_a(self): os.kill(os.getpid(), 9)",
            CASES + "    setUpClass = classmethod(lambda _: 1 / 0)\n    def test_a(self): pass",
        ):
            with self.subTest(text):
                self.assertEqual(self.outcomes(self.run_file(text)), ["failed"])

    def test_sanitizer_report_fails_a_case_that_ignores_the_status(self):
        for body, report in (
            ("return 0x7fffffff + count;", "signed integer overflow"),
            ("char *p = malloc(1); free(p); return *p;", "heap-use-after-free"),
        ):
            with self.subTest(report):
                program = self.build(
                    f"#include <stdlib.h>\nint main(int count, char **words) {{ {body} }}",
                    "-fsanitize=address,undefined", "-static-libasan", "-static-libubsan",
                )
                results = self.run_file(
                    CASES + f"    def test_a(self): subprocess.run({program!r})", "asan"
                )
                self.assertEqual(self.outcomes(results), ["failed"])
                self.assertIn(report, results[0].detail)

    def test_unit_cases_count_and_an_early_exit_fails(self):
        program = self.build("""
#include <stdlib.h>
#include "unit.h"
TEST(good) {}
TEST(bad) { assert_int_equal(1, 2); }
TEST(absent) { print_message("no such file\\n"); skip(); }
TEST(leaves) { exit(1); }
int main(void) {
    const struct CMUnitTest tests[] = { cmocka_unit_test(good), cmocka_unit_test(bad),
                                        cmocka_unit_test(absent), cmocka_unit_test(leaves) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}""", "-lcmocka")
        results = jobs.run(jobs.Job("test", "unit/sample", command=[program]))
        self.assertEqual(self.outcomes(results), ["passed", "failed", "skipped", "failed"])
        self.assertEqual(results[2].detail, "no such file")


class Layers(Case):
    def test_only_an_include_from_a_later_layer_is_refused(self):
        (self.dir / "src/middle").mkdir(parents=True)
        (self.dir / "src/meson.build").write_text("subdir('low')\nsubdir('middle')\nsubdir('top')")
        (self.dir / "src/middle/a.c").write_text('#include "low/a.h"\n#include "top/a.h"\n')
        check = ROOT / "scripts/check_layers.py"
        result = self.run_program(sys.executable, check, "src/middle/a.c", status=1)
        self.assertEqual(result.stdout, "src/middle/a.c:2: middle may not include from top/\n")
