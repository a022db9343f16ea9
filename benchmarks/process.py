"""Whole commands, with the first given file of each species"""

import sys
from functools import partial
from importlib.util import find_spec

from benchmarks import peers
from benchmarks.inputs import Inputs
from benchmarks.timing import heading, medians, row, times, whole_process
from peakmatch.analysis.fingerprint import fingerprint

NUMPY = '`python -c "import numpy"`'


def run(inputs: Inputs) -> None:
    program, files = inputs.program("peakmatch"), {}
    for path in inputs.files:
        report = fingerprint(inputs.bundle.bundle, path.read_bytes()).input
        files.setdefault(report.species, (path, report.genome))
    commands = {
        NUMPY: [inputs.program("python"), "-c", "import numpy"],
        **{
            f"`peakmatch search FILE`, {name}": [program, "search", path] for name, (path, _) in files.items()
        },
        "`peakmatch --help`": [program, "--help"],
    }
    if find_spec("geniml"):
        path, genome = next(iter(files.values()))
        folder = peers.export(inputs.bundle.bundle.on(genome), genome, inputs.scratch)
        commands["A geniml script that only embeds"] = [sys.executable, peers.__file__, folder, path]
    runs = {name: partial(whole_process, words, env=inputs.environment()) for name, words in commands.items()}
    first = {name: command() for name, command in runs.items()}
    seconds = medians(runs, rounds=7)
    heading("Command", "Seconds", "Beside importing numpy", "Seconds the first time")
    for name, spent in seconds.items():
        row(name, f"{spent:.2f}", times(spent / seconds[NUMPY]), f"{first[name]:.2f}")
