"""`peakmatch predict` on every file of the sheet, on one core and on all"""

import os

from benchmarks.inputs import Inputs
from benchmarks.timing import heading, row, times, whole_process
from peakmatch_client.parallel import cores


def run(inputs: Inputs) -> None:
    command, env = [inputs.program("peakmatch"), "predict", "--json"], inputs.environment()
    paths, core = [reference.path for reference in inputs.rows], {min(os.sched_getaffinity(0))}
    for path in paths:  # so that neither run waits for the disk
        path.read_bytes()
    whole_process([*command, paths[0]], env=env)
    single = whole_process([*command, *paths], env=env, preexec_fn=lambda: os.sched_setaffinity(0, core))
    every = whole_process([*command, *paths], env=env)
    heading(f"{len(paths):,} files", "Seconds", "Beside one core")
    row("One core", f"{single:.1f}", "")
    row(f"{cores()} cores", f"{every:.1f}", times(single / every))
