import os
import subprocess
import sys

_PROGRAM = """
import numpy as np
from scipy.spatial.distance import cdist
from peakmatch.evaluation.geometry import _umap

side = np.arange(12) % 2
vectors = np.random.default_rng(0).normal(size=(12, 5)) + 20 * side[:, None]
points = _umap(cdist(vectors, vectors), 0)
print(points.shape, (side[cdist(points, points).argsort()[:, 1]] == side).all())
"""


def test_umap_keeps_clusters_apart():
    """Uncompiled, and so in a process of its own: compiling takes over a minute."""
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run([sys.executable, "-c", _PROGRAM], env=environment, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("(12, 2) True\n", "")
