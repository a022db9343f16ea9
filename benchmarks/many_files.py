"""`atlas add` and `train` on thousands of small files derived from a sheet's.

python -m benchmarks.many_files SHEET FOLDER add 5000
python -m benchmarks.many_files SHEET FOLDER train 2500 10000 [--small-models]
"""

import argparse
import csv
import os
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import numpy as np
from isal import igzip

from benchmarks.timing import PEAKMATCH, cpu_and_own_memory, heading, row
from peakmatch.sheets.reading import read_sheet

PEAKS = 3000
SOURCES = 300
SMALL_MODELS = """
import sys
from pathlib import Path
from peakmatch.training.genome_files import GenomeFiles
from peakmatch.training.pipeline import train
from peakmatch.training.settings import TrainingSettings, VaeSettings, Word2VecSettings
word2vec = Word2VecSettings(shuffles=1, tokens_per_shuffle=500_000)
settings = TrainingSettings(universe_size=25_600, word2vec=word2vec, vae=VaeSettings(epochs=1))
train(Path(sys.argv[1]), Path(sys.argv[2]), settings, GenomeFiles())
"""


def small_files(sheet: Path, folder: Path, count: int) -> list[dict[str, str]]:
    """Rows of a sheet. Each file has `PEAKS` random rows, and the labels, of one of `SOURCES` files."""
    rows = [
        entry for entry in read_sheet(sheet) if entry.genome == "hg19" and entry.path.stat().st_size > 50_000
    ]
    sources, made = rows[:: max(1, len(rows) // SOURCES)][:SOURCES], {}
    for first, source in enumerate(sources):
        lines = None
        for number in range(first, count, len(sources)):
            if not (path := folder / f"{number}.bed.gz").exists():
                lines = lines or igzip.decompress(source.path.read_bytes()).splitlines(keepends=True)
                chosen = np.random.default_rng(number).choice(
                    len(lines), min(PEAKS, len(lines) * 4 // 5), False
                )
                path.write_bytes(igzip.compress(b"".join([lines[at] for at in np.sort(chosen).tolist()]), 1))
            labels = {key: source.stated.get(key, "") for key in ("target", "biosample", "tissue")}
            made[number] = {"file": path.name, "genome": "hg19", **labels}
    return [made[number] for number in range(count)]


def write_table(path: Path, rows: list[dict[str, str]]) -> Path:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter="\t")
        writer.writeheader()
        writer.writerows(rows)
    return path


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def add(files: list[dict[str, str]], folder: Path) -> tuple[float, float]:
    """From a table like ENCODE's, whose files a server on this machine has."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        table = [
            {
                "File accession": f"F{number}",
                "File format": "bed narrowPeak",
                "Output type": "peaks",
                "File assembly": "hg19",
                "Experiment accession": f"X{number}",
                "Assay": "TF ChIP-seq",
                "Biosample term name": file["biosample"],
                "Experiment target": file["target"],
                "File download URL": f"http://127.0.0.1:{server.server_port}/{file['file']}",
            }
            for number, file in enumerate(files)
        ]
        metadata, sheet = write_table(folder / "metadata.tsv", table), folder / "encode.tsv"
        cpu_and_own_memory([PEAKMATCH, "sheet", "encode", metadata, "--genome", "hg19", "--out", sheet])
        measured = cpu_and_own_memory([PEAKMATCH, "atlas", "add", sheet, "--out", folder / "extended"])
        server.shutdown()
    return measured


def train(files: list[dict[str, str]], folder: Path, *, small_models: bool) -> tuple[float, float]:
    sheet, out = write_table(folder / "sheet.tsv", files), folder / "trained"
    if small_models:
        return cpu_and_own_memory([sys.executable, "-c", SMALL_MODELS, sheet, out])
    return cpu_and_own_memory([PEAKMATCH, "train", sheet, "--out", out])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sheet", type=Path, help="a sheet of some hundreds of gzipped human peak files")
    parser.add_argument("folder", type=Path, help="for the files and bundles")
    parser.add_argument("command", choices=("add", "train"))
    parser.add_argument("files", type=int, nargs="+")
    parser.add_argument("--small-models", action="store_true", help="an eighth of the regions, one epoch")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    os.environ |= {"PEAKMATCH_HOME": str(arguments.folder / "home"), "NO_PROXY": "127.0.0.1"}
    os.environ["PEAKMATCH_CACHE"] = str(arguments.folder / "cache")
    heading("Files", "CPU seconds", "Own memory")
    for count in arguments.files:
        measure = add if arguments.command == "add" else partial(train, small_models=arguments.small_models)
        seconds, memory = measure(small_files(arguments.sheet, arguments.folder, count), arguments.folder)
        row(f"{count:,}", f"{seconds:.0f}", f"{memory:.1f} GB")
