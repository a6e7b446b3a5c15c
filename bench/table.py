"""Results as text or Markdown."""

from dataclasses import dataclass, field


@dataclass
class Table:
    title: str
    columns: list[str]
    rows: list[list[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def render(self, markdown: bool) -> str:
        lines = [f"### {self.title}" if markdown else self.title, ""]
        if self.rows:
            lines += self.markdown_lines() if markdown else self.text_lines()
            lines.append("")
        if self.notes:
            lines += [*(f"- {note}" for note in dict.fromkeys(self.notes)), ""]
        return "\n".join(lines)

    def markdown_lines(self) -> list[str]:
        rule = ["---"] + ["--:"] * (len(self.columns) - 1)
        return [f"| {' | '.join(row)} |" for row in (self.columns, rule, *self.rows)]

    def text_lines(self) -> list[str]:
        rows = [[cell.replace("`", "") for cell in row] for row in (self.columns, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*rows)]
        return [
            "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])])
            for row in rows
        ]


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.1f} ms"


def megabytes(size: float) -> str:
    return f"{size / 1e6:.1f} MB"


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"
