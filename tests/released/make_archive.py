"""How 0.1.0.tar.xz was made: a trained bundle, a store and a backup of synthetic files, with their answers.

Run it from the repository's root, with release 0.1.0 installed: python -m tests.released.make_archive OUT
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.atlases.genomes import TISSUES, tissue_files, tissue_peaks

LENGTHS = {"2L": 2_300_000, "2R": 2_500_000, "X": 2_000_000}
TRAIN = """
from pathlib import Path
from peakmatch.training.groundwork import GenomeFiles
from peakmatch.training.pipeline import train
from peakmatch.training.settings import TrainingSettings, VaeSettings, Word2VecSettings
settings = TrainingSettings(
    word2vec=Word2VecSettings(dimensions=8, tokens_per_shuffle=50_000),
    vae=VaeSettings(features=1000, dimensions=6, epochs=40),
)
train(Path("sheet.tsv"), Path("bundle"), settings, GenomeFiles("our-fly", Path("chrom.sizes")))
"""


def python(code, *arguments, check=True):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, check=check, stdout=subprocess.PIPE, text=True).stdout


def peakmatch(*arguments, check=True):
    return python("from peakmatch.cli.main import main; main()", *arguments, check=check)


def make(out):
    Path("chrom.sizes").write_text("".join(f"{name}\t{length}\n" for name, length in LENGTHS.items()))
    references = tissue_files(LENGTHS)
    for name, (_, peaks) in references.items():
        Path(name).write_bytes(peaks)
    rows = [f"{name}\t{tissue}" for name, (tissue, _) in references.items()]
    Path("sheet.tsv").write_text("\n".join(["file\ttissue", *rows]))
    python(TRAIN)

    os.environ.update(PEAKMATCH_HOME="store", PEAKMATCH_BUNDLE="bundle")
    for seed, tissue in enumerate(TISSUES * 3, 20):
        Path(name := f"{tissue}-{seed}.bed").write_bytes(tissue_peaks(LENGTHS, tissue, seed))
        labels = ["--label", f"Organ={tissue.title()}", "--label", f"dose={('1.5', '15')[seed % 2]}"]
        peakmatch("add", name, "--collection", "lab", *labels)
    Path("refused.bed").write_text("not peaks\n")
    peakmatch("add", "refused.bed", "--collection", "lab", check=False)
    peakmatch("fit", "lab")
    Path("query.bed").write_bytes(tissue_peaks(LENGTHS, "brain", 99))
    answers = {
        "key": peakmatch("keys", "create", "local", "--scope", "read").strip(),
        "sets": [json.loads(line) for line in peakmatch("list", "--json").splitlines()],
        "search": json.loads(peakmatch("search", "query.bed", "-k", 100, "--json")),
        "own_labels": json.loads(peakmatch("predict", "query.bed", "--labels-from", "lab", "--json")),
    }
    Path("answers.json").write_text(json.dumps(answers))
    peakmatch("backup", "backup")
    shutil.rmtree("store/cache", ignore_errors=True)
    with tarfile.open(out, "w:xz") as archive:
        for name in ("bundle", "store", "backup", "query.bed", "answers.json"):
            archive.add(name)


if __name__ == "__main__":
    out = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        make(out)
