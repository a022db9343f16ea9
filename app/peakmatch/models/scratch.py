"""Arrays that grow with the references, kept on disk so that they need not fit in memory."""

import math
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from peakmatch.errors import PeakmatchError


def scratch_array(folder: Path | None, shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Mapped from a nameless file in `folder`, which goes with the array. With no folder, it is in memory."""
    if folder is None:
        return np.empty(shape, dtype)
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if shutil.disk_usage(folder).free < size:  # Writing to a map on a full disk kills the process.
        raise PeakmatchError("cannot_write", f"{folder} needs {size / 1e9:.1f} GB of free space.")
    with tempfile.TemporaryFile(dir=folder) as file:
        return np.asarray(np.memmap(file, dtype, "w+", shape=shape))
