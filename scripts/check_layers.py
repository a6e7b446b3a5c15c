"""Checks that the given C files include only from their own layer and those before it.

The order is that of the subdir() calls in src/meson.build, after lib/.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]+)/[^"/]+"')


def violations(path: Path, layers: list[str]) -> Iterator[str]:
    if path.parts[0] not in ("src", "lib"):
        return
    own = path.parts[1] if path.parts[0] == "src" else "lib"
    if own not in layers:
        yield f"{path}: src/meson.build does not list {own}"
        return
    forbidden = [*layers[layers.index(own) + 1:], ".."]
    for number, line in enumerate(path.read_text(errors="replace").splitlines(), 1):
        match = INCLUDE.match(line)
        if match and (folder := match[1].split("/")[0]) in forbidden:
            yield f"{path}:{number}: {own} may not include from {folder}/"


def main() -> int:
    layers = ["lib", *re.findall(r"^subdir\('(\w+)'\)", Path("src/meson.build").read_text(), re.M)]
    found = [message for name in sys.argv[1:] for message in violations(Path(name), layers)]
    for message in found:
        print(message)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
