#!/usr/bin/env bash
# Install the project and its test tools into .venv, and run the tests. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."

[ -x .venv/bin/python ] || "python$(< .python-version)" -m venv .venv
# pyranges' parts come as source, and optimising them would take longer than all their tests.
CFLAGS=-O0 .venv/bin/python -m pip install --quiet --editable ".[test]"
.venv/bin/python scripts/install_gensim.py
OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 .venv/bin/python -m pytest -n 2 "$@"
