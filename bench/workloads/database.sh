#!/usr/bin/env bash
# PostgreSQL under pgbench, on a private socket. Needs root, to run them as postgres.
set -euo pipefail
bin=$(dirname "$(find /usr/lib/postgresql -name initdb | sort | tail -n 1)")
dir=$(mktemp -d)
chown postgres "$dir"
cd "$dir"
run() { runuser -u postgres -- "$bin/$1" "${@:2}" >/dev/null 2>&1; }
trap 'run pg_ctl -D data -m immediate stop; rm -rf "$dir"' EXIT
run initdb --no-sync data
run pg_ctl -D data -w -l log -o "-k $dir -c listen_addresses= -c fsync=off" start
run pgbench -h "$dir" -i -s 2 postgres
run pgbench -h "$dir" -c 4 -t 3000 postgres
