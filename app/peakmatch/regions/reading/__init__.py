"""Bytes of a peak file in, `Peaks` out."""

from peakmatch.regions.reading.limits import MAX_SENT_BYTES, load_bytes
from peakmatch.regions.reading.reader import read_peaks

__all__ = ["MAX_SENT_BYTES", "load_bytes", "read_peaks"]
