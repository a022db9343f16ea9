"""Single-cell ATAC-seq: from a sparse matrix to vectors, clusters and their nearest references."""

from importlib.util import find_spec

from peakmatch.errors import PeakmatchError


def require_extra() -> None:
    """Call it before importing any module of this package."""
    for module in ("anndata", "gensim", "hdf5plugin", "igraph"):
        if find_spec(module) is None:
            raise PeakmatchError(
                "missing_extra",
                f"Single cells need {module}. In the checkout, with Python 3.14, run "
                '`pip install ".[cells]"` and `python scripts/install_gensim.py`.',
            )
