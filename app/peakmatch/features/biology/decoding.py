"""From directions in the latent space, through RE-VAE's decoder, to regions and genes."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self, cast

import numpy as np
from numpy.typing import NDArray

from peakmatch.models.bundle import SpeciesBundle
from peakmatch.models.re_vae import ReVae
from peakmatch.regions.assembly import Assembly
from peakmatch_client.biology import Method, WeightedRegion

TOP_REGIONS = 0.025
TOP_GENES = 0.05


@dataclass(frozen=True, eq=False)
class Decoder:
    model: ReVae
    weights: NDArray[np.float32]
    """(regions, dimensions)."""
    genes: list[str | None]
    """Each region's gene."""
    is_linked: list[bool]
    """Whether the catalogue links that gene to the region. If not, its TSS is the nearest."""

    @classmethod
    @lru_cache(maxsize=2)
    def of(cls, bundle: SpeciesBundle, method: Method) -> Self:
        """The paper's method prefers a region's linked gene, and the whole direction its nearest."""
        model, catalogue = cast(ReVae, bundle.model("re-vae")), bundle.catalogue
        nearest = _genes_by_tss(bundle, model)
        linked = [next(iter(catalogue.genes_of(element)), None) for element in model.elements.tolist()]
        pairs = list(zip(linked, nearest, strict=True))
        is_linked = [bool(link) and (method == "dimension" or not near) for link, near in pairs]
        genes = [link if chosen else near for chosen, (link, near) in zip(is_linked, pairs, strict=True)]
        return cls(model, model.decoder.matrix(), genes, is_linked)

    @property
    def centred(self) -> NDArray[np.float32]:
        """Less what raises all regions alike, as a deeper experiment does."""
        return self.weights - self.weights.mean(axis=0)

    def top_regions(self, direction: NDArray[np.float32], assembly: Assembly) -> list[WeightedRegion]:
        """The regions that the decoder raises most along the direction, among those on the assembly."""
        weights, (start, end) = self.weights @ direction, self.model.regions.intervals(assembly.name)
        top = _top(weights, TOP_REGIONS)
        top = top[start[top] < end[top]]
        return [
            WeightedRegion(
                chrom=chrom,
                start=left,
                end=right,
                weight=round(float(weights[row]), 4),
                gene=self.genes[row],
                linked=self.is_linked[row],
            )
            for row, (chrom, left, right) in zip(top, assembly.rows(start[top], end[top]), strict=True)
        ]

    def genes_of_top_regions(self, directions: NDArray[np.float32]) -> list[list[str]]:
        """For each direction, the genes of its top regions, best first."""
        tops = (_top(weights, TOP_REGIONS).tolist() for weights in directions @ self.weights.T)
        return [list(dict.fromkeys(filter(None, map(self.genes.__getitem__, top)))) for top in tops]

    def top_genes(self, directions: NDArray[np.float32]) -> list[list[str]]:
        """For each direction, the genes that all their regions together raise most, best first.

        A sum is divided by the root of the number of regions, so that genes with many get no head start.
        """
        named = [row for row, gene in enumerate(self.genes) if gene]
        symbols, member, sizes = np.unique(
            np.array([self.genes[row] for row in named], dtype=str), return_inverse=True, return_counts=True
        )
        sums = np.zeros((len(symbols), self.weights.shape[1]), dtype=np.float32)
        np.add.at(sums, member, self.centred[named])
        return [symbols[_top(scores, TOP_GENES)].tolist() for scores in directions @ sums.T / np.sqrt(sizes)]


def _genes_by_tss(bundle: SpeciesBundle, model: ReVae) -> list[str | None]:
    """For each region, the protein-coding gene of its chromosome that starts nearest to it."""
    assembly = next(iter(bundle.assemblies.values()))
    genes, (start, end) = (
        bundle.catalogue.genes_on(assembly.name).protein_coding,
        model.regions.intervals(assembly.name),
    )
    if not len(genes):
        return [None] * len(start)
    rows, _ = genes.nearest_tss((start + end) // 2)
    beside = assembly.chromosome_of(genes.tss[rows]) == assembly.chromosome_of(start)
    return [genes.symbols[row] if is_beside else None for row, is_beside in zip(rows, beside, strict=True)]


def _top(scores: NDArray[np.floating], share: float) -> NDArray[np.int64]:
    shuffled = np.random.default_rng(0).permutation(len(scores))  # Weights tie; that must not favour chr1.
    return shuffled[np.argsort(-scores[shuffled], kind="stable")][: max(1, round(share * len(scores)))]
