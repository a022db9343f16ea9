"""`peakmatch add` of the sheet's files through a server, beside the same command without one"""

import statistics
from pathlib import Path

from benchmarks.inputs import Inputs
from benchmarks.timing import heading, row, whole_process
from tests.servers import Server

ROUNDS = 3


def run(inputs: Inputs) -> None:
    """Each round has new stores, which already hold one file: making a store is not timed."""
    for reference in inputs.rows:  # so that neither waits for the disk
        reference.path.read_bytes()
    local, served = [], []
    for number in range(ROUNDS):
        local.append(_add(inputs, inputs.scratch / f"local-{number}"))
        home = inputs.scratch / f"served-{number}"
        with Server(inputs.environment(home), [inputs.program("peakmatch")]) as server:
            served.append(_add(inputs, home, "--server", server.url))
    heading(f"{len(inputs.rows):,} files", "Seconds", "Beside local")
    for name, seconds in (("Local", local), ("Through a server", served)):
        median = statistics.median(seconds)
        row(name, f"{median:.1f}", f"{median / statistics.median(local):.2f}x")


def _add(inputs: Inputs, home: Path, *options: str) -> float:
    command, env = [inputs.program("peakmatch"), "add", "--json", *options], inputs.environment(home)
    whole_process([*command, inputs.files[0]], env=env)
    return whole_process([*command, inputs.sheet], env=env)
