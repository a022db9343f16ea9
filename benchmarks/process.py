"""Whole commands"""

import os
import sys
from pathlib import Path

from benchmarks import peers
from benchmarks.inputs import Inputs
from benchmarks.timing import heading, medians, row, times, whole_process
from peakmatch_client.parallel import cores
from tests.servers import environment


def run(inputs: Inputs) -> None:
    env, path = environment(inputs.scratch / "no-store"), inputs.files[0]
    geniml = [sys.executable, peers.__file__, peers.export(inputs.bundle, "hg19", inputs.scratch), path]
    installed = inputs.scratch / "venv" / "bin"
    whole_process([sys.executable, "-m", "venv", installed.parent])
    whole_process([installed / "pip", "install", Path(__file__).parents[1]])
    program = installed / "peakmatch"
    first = whole_process([program, "search", path], env=env)
    seconds = medians(
        {
            "A geniml script that only embeds": lambda: whole_process(geniml),
            "`peakmatch search FILE`": lambda: whole_process([program, "search", path], env=env),
            "`peakmatch --help`": lambda: whole_process([program, "--help"], env=env),
        }
    )
    seconds["`peakmatch search FILE`, the first run after `pip install .`"] = first
    heading("Command", "Seconds", "Beside the first row")
    for name, spent in seconds.items():
        row(name, f"{spent:.2f}", times(next(iter(seconds.values())) / spent))

    predict = [program, "predict", "--json", *(one.path for one in inputs.rows)]
    core = {min(os.sched_getaffinity(0))}
    one = whole_process(predict, env=env, preexec_fn=lambda: os.sched_setaffinity(0, core))
    every = whole_process(predict, env=env)
    print()
    heading(f"`peakmatch predict`, {len(inputs.rows)} files", "Seconds", "Beside one core")
    row("One core", f"{one:.1f}", "")
    row(f"{cores()} cores", f"{every:.1f}", times(one / every))
