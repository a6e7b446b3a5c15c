#!/usr/bin/env bash
say "takt stat counts events. What this machine cannot count is shown as such."
show takt stat -r 3 -- cc -fsyntax-only "$ROOT/include/takt.h"

say "takt stalls says why the CPU stalls, where there are hardware counters."
show takt stalls -- cc -fsyntax-only "$ROOT/include/takt.h"

say "It also reads perf's counts from another machine. These are made up, for a Neoverse N1."
cat >counts.csv <<'END'
2000000000,,cpu_cycles,800000000,100.00,,
200000000,,stall_frontend,800000000,100.00,,
1100000000,,stall_backend,800000000,100.00,,
END
show takt stalls --cpu neoverse-n1 -i counts.csv
