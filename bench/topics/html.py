"""The profile page: writing it, against perf script, and using it in Chromium."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from tests.cli.chromium import Browser

from ..compare import Job, compare
from ..harness import TAKT, Harness
from ..inputs import Unavailable, recording
from ..table import Table, duration, megabytes, verdict

RUNS = 3
# Seconds from `start` until the frame after the present one, so that painting counts.
UNTIL_PAINTED = """new Promise((done) => requestAnimationFrame(
    () => setTimeout(() => done((performance.now() - (window.start ?? 0)) / 1000))))"""
START_ON_CLICK = "addEventListener('mouseup', (event) => (window.start = event.timeStamp), true)"


def time_page(harness: Harness, page: Path) -> tuple[float, float]:
    """The best times to draw it and to zoom."""
    browser = Browser(harness.scratch / "chromium")
    draws, zooms = [], []
    try:
        for _ in range(RUNS):
            browser.open(page)
            draws.append(browser.evaluate(UNTIL_PAINTED))
            browser.evaluate(START_ON_CLICK)
            box = browser.place(".flame canvas")
            browser.click_at(box["x"] + 5, box["y"] + 25)
            zooms.append(browser.evaluate(UNTIL_PAINTED))
    finally:
        browser.close()
    return min(draws), min(zooms)


def measure_page(harness: Harness) -> list[list[str]]:
    if not shutil.which("chromium"):
        raise Unavailable("chromium is not installed")
    page = harness.scratch / "profile.html"
    harness.run([TAKT, "export", "--format", "html", "-i", str(recording("fp.data"))], output=page)
    size = page.stat().st_size
    draw, zoom = time_page(harness, page)
    return [
        ["Size", megabytes(size), "5 MB", verdict(size < 5e6)],
        ["First drawn", duration(draw), "1 s", verdict(draw < 1)],
        ["Zoom", duration(zoom), "100 ms", verdict(zoom < 0.1)],
    ]


def run(harness: Harness) -> Iterator[Table]:
    yield compare(harness, "html", [Job("export --format html", "fp.data", 10, 1 / 4, "script")])
    table = Table("The page of fp.data", ["Measure", "takt", "Target", "Verdict"])
    try:
        table.rows = measure_page(harness)
    except Unavailable as reason:
        table.notes.append(f"Skipped: {reason}.")
    yield table
