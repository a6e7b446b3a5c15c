"""What became of a test case, and the sanitizer reports that can overrule it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Outcome = Literal["passed", "failed", "skipped"]
WHOLE_FILE = "(whole file)"


@dataclass
class Result:
    case: str
    outcome: Outcome
    detail: str = ""


def take_reports(folder: Path) -> str:
    """Returns the sanitizer reports written since the last call."""
    text = ""
    for report in sorted(folder.iterdir()):
        text += report.read_text(errors="replace")
        report.unlink()
    return text
