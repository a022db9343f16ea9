"""Several assemblies of a species, their genes, and telling them apart."""

import numpy as np
import pytest

from peakmatch.errors import InputError
from peakmatch.models.shape import shape
from peakmatch.progress import silently
from peakmatch.regions.assembly import known_assemblies
from peakmatch.regions.placement import place
from peakmatch.regions.region_set import RegionSet
from peakmatch.training import intervals
from peakmatch.training.chains import read_chains
from peakmatch.training.corpus import Corpus, Sample
from peakmatch.training.gene_file import liftover_by_genes, read_genes
from peakmatch.training.genome_files import GenomeFiles, read_reference_genome
from peakmatch.training.genomes import survey

MM9, MM10, MM39 = (known_assemblies()[name] for name in ("mm9", "mm10", "mm39"))
MB = 1_000_000
SHIFTS = {"mm10": 0, "mm9": 70_000, "mm39": -50_000}


def gene_table(shift, flipped=()):
    """A 30 kb gene every 4 Mb. With a shift, chr2's genes before 10 Mb stay where they are."""
    lines = ["chrom\tstart\tend\tsymbol\tstrand"]
    for chrom, length in MM10.lengths.items():
        for at in range(4, length // MB - 4, 4):
            symbol, start = f"G{chrom[3:]}at{at}", at * MB + (0 if chrom == "chr2" and at < 10 else shift)
            strand = "+-"[(at % 8 == 0) ^ (symbol in flipped)]
            lines.append(f"{chrom}\t{start}\t{start + 30_000}\t{symbol}\t{strand}")
    return "\n".join(lines)


@pytest.fixture(scope="module")
def mouse(tmp_path_factory):
    """mm10, with a made-up chain that leads from mm9, and mm39 by made-up genes."""
    folder = tmp_path_factory.mktemp("mouse")
    texts = {
        "chain": "".join(
            f"chain 1 {chrom} {MM9.lengths[chrom]} + 70000 0 {chrom} {length} + 0 0 1\n{55 * MB}\n\n"
            for chrom, length in list(MM10.lengths.items())[:4]
        ),
        "mm10": gene_table(0),
        "mm39": gene_table(SHIFTS["mm39"], flipped={"G3at8"}),
        "catalogue": "track name=x\n"
        f"chr1\t{5 * MB}\t{5 * MB + 900}\tpromoter\n"
        f"chr2\t{10 * MB}\t{10 * MB + 900}\tpromoter_flanking_region\n"
        f"chr3\t{7 * MB}\t{7 * MB + 900}\tenhancer\n",
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    genes = {name: folder / name for name in ("mm10", "mm39")}
    files = GenomeFiles("mm10", chains=(folder / "chain",), catalogue=folder / "catalogue", genes=genes)
    return read_reference_genome(files, {"mm9", "GRCm39"})


def test_what_mm39_cannot_place_is_absent_there_alone(mouse):
    elements = mouse.catalogue.elements
    assert mouse.catalogue.is_promoter.tolist() == [True, False, False]
    for assembly in (MM10, MM9):
        starts = [row[1] - SHIFTS[assembly.name] for row in assembly.rows(*elements.intervals(assembly.name))]
        assert starts == [5 * MB, 10 * MB, 7 * MB]
    assert MM39.rows(*elements.intervals("mm39"))[0] == ("chr1", 4_950_000, 4_950_900)
    everywhere = RegionSet(MM39, MM39.offsets, MM39.offsets + MM39.sizes)
    assert elements.covered(everywhere).tolist() == [True, False, False]  # a change of shift; an inversion


def test_genes_are_on_every_assembly(mouse):
    for name, assembly in mouse.assemblies.items():
        genes = mouse.catalogue.genes_on(name)
        row = genes.row("g1AT8")
        assert assembly.rows(genes.tss[[row]], genes.end[[row]])[0][:2] == ("chr1", 8_029_999 + SHIFTS[name])


def test_shape_is_by_strand_and_does_not_depend_on_how_peaks_are_cut(mouse):
    genes = mouse.catalogue.genes_on("mm10")
    start = np.where(genes.forward, genes.start + 2000, genes.end - 5000)
    whole = shape(mouse.catalogue, RegionSet(MM10, start, start + 3000))
    pieces = np.r_[start, start + 1000, start + 2000]
    cut = shape(mouse.catalogue, RegionSet.sorting(MM10, pieces, pieces + 1000))
    assert whole[8:16].sum() == pytest.approx(1)  # all downstream of a TSS
    assert whole[16:19] == pytest.approx([1, 0, 0])  # in the first third of a gene
    assert cut == pytest.approx(whole, abs=0.05)


def test_assemblies_of_two_species_are_told_apart(mouse, shipped):
    rng = np.random.default_rng(0)
    sites = np.concatenate([offset + rng.integers(13 * MB, 50 * MB, 700) for offset in MM10.offsets[:4]])

    def peaks():
        start = sites[rng.random(len(sites)) < 0.5]
        return RegionSet.sorting(MM10, start, start + 200)

    corpus = Corpus([Sample(None, {}, MM10, peaks()) for _ in range(4)])
    maps = shipped.genomes.maps | survey(corpus, mouse, universe_size=1000, progress=silently).maps
    for regions in (peaks(), *(liftover.lifted(peaks()) for liftover in mouse.liftovers.values())):
        assert place(regions.to_peaks(), maps).regions.assembly is regions.assembly
        with pytest.raises(InputError, match=f"fit {regions.assembly.name}"):
            place(regions.to_peaks(), maps, genome="hg38")


@pytest.mark.parametrize(
    "row", ["1 5 999999999 A +", "1 five 9 A +", "1 9 5 A -", "2L 5 9 A +", "1 5 9 A up"]
)
def test_genes_that_do_not_fit_are_refused(tmp_path, row):
    (path := tmp_path / "genes.tsv").write_text(f"chrom start end symbol strand\n{row}\n".replace(" ", "\t"))
    with pytest.raises(InputError, match=r"genes\.tsv"):
        read_genes(path, MM10)


def test_the_mapping_by_genes_agrees_with_a_real_chain(shared):
    hg19, hg38, folder = known_assemblies()["hg19"], known_assemblies()["hg38"], shared / "reference"
    here, there = (read_genes(folder / f"genes.{each.name}.tsv.gz", each) for each in (hg19, hg38))
    tiles = intervals.tiles(hg19)
    start, _, placed = liftover_by_genes(hg19, here, hg38, there).lift(tiles)
    true, _, aligned = read_chains([folder / "GRCh37_to_GRCh38.chain.gz"], hg19, set())["hg38"].lift(tiles)
    assert placed.mean() > 0.85
    assert (aligned & (np.abs(start - true) <= 100))[placed].mean() > 0.999
