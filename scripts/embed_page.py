"""Bundles a page's JavaScript and CSS into a C file, so that building takt needs no Node.

    embed_page.py web/NAME.js OUTPUT.c DEPFILE

It follows `import { a, b } from "./module.js";`, and gives each module a scope of its own.
web/page.css, and the CSS file beside each module if there is one, make up the style.
"""

import re
import sys
from pathlib import Path

IMPORT = re.compile(r'^import \{([^}]*)\} from "\./([\w/]+)\.js";$', re.M)
EXPORT = re.compile(r"^export (?=(?:function|class|const) (\w+))", re.M)
COMMENT = re.compile(r"^\s*/\*(?:(?!\*/).)*\*/\n", re.M | re.S)


def add_module(folder: Path, name: str, modules: dict[str, str]) -> None:
    """Adds the module after those that it imports."""
    source = COMMENT.sub("", (folder / f"{name}.js").read_text())
    for _, imported in IMPORT.findall(source):
        if imported not in modules:
            add_module(folder, imported, modules)
    body = EXPORT.sub("", IMPORT.sub(r'const {\1} = modules["\2"];', source))
    if re.search(r"^(import|export)\b|</script|<!--", body, re.M | re.I):
        sys.exit(f"{name}.js has an import, an export or markup that cannot be embedded")
    exports = ", ".join(EXPORT.findall(source))
    modules[name] = f'modules["{name}"] = (() => {{\n{body}return {{ {exports} }};\n}})();\n'


def c_array(name: str, text: str) -> str:
    return f"static const unsigned char {name}[] = {{{','.join(map(str, text.encode()))},0}};\n"


def main() -> None:
    entry, output, depfile = map(Path, sys.argv[1:])
    modules: dict[str, str] = {}
    add_module(entry.parent, entry.stem, modules)
    scripts = [entry.parent / f"{name}.js" for name in modules]
    styles = dict.fromkeys([entry.parent / "page.css", *(s.with_suffix(".css") for s in scripts)])
    present = [style for style in styles if style.exists()]
    output.write_text(
        '#include "render/html.h"\n'
        + c_array("style", "".join(style.read_text() for style in present))
        + c_array("script", '"use strict";\nconst modules = {};\n' + "".join(modules.values()))
        + f"const struct html_page {entry.stem} = {{(const char *)style, (const char *)script}};\n"
    )
    inputs = " ".join(str(path).replace(" ", "\\ ") for path in [*scripts, *present, entry.parent])
    depfile.write_text(f"{output}: {inputs}\n")


if __name__ == "__main__":
    main()
