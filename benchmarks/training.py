"""Training"""

from dataclasses import replace

from benchmarks.inputs import Inputs
from benchmarks.timing import PEAKMATCH, heading, row, seconds_and_memory, seconds_of, times
from peakmatch.progress import silently
from peakmatch.training.genome_files import GenomeFiles
from peakmatch.training.pipeline import read_corpus
from peakmatch.training.region_set2vec import train_region_set2vec
from peakmatch.training.settings import PAPER_WORD2VEC


def run(inputs: Inputs) -> None:
    ours, memory = seconds_and_memory([PEAKMATCH, "train", inputs.sheet, "--out", inputs.scratch / "bundle"])
    corpus, reference = read_corpus(inputs.sheet, GenomeFiles())
    corpus = corpus.take([at for at, one in enumerate(corpus.samples) if one.assembly is reference.primary])

    def paper(shuffles: int) -> float:
        settings = replace(PAPER_WORD2VEC, shuffles=shuffles)
        return seconds_of(
            lambda: train_region_set2vec(
                corpus, reference, reference.tiles, settings, seed=0, progress=silently
            )
        )

    one, three = paper(1), paper(3)
    theirs = one + (three - one) / 2 * (PAPER_WORD2VEC.shuffles - 1)
    heading("Work", "Seconds", "Peak memory")
    row(f"`peakmatch train`, {len(inputs.rows)} files", f"{ours:.0f}", f"{memory:.1f} GB")
    row(
        f"The paper's word2vec on the {len(corpus)} hg19 files: 1 and 3 shuffles",
        f"{one:.0f}, {three:.0f}",
        "",
    )
    row("The same extrapolated to its 20 shuffles", f"{theirs:.0f} ({times(theirs / ours)})", "")
