"""Bytes of a peak file in, `Peaks` out."""

from peakmatch.regions.reading.limits import (
    MAX_INFLATED_BYTES,
    MAX_LINE_BYTES,
    MAX_ROWS,
    MAX_SENT_BYTES,
    load_bytes,
)
from peakmatch.regions.reading.reader import read_peaks

__all__ = ["MAX_INFLATED_BYTES", "MAX_LINE_BYTES", "MAX_ROWS", "MAX_SENT_BYTES", "load_bytes", "read_peaks"]
