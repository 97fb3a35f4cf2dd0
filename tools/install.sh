#!/usr/bin/env bash
# Usage: tools/install.sh [PYTHON] [EXTRAS]
# Installs this checkout, training and mmpose into PYTHON's environment. Its torch and mmcv, if any, stay as they are.
# Where there is no mmcv, give the extra `lite`.
set -eu
python=${1:-python}
project=$(cd "$(dirname "$0")/.." && pwd)
pins=$(mktemp)
trap 'rm -f "$pins"' EXIT

"$python" -c 'import sys; sys.exit(sys.version_info < (3, 15))' ||
    { echo "$python: mmqscraft needs Python 3.15" >&2; exit 1; }
"$python" -m pip list --format=freeze | grep -iE '^(torch|torchvision|mmcv|mmcv[-_]lite)==' > "$pins" || true
"$python" -m pip install --constraint "$pins" --editable "$project[mmpose${2:+,$2}]"
# Two of its dependencies do not build, and finding poses needs neither.
"$python" -m pip install --no-deps mmpose
# Three packages share the folder cv2, and the last one in wins. This one needs no libGL, which servers lack.
"$python" -m pip install --no-deps --force-reinstall opencv-python-headless
