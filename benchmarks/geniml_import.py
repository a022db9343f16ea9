"""Train and export a model with geniml itself, import it, and compare the two programs' vectors.

geniml_import.py GENOME FILE...   (in an environment that has both; the first file is the universe)
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from geniml.region2vec.main import Region2VecExModel
from geniml.region2vec.utils import Region2VecDataset
from gtars.models import RegionSet

from peakmatch.analysis.fingerprint import embed
from peakmatch.regions.assembly import known_assemblies
from peakmatch.regions.placement import clean
from peakmatch.regions.reading import read_peaks
from peakmatch.training.geniml_import import import_geniml
from peakmatch.training.genome_files import GenomeFiles
from peakmatch.training.settings import TrainingSettings


def write_cleaned(path: Path, genome: str, to: Path) -> Path:
    assembly = known_assemblies()[genome]
    regions, _ = clean(read_peaks(path.read_bytes()), assembly)
    rows = assembly.rows(regions.start, regions.end)
    to.write_text("".join(f"{name}\t{start}\t{end}\n" for name, start, end in rows))
    return to


def export_trained(beds: list[Path], folder: Path) -> None:
    model = Region2VecExModel(tokenizer=str(beds[0]))
    tokens = [model.tokenizer(RegionSet(str(bed)))["input_ids"] for bed in beds]
    documents = folder.with_suffix(".parquet")
    pq.write_table(pa.table({"tokens": tokens}), documents)
    model.train(Region2VecDataset(str(documents), convert_to_str=True), epochs=1, min_count=1)
    model.export(str(folder))
    shutil.copyfile(beds[0], folder / "universe.bed")


def compare(genome: str, paths: list[Path], scratch: Path) -> None:
    beds = [write_cleaned(path, genome, scratch / f"{at}.bed") for at, path in enumerate(paths)]
    export_trained(beds, folder := scratch / "model")
    config = (folder / "config.yaml").read_text()
    print("pooling\tfile\tlargest value\tlargest difference\tgeniml CPU s\tpeakmatch CPU s")
    for pooling in ("mean", "max"):
        (folder / "config.yaml").write_text(f"{config}pooling_method: {pooling}\n")
        theirs = Region2VecExModel.from_pretrained(str(folder))
        bundle = import_geniml(str(folder), scratch / pooling, GenomeFiles(genome), TrainingSettings())
        embed(bundle, beds[0].read_bytes(), model="region-set2vec", genome=genome)  # warms up
        for path, bed in zip(paths, beds, strict=True):
            started = time.process_time()
            # geniml's own mean is in single precision, and drifts over this many regions.
            wanted = theirs.encode(str(bed)).mean(axis=0, dtype=np.float64)
            between = time.process_time()
            _, vector = embed(bundle, bed.read_bytes(), model="region-set2vec", genome=genome)
            times = f"{between - started:.2f}\t{time.process_time() - between:.3f}"
            print(
                f"{pooling}\t{path.name}\t{abs(wanted).max():.2g}\t{abs(wanted - vector).max():.1e}\t{times}"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        compare(sys.argv[1], [Path(name) for name in sys.argv[2:]], Path(scratch))
