#!/usr/bin/env bash
lib=$ROOT/build/release/lib

say "libtakt reads a thread's CPU time without a system call, so each small request can be charged."
show cc -O2 "$ROOT/examples/thread_clock.c" -I"$ROOT/include" "$lib/libtakt.a" -o thread_clock
show ./thread_clock

say "Unchanged programs get it by preloading. Python, without and with:"
timing=(python3 -m timeit -n 300000 -s "from time import thread_time_ns" "thread_time_ns()")
show "${timing[@]}"
show env LD_PRELOAD="$lib/libtakt-preload.so" "${timing[@]}"
