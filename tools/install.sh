#!/usr/bin/env bash
# Usage: tools/install.sh [PYTHON] [EXTRAS]
# Installs this checkout and mmpose into PYTHON's environment. Its torch and mmcv, if any, stay as they are.
set -eu
python=${1:-python}
project=$(cd "$(dirname "$0")/.." && pwd)
pins=$(mktemp)
trap 'rm -f "$pins"' EXIT

"$python" -c 'import sys; sys.exit(not (3, 10) <= sys.version_info < (3, 12))' ||
    { echo "$python: mmqscraft needs Python 3.10 or 3.11" >&2; exit 1; }
"$python" -m pip list --format=freeze | grep -iE '^(torch|torchvision|mmcv|mmcv[-_]lite)==' > "$pins" || true
"$python" -m pip install --constraint "$pins" --editable "$project[mmpose${2:+,$2}]"
# Its dependency chumpy does not build, and it never imports that.
"$python" -m pip install --no-deps mmpose==1.3.2
# Three packages share the folder cv2, and the last one in wins. This one needs no libGL, which servers lack.
"$python" -m pip install --no-deps --force-reinstall 'opencv-contrib-python-headless<4.12'
