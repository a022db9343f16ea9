"""A server's peak memory under many large requests, and under one very long track. Linux only."""

import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.timing import heading, row
from peakmatch.examples import example_peaks
from peakmatch.models.bundle import SHIPPED_BUNDLE, Bundle
from tests.servers import serving


def narrow_peaks(size: int = 0, count: int = 0) -> bytes:
    """The example's peaks, moved by up to 5 kb, as `count` rows or `size` bytes."""
    lines = example_peaks(Bundle.load(SHIPPED_BUNDLE)).splitlines()
    peaks = [(chrom, int(start), int(end)) for chrom, start, end, *_ in map(bytes.split, lines[1:])]
    pieces: list[bytes] = []
    for shift in np.random.default_rng(0).permutation(5000).tolist():
        if sum(map(len, pieces)) >= size and (len(pieces) + 1) * len(peaks) > count:
            break
        text = b"%s\t%d\t%d\t.\t0\t.\t%d\t-1\t-1\t-1\n"
        pieces.append(b"".join(text % (c, s + shift, e + shift, s % 97) for c, s, e in peaks))
    return b"".join(pieces)


def peak_megabytes(path: str, data: bytes, requests: int) -> float:
    with (
        tempfile.TemporaryDirectory() as home,
        serving(Path(home)) as server,
        ThreadPoolExecutor(requests) as pool,
    ):
        for response in pool.map(lambda _: server.http.post(path, content=data), range(requests)):
            response.raise_for_status()
        return (
            int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.popen.pid}/status").read_text())[0]) / 1000
        )


if __name__ == "__main__":
    from isal import igzip

    heading("Requests at once", "Peak memory, MB")
    large = narrow_peaks(size=50_000_000)
    for requests in (3, 30):
        row(f"{requests} searches of 50 MB", f"{peak_megabytes('/v1/search', large, requests):,.0f}")
    longest = igzip.compress(narrow_peaks(count=10_000_000))
    row("One track of 10 million peaks", f"{peak_megabytes('/v1/track', longest, 1):,.0f}")
