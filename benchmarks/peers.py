"""The peers, set up with the very regions and vectors of a peakmatch bundle.

As a program, this is the geniml script that only embeds: peers.py MODEL_FOLDER FILE...
"""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from peakmatch.models.bundle import SpeciesBundle

Embedder = Callable[[Path], NDArray[np.float32]]


def export(bundle: SpeciesBundle, genome: str, folder: Path) -> Path:
    """Write region-set2vec's regions as BED, and its vectors with rows for the 7 special tokens."""
    model = bundle.model("region-set2vec")
    rows = bundle.assemblies[genome].rows(*model.regions.intervals(genome))
    (folder / "universe.bed").write_text("".join(f"{chrom}\t{start}\t{end}\n" for chrom, start, end in rows))
    np.save(folder / "vectors.npy", np.pad(model.vectors.matrix(), ((0, 7), (0, 0))))
    return folder


def gtars_with_numpy(folder: Path) -> Embedder:
    from gtars.models import RegionSet
    from gtars.tokenizers import Tokenizer

    tokenizer, vectors = Tokenizer(str(folder / "universe.bed")), np.load(folder / "vectors.npy")
    return lambda path: vectors[tokenizer(RegionSet(str(path)))["input_ids"]].mean(axis=0)


def geniml(folder: Path) -> Embedder:
    import torch
    from geniml.region2vec.main import Region2VecExModel

    vectors = np.load(folder / "vectors.npy")
    model = Region2VecExModel(tokenizer=str(folder / "universe.bed"), embedding_dim=vectors.shape[1])
    model.model.projection.weight.data = torch.from_numpy(vectors)
    return lambda path: model.encode(str(path)).mean(axis=0)


def igd(corpus: list[Path]) -> Callable[[Path], object]:
    """gtars' IGD is behind LOLA. With a universe of one region, only the query's overlaps are counted."""
    from gtars.lola import RegionDB, run_lola
    from gtars.models import RegionSet

    index = RegionDB.from_bed_files([str(path) for path in corpus])

    def search(path: Path) -> object:
        query = [(region.chr, region.start, region.end) for region in RegionSet(str(path))]
        with _stderr_discarded():  # LOLA warns, for each file, that the universe is too small
            return run_lola([query], query[:1], index)

    return search


def lola(references: list[Path], universe: list[tuple[str, int, int]]) -> Callable[[Path], object]:
    """The index and the universe are ready before the clock starts."""
    from gtars.lola import RegionDB, run_lola
    from gtars.models import RegionSet

    index = RegionDB.from_bed_files([str(path) for path in references])

    def enrich(path: Path) -> object:
        regions = [(region.chr, region.start, region.end) for region in RegionSet(str(path))]
        with _stderr_discarded():  # LOLA warns where a list's regions lie outside the universe
            return run_lola([regions], universe, index)

    return enrich


@contextmanager
def _stderr_discarded() -> Iterator[None]:
    with open(os.dup(2)) as kept, open(os.devnull, "w") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(kept.fileno(), 2)


if __name__ == "__main__":
    embed = geniml(Path(sys.argv[1]))
    for name in sys.argv[2:]:
        print(embed(Path(name)))
