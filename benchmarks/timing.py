"""Clocks, and rows of results."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

PEAKMATCH = str(Path(sys.executable).with_name("peakmatch"))
_LAUNCHER = """
import pathlib, resource, subprocess, sys
subprocess.run(sys.argv[2:], check=True)
pathlib.Path(sys.argv[1]).write_text(str(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))
"""


def seconds_of(run: Callable[[], object]) -> float:
    began = time.perf_counter()
    run()
    return time.perf_counter() - began


def medians(
    contenders: Mapping[str, Callable[[], object]], rounds: int = 5, *, warm_up: bool = False
) -> dict[str, float]:
    """The contenders take turns of 0.1 s or one call, so that a busy machine slows them all alike.

    `warm_up` opens each turn with an untimed call, lest one contender pay for the memory that another freed.
    """
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, run in contenders.items():
            if warm_up:
                run()
            until = time.perf_counter() + 0.1
            while time.perf_counter() < until:
                times[name].append(seconds_of(run))
    return {name: statistics.median(values) for name, values in times.items()}


def whole_process(command: Sequence[object], **popen: Any) -> float:
    """The seconds that a command takes."""
    words = [str(word) for word in command]

    def run() -> None:
        done = subprocess.run(words, capture_output=True, **popen)
        if done.returncode and not done.stdout:  # a batch that refuses one of its files also exits with 1
            raise RuntimeError(done.stderr[-2000:])

    return seconds_of(run)


def seconds_and_memory(command: Sequence[object], **popen: Any) -> tuple[float, float]:
    """Peak memory in GB, too. A child's count starts at its parent's size, so a small process launches it."""
    with tempfile.NamedTemporaryFile("r") as kilobytes:
        seconds = whole_process([sys.executable, "-S", "-c", _LAUNCHER, kilobytes.name, *command], **popen)
        return seconds, int(kilobytes.read()) * 1024 / 1e9


def cpu_and_own_memory(command: Sequence[object], **popen: Any) -> tuple[float, float]:
    """CPU seconds, and the most GB seen that no file backs, and so no other process shares. Linux only."""
    with subprocess.Popen([str(word) for word in command], **popen) as process:
        kilobytes = 0
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            own = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            kilobytes = max(kilobytes, int(own[1]) if own else 0)
            time.sleep(0.02)
    if ended[1]:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(ended[1]), process.args)
    return ended[2].ru_utime + ended[2].ru_stime, kilobytes * 1024 / 1e9


def ms(seconds: float) -> str:
    return f"{1000 * seconds:,.{1 if seconds < 0.1 else 0}f} ms"


def times(ratio: float) -> str:
    return f"{ratio:.{1 if ratio < 20 else 0}f}x"


def heading(*cells: str) -> None:
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
