"""Growth of time and memory with ten times the input"""

import csv
from pathlib import Path

import numpy as np
from isal import igzip

from benchmarks.inputs import Inputs
from benchmarks.timing import PEAKMATCH, heading, row, seconds_and_memory
from tests.servers import environment

PAPER_FILES = 12_731


def run(inputs: Inputs) -> None:
    env = environment(inputs.scratch / "no-store")
    commands = {
        f"`search`, {peaks:,} peaks": ["search", inputs.resized(peaks)] for peaks in (200_000, 2_000_000)
    }
    for files in (len(inputs.rows) // 10, len(inputs.rows)):
        commands[f"`predict`, {files:,} files"] = ["predict", *(one.path for one in inputs.rows[:files])]
    copies = _copies(inputs)
    for files in (PAPER_FILES // 10, PAPER_FILES):
        sheet = inputs.scratch / f"{files}.tsv"
        with sheet.open("w", newline="") as file:
            csv.writer(file, delimiter="\t").writerows(copies[: 1 + files])
        commands[f"`train`, {files:,} files"] = ["train", sheet, "--out", inputs.scratch / "bundle"]
    heading("Command", "Seconds", "Peak memory")
    for name, words in commands.items():
        seconds, memory = seconds_and_memory([PEAKMATCH, *words], env=env)
        row(name, f"{seconds:.1f}", f"{memory:.1f} GB")


def _copies(inputs: Inputs) -> list[list[str | Path]]:
    """A sheet of copies of the corpus's files, each without a random fifth of its rows."""
    columns, rng = ("target", "biosample", "tissue"), np.random.default_rng(0)
    sheet: dict[int, list[str | Path]] = {-1: ["file", "genome", *columns]}
    for first, one in enumerate(inputs.rows):
        lines = np.array(igzip.decompress(one.path.read_bytes()).splitlines(keepends=True), dtype=object)
        for number in range(first, PAPER_FILES, len(inputs.rows)):
            path = inputs.scratch / f"{number}.bed.gz"
            path.write_bytes(igzip.compress(b"".join(lines[rng.random(len(lines)) < 0.8]), 1))
            sheet[number] = [path, one.genome or "", *(one.labels.get(column, "") for column in columns)]
    return [sheet[number] for number in sorted(sheet)]
