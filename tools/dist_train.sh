#!/usr/bin/env bash
# Usage: tools/dist_train.sh CONFIG GPUS [train.py's flags]
# Across machines, set NNODES, NODE_RANK, MASTER_ADDR and PORT. Without a GPU, GPUS counts processes.
set -eu
[ $# -ge 2 ] || { sed -n 's/^# Usage/usage/p' "$0" >&2; exit 2; }

exec "$(dirname "$0")/launch.sh" "$2" train.py "$1" "${@:3}"
