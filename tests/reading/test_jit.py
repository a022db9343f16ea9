import os
import subprocess
import sys

MODULE = """
from peakmatch.regions.jit import kernel

print(kernel(lambda x: x + 1)(41))
"""


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    # A file in a folder's place blocks writing even for root.
    (blocked := tmp_path / "__pycache__").touch()
    (script := tmp_path / "script.py").write_text(MODULE)
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    done = subprocess.run([sys.executable, script], env=os.environ | places, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("42\n", "")
