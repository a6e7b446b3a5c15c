#!/usr/bin/env bash
say "Who keeps a server from its CPU? A batch job shares one with it."
cat >neighbours.sh <<'END'
cp "$(command -v bash)" server
cp "$(command -v bash)" batch-job
timeout 1 ./batch-job -c 'while :; do :; done' &
timeout 1 ./batch-job -c 'while :; do :; done' &
timeout 1 ./server -c 'while :; do for _ in {1..2000}; do :; done; read -rt 0.005; done' < <(sleep 1)
wait
END
cpu=$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)
show takt sched record -o neighbours.data -- taskset -c "$cpu" bash neighbours.sh

say "How long each task waited, and for whom:"
show takt sched latency -i neighbours.data --sort total --worst 1
