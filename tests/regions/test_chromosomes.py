"""Spellings of chromosomes' names."""

import pytest

from peakmatch.errors import InputError
from peakmatch.regions.assembly import Assembly, known_assemblies
from peakmatch.regions.placement import place
from peakmatch.regions.reading import read_peaks

HG19, MM10 = (known_assemblies()[name] for name in ("hg19", "mm10"))
SPELLINGS = [
    *("{}", "Chr{}", "chrchr{}", "chr_{}", "Chromosome {}", "chr{}.fa", "{}.0", "chr{}.0", "hs{}", "ch{}"),
    *("b'chr{}'", "b'{}'", "['chr{}']", "GRCh37_chr{}", "hg19-chr{}", "GRCh37___{}", "GRCh37.p13_chr{}"),
    *("chr{}_hg19", "GRCh38#0#chr{}", "host_chr{}"),
]


def found(assembly, *names):
    return [[*assembly.lengths, None][number] for number in assembly.find(names)]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings_of_one_chromosome(spelling):
    peaks = read_peaks("".join(f"{spelling.format(name)}\t500\t900\n" for name in (1, 10, "X")).encode())
    assert found(HG19, *peaks.names) == ["chr1", "chr10", "chrX"]


def test_accessions():
    assert found(HG19, "NC_000023.10", "CM000664.1", "gi|1|ref|NC_000003.11|") == ["chrX", "chr2", "chr3"]
    assert found(MM10, "NC_000067.6", "CM001013.2") == ["chr1", "chrX"]


def test_contigs_are_not_their_chromosomes():
    names = [
        "chr1_gl000191_random",
        "hg19_chr6_cox_hap2",
        "HSCHR6_MHC_COX",
        "GL000192.1",
        "scaffold_1",
        "1.5",
    ]
    assert found(HG19, *names) == [None] * len(names)


def test_another_genome_in_the_same_file_stays_apart():
    assert found(HG19, "chr4", "dm6_chr4", "dm6_chrX", "chr1_mm10") == ["chr4", None, None, None]
    assert found(HG19, "hg19_chr1", "mm10_chr2") == ["chr1", None]
    assert found(MM10, "hg19_chr1", "mm10_chr2") == [None, "chr2"]
    assert found(Assembly("wheat", {"A_chr1": 9, "B_chr1": 9}), "B_chr1", "A_chr1") == ["B_chr1", "A_chr1"]


def test_x_and_y_may_be_numbered():
    assert found(HG19, "chr1", "chr23", "chr24") == ["chr1", "chrX", "chrY"]
    assert found(MM10, "1", "20", "21") == ["chr1", "chrX", "chrY"]
    assert found(HG19, "1", "23", "25") == ["chr1", None, None]
    assert found(HG19, "1", "23", "X") == ["chr1", None, "chrX"]


def test_an_unknown_spelling_is_neither_a_species_nor_a_contig(shipped):
    peaks = read_peaks(b"Kromosom1\t500\t900\nKromosom2\t500\t900\nX\t500\t900\n")
    with pytest.raises(InputError, match=r"'Kromosom1'.*write them as chr1") as refused:
        place(peaks, shipped.genomes.maps, genome="hg19")
    assert "species" not in refused.value.message
