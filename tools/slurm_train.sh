#!/usr/bin/env bash
# Usage: tools/slurm_train.sh PARTITION JOB_NAME CONFIG WORK_DIR [train.py's flags]
# Set GPUS, GPUS_PER_NODE, CPUS_PER_TASK and SRUN_ARGS as for mmagic's script.
set -eu
[ $# -ge 4 ] || { sed -n 's/^# Usage/usage/p' "$0" >&2; exit 2; }
tools=$(dirname "$0")
per_node=${GPUS_PER_NODE:-8}
read -r -a srun_args <<< "${SRUN_ARGS:-}"

PYTHONPATH="$tools/..${PYTHONPATH:+:$PYTHONPATH}" exec srun --partition="$1" --job-name="$2" \
    --gres="gpu:$per_node" --ntasks="${GPUS:-8}" --ntasks-per-node="$per_node" \
    --cpus-per-task="${CPUS_PER_TASK:-5}" --kill-on-bad-exit=1 ${srun_args[@]+"${srun_args[@]}"} \
    python -u "$tools/train.py" "$3" --work-dir="$4" "${@:5}" --launcher slurm
