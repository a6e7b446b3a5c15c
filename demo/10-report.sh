#!/usr/bin/env bash
say "Where does a C compiler spend its time? Record it while it compiles part of takt."
cat >compile.sh <<'END'
cc -O2 -g -D_GNU_SOURCE -I"$ROOT/src" -shared -fPIC -o base.so "$ROOT"/src/base/*.c
END
show takt record -o compiler.data -- sh compile.sh

say "By program:"
show takt report -i compiler.data --no-children -g none --sort comm

say "By function:"
show takt report -i compiler.data --no-children -g none --percent-limit 0.5
