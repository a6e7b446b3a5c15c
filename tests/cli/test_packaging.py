"""takt as it is shipped, with its source gone. `make distcheck` runs these."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from support import NOBODY, ONLY_ROOT_RECORDS, PARANOID, ROOT, Case, needs, needs_shared

TRIPLE = "aarch64-linux-gnu"
# Optimisation changes nothing that is checked here, and would take most of the time.
BUILD_ENV = {"CFLAGS": "-O0", "WERROR": "1"}
AS_USER = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}

work = Path()


def build(*command, cwd, **env):
    inherited = {name: value for name, value in os.environ.items()
                 if name not in ("MAKEFLAGS", "CC", "CROSS", "DESTDIR", "PREFIX")}
    result = subprocess.run(["nice", *map(str, command)], cwd=cwd, text=True,
                            env={**inherited, **BUILD_ENV, **env}, stdin=subprocess.DEVNULL,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if result.returncode:
        raise AssertionError(f"{command} failed:\n{result.stdout[-6000:]}")
    return result.stdout


def setUpModule():
    """Commits the working files to a repository of their own, so that edits are tested too."""
    global work
    if not shutil.which("git"):
        raise unittest.SkipTest("not installed: git")
    work = Path(tempfile.mkdtemp(prefix="takt-packaging-")).resolve()
    unittest.addModuleCleanup(shutil.rmtree, work, ignore_errors=True)
    work.chmod(0o755)
    git = ["git", f"--git-dir={work}/takt.git", f"--work-tree={ROOT}",
           "-c", "user.name=takt", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    build("git", "init", "--bare", "takt.git", cwd=work)
    build(*git, "add", "--all", cwd=ROOT)
    build(*git, "commit", "--no-verify", "--message", "Snapshot", cwd=ROOT)


def clone(name):
    build("git", "clone", f"file://{work}/takt.git", name, cwd=work)
    return work / name


class Installed:
    """What must hold of the files under `prefix`, for an ordinary user."""

    prefix = Path()

    def setUp(self):
        super().setUp()
        if AS_USER:
            os.chown(self.dir, NOBODY, NOBODY)
        self.doc = self.prefix / "share/doc/takt"
        self.env["PATH"] = f"{self.prefix}/bin:{self.env['PATH']}"
        self.env["PKG_CONFIG_PATH"] = f"{self.prefix}/lib/pkgconfig"

    def output(self, *command, **options):
        return self.run_program(*command, **AS_USER, **options).stdout

    def test_an_ordinary_user_records_and_reports(self):
        self.output("cc", "-O2", "-g", self.doc / "examples/blur.c", "-o", "blur")
        self.output("takt", "record", "--", "./blur")
        report = json.loads(self.output("takt", "report", "--no-children", "--format", "json"))
        self.assertEqual(report["events"][0]["rows"][0]["symbol"], "blur")
        self.assertRegex(self.output("takt", "annotate", "blur"), r"\b(add|mov)")
        self.output("takt", "export", "--format", "html", "-o", "page.html")
        self.assertIn("<script", (self.dir / "page.html").read_text())

    def test_examples_build_shared_and_static(self):
        if PARANOID > 2:
            self.skipTest(ONLY_ROOT_RECORDS)
        runs = {
            "counters": ([], r"\d+  task-clock"),
            "regions": (["takt", "regions", "--"], r"\bparse\b"),
            "thread_clock": ([], r"large: [1-9]\d* ns"),
        }
        for name, (runner, expected) in runs.items():
            for static in [], ["--static"]:
                with self.subTest(name, static=static):
                    flags = self.output("pkg-config", "--cflags", "--libs", *static, "takt")
                    self.output("cc", self.doc / f"examples/{name}.c", *static,
                                *shlex.split(flags), "-o", name)
                    needed = self.output("readelf", "--dynamic", name)
                    self.assertEqual("libtakt.so" in needed, not static)
                    env = dict(self.env, LD_LIBRARY_PATH="" if static else f"{self.prefix}/lib")
                    result = self.run_program(*runner, f"./{name}", env=env, **AS_USER)
                    self.assertRegex(result.stdout + result.stderr, expected)

    def test_the_manual_is_whole(self):
        for pattern in ("lib/libtakt-preload.so", "share/doc/takt/LICENSE",
                        "share/man/man1/takt.1*", "share/man/man1/takt-sched-latency.1*",
                        "share/bash-completion/completions/takt", "share/zsh/*/_takt",
                        "share/fish/vendor_completions.d/takt.fish"):
            self.assertTrue([f for f in self.prefix.glob(pattern) if f.stat().st_size], pattern)
        self.assertEqual(sorted(os.listdir(self.doc / "docs")), sorted(os.listdir(ROOT / "docs")))
        for page in self.doc.rglob("*.md"):
            for link in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text()):
                self.assertTrue((page.parent / link).exists(), f"{page.name} links to {link}")

    def test_one_version_everywhere(self):
        version = self.output("pkg-config", "--modversion", "takt").strip()
        self.assertEqual(self.output("takt", "--version").split()[:2], ["takt", version])
        self.assertIn(f"\n## {version}", (self.doc / "CHANGELOG.md").read_text())


def build_clone():
    """One build serves the clone's installation and the package. Then the checkout goes."""
    if (work / "from-clone").exists():
        return
    source = clone("clone")
    build("make", "install", f"PREFIX={work}/from-clone", cwd=source, CC="gcc")
    if shutil.which("dpkg-shlibdeps"):
        build("make", "deb", cwd=source, CC="gcc")
        (deb,) = source.glob("build/takt_*.deb")
        deb.rename(work / "takt.deb")
    shutil.rmtree(source)


