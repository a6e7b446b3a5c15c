#!/usr/bin/env bash
say "A recording becomes one page, with a flame graph, to explore or to send to a colleague."
[[ -f compiler.data ]] || bash -euo pipefail "$ROOT/demo/10-report.sh" >/dev/null
show takt export --format html -i compiler.data -o compiler.html
say "Open it in a browser: $PWD/compiler.html"
