"""The one reader of peak files."""

import numpy as np
from isal import igzip

from peakmatch.regions.peaks import Peaks


def read_peaks(data: bytes, *, strict: bool = False) -> Peaks:
    text = igzip.decompress(data) if data[:2] == b"\x1f\x8b" else data
    fields = text.split()
    width = len(text[: text.find(b"\n")].split())
    names: dict[bytes, int] = {}
    chrom = np.array([names.setdefault(name, len(names)) for name in fields[::width]], np.int32)
    start, end = (np.array(list(map(int, fields[at::width])), np.int64) for at in (1, 2))
    signal = None
    if width >= 5:
        signal = np.array(list(map(float, fields[6 if width >= 9 else 4 :: width])), np.float32)
        signal = signal if np.ptp(signal) else None
    return Peaks(tuple(name.decode() for name in names), chrom, start, end, signal)
