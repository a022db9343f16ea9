"""The peers, set up with the very regions and vectors of a peakmatch bundle."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from peakmatch.models.bundle import Bundle
from peakmatch.models.region_set2vec import RegionSet2Vec

Embedder = Callable[[Path], NDArray[np.float32]]


def write_universe(bundle: Bundle, genome: str, path: Path) -> NDArray[np.float32]:
    """Write region-set2vec's regions as BED, and return its vectors with rows for the 7 special tokens."""
    model = bundle.model("region-set2vec")
    assert isinstance(model, RegionSet2Vec)
    rows = bundle.assemblies[genome].rows(*model.regions.intervals(genome))
    path.write_text("".join(f"{chrom}\t{start}\t{end}\n" for chrom, start, end in rows))
    return np.pad(model.vectors.matrix(), ((0, 7), (0, 0)))


def gtars_with_numpy(universe: Path, vectors: NDArray[np.float32]) -> Embedder:
    from gtars.models import RegionSet
    from gtars.tokenizers import Tokenizer

    tokenizer = Tokenizer(str(universe))
    return lambda path: vectors[tokenizer(RegionSet(str(path)))["input_ids"]].mean(axis=0)


def geniml(universe: Path, vectors: NDArray[np.float32]) -> Embedder:
    import torch
    from geniml.region2vec.main import Region2VecExModel

    model = Region2VecExModel(tokenizer=str(universe), embedding_dim=vectors.shape[1])
    model.model.projection.weight.data = torch.from_numpy(vectors)
    return lambda path: model.encode(str(path)).mean(axis=0)
