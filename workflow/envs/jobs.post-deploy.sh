#!/usr/bin/env bash
set -euo pipefail
"$CONDA_PREFIX/bin/python" -m pip install --constraint constraints.txt --editable ".[pipeline]"
