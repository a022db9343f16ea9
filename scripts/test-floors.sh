#!/usr/bin/env bash
# Test with the lowest declared version of every dependency but torch. Needs uv.
# Arguments go to pytest, in place of the tests that between them use each library.
set -euo pipefail
cd "$(dirname "$0")/.."

venv=${FLOORS_VENV:-build/floors}
uv venv --quiet --allow-existing --python 3.11 "$venv"
install=(uv pip install --quiet --python "$venv/bin/python")
"${install[@]}" --resolution lowest-direct --excludes <(echo torch) --editable ".[cells,cluster,s3,train]"
"${install[@]}" --constraints <(uv pip freeze --quiet --exclude-editable --python "$venv/bin/python") \
  httpx2 hypothesis polars psutil pytest pytest-xdist

[ $# -gt 0 ] || set -- tests/cli tests/test_sheets.py tests/atlases/test_url_sheets.py tests/cells/test_command.py \
  tests/service/test_compose.py tests/service/test_queries.py
# Old libraries use what their own dependencies have since deprecated.
OMP_NUM_THREADS=1 "$venv/bin/python" -m pytest -W ignore::DeprecationWarning "$@"
