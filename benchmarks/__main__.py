"""Time peakmatch beside its peers, each pair in one run. docs/speed.md says how to install the peers."""

import argparse
import importlib
import tempfile
from pathlib import Path

from benchmarks.inputs import Inputs

PARTS = (
    "file_to_vector",
    "messy",
    "request",
    "enrichment",
    "process",
    "batch",
    "adding",
    "features",
    "other_work",
    "ingest",
    "million",
    "training",
    "growth",
)

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("sheet", type=Path, help="a sheet of some hundreds of labelled human peak files")
parser.add_argument("files", type=Path, nargs="+", help="gzipped BED or narrowPeak files of usual size")
parser.add_argument("--only", choices=PARTS, action="append", help="a part to run; repeatable")
parser.add_argument("--venv", type=Path, help="time the commands that are installed there, not these")
arguments = parser.parse_args()
for part in arguments.only or PARTS:
    module = importlib.import_module(f"benchmarks.{part}")
    print(f"\n## {module.__doc__}\n", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        module.run(Inputs(arguments.sheet.resolve(), arguments.files, Path(scratch), arguments.venv))
