"""The manual's links lead somewhere, and the flags that it names exist."""

import re

from support import ROOT, Case

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^```.*?^```", re.M | re.S)
FLAG = re.compile(r"(?<![^\s`])(--[A-Za-z][\w-]*|-[A-Za-z])")


def prose(page):
    return FENCED.sub("", page.read_text())


def links(page):
    """Each relative link, as a path and an anchor."""
    for target in re.findall(r"\]\(([^):\s]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def code(page):
    """Each line of a code block, and each span of code."""
    for block in FENCED.findall(page.read_text()):
        yield from block.splitlines()
    yield from re.findall(r"`([^`]+)`", prose(page))


class Docs(Case):
    def flags_by_command(self):
        commands = re.findall(r"^  ([a-z]+(?: [a-z]+)?) +[A-Z]", self.takt("--help").stdout, re.M)
        flags = {}
        for command in commands:
            text = self.takt(*command.split(), "--help").stdout
            names = re.findall(r"^ {2,6}(-[\w-]+(?:, --[\w-]+)?)", text, re.M)
            flags[command] = {"--help", *FLAG.findall(" ".join(names))}
        return flags

    def test_links_resolve(self):
        for page in PAGES:
            for path, anchor in links(page):
                self.assertTrue(path.exists(), f"{page.name} links to {path}")
                if anchor:
                    self.assertIn(anchor, anchors(path), f"{page.name} links to {path.name}")

    def test_readme_lists_every_page(self):
        listed = {path for path, _ in links(PAGES[0])}
        self.assertEqual(set(PAGES[1:]) - listed, set())

    def test_flags_after_a_command_exist(self):
        flags = self.flags_by_command()
        call = re.compile(rf"\btakt\s+({'|'.join(flags)})\b(.*?)(?= -- |[|#;&>]|$)", re.S)
        checked = 0
        for page in PAGES:
            for text in code(page):
                for command, words in call.findall(text):
                    for flag in FLAG.findall(words):
                        self.assertIn(flag, flags[command], f"{page.name}: {text}")
                        checked += 1
        self.assertGreater(checked, 50)

    def test_flags_shared_with_perf_exist(self):
        flags = self.flags_by_command()
        rows = re.findall(r"^\| `perf ([a-z ]+)` \| \[`takt \1`\]\S+ \|(.*)",
                          prose(ROOT / "docs/from-perf.md"), re.M)
        self.assertGreater(len(rows), 5)
        for command, cell in rows:
            self.assertEqual(set(FLAG.findall(cell)) - flags[command], set(), command)