class FromClone(Installed, Case):
    @classmethod
    def setUpClass(cls):
        build_clone()
        cls.prefix = work / "from-clone"


@needs("dpkg-shlibdeps")
class FromPackage(Installed, Case):
    @classmethod
    def setUpClass(cls):
        build_clone()
        build("dpkg-deb", "--extract", "takt.deb", "from-package", cwd=work)
        cls.prefix = work / "from-package/usr"

    def setUp(self):
        super().setUp()
        self.env["PKG_CONFIG_SYSROOT_DIR"] = str(self.prefix.parent)

    def libraries_in(self, field):
        entries = self.output("dpkg-deb", "--field", work / "takt.deb", field).split(",")
        native = self.output("dpkg", "--print-architecture").strip()
        files = self.output("dpkg-query", "--listfiles",
                            *(f"{entry.split()[0]}:{native}" for entry in entries))
        return {os.path.basename(file) for file in files.splitlines()}

    def test_it_asks_for_every_library_that_takt_loads(self):
        takt = self.prefix / "bin/takt"
        linked = set(re.findall(r"NEEDED.*\[(.*)\]", self.output("readelf", "--dynamic", takt)))
        self.assertIn("libc.so.6", linked)
        depends = self.libraries_in("Depends")
        self.assertEqual(linked - depends, set())
        offered = depends | self.libraries_in("Recommends")
        named = set(re.findall(rb"(lib\w+\.so\.)[\d%]", takt.read_bytes()))
        self.assertIn(b"libZydis.so.", named)
        for name in named:
            self.assertTrue(any(file.startswith(name.decode()) for file in offered), name)


@needs("clang", "xz")
class FromArchiveWithClang(Installed, Case):
    @classmethod
    def setUpClass(cls):
        checkout = clone("release")
        build("make", "dist", cwd=checkout)
        (archive,) = checkout.glob("build/release/meson-dist/takt-*.tar.xz")
        build("tar", "-xf", archive, cwd=work)
        shutil.rmtree(checkout)
        source = work / archive.name.removesuffix(".tar.xz")
        cls.prefix = work / "from-archive"
        build("make", "install", f"PREFIX={cls.prefix}", cwd=source, CC="clang")
        # The tests must be free of clang's warnings too.
        build("meson", "configure", "build/release", "-Dtests=true", cwd=source)
        build("meson", "compile", "-C", "build/release", "-j", os.cpu_count(), cwd=source)
        shutil.rmtree(source)


@needs(f"{TRIPLE}-gcc")
class ForArm64(Case):
    @classmethod
    def setUpClass(cls):
        source = clone("arm64")
        try:
            if not os.environ.get("SYSROOT"):
                build("scripts/fetch-sysroot", TRIPLE, cwd=source)
        except AssertionError as error:
            raise unittest.SkipTest(f"no arm64 libraries: {str(error).splitlines()[-1]}")
        build("make", "takt", f"CROSS={TRIPLE}", cwd=source)
        cls.built = source / f"build/takt-{TRIPLE}"

    @needs_shared
    @needs("qemu-aarch64")
    def test_the_reader_gives_the_corpus_figures(self):
        emulated = self.dir / "takt"
        command = ["qemu-aarch64", "-L", f"{self.built}/sysroot", f"{self.built}/src/cli/takt"]
        emulated.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
        emulated.chmod(0o755)
        result = self.run_program(
            sys.executable, "-m", "unittest",
            "test_corpus.Corpus.test_every_file_gives_the_expected_figures",
            cwd=Path(__file__).parent, env=dict(self.env, TAKT=str(emulated)), timeout=900)
        self.assertRegex(result.stderr, r"Ran 1 test.*\s+OK\n")
