"""GeneHancer's forms, written here from their description with made-up elements."""

import csv
import gzip
import io

import openpyxl
import pytest

from peakmatch.errors import InputError
from peakmatch.regions.assembly import known_assemblies
from peakmatch.training.genome_files import GenomeFiles, read_reference_genome

SHIFT = 70_000
"""How much further on chr1 a locus is in hg38, under the chain of these tests."""
ELEMENTS = [  # on hg38, as in BED; the first two overlap
    ("GH01J001000", 1_000_000, 1_003_000, "Promoter/Enhancer", ["BEST", "ENSG00000000001", "lnc-X-1"]),
    ("GH01J001001", 1_001_000, 1_001_500, "Enhancer", ["OTHER"]),
    ("GH01J002000", 2_000_000, 2_000_800, "Promoter", []),
]
GFF_HEADER = ["#chrom", "source", "feature name", "start", "end", "score", "strand", "frame", "attributes"]


def text(rows, mark="\t"):
    out = io.StringIO()
    csv.writer(out, delimiter=mark).writerows(rows)
    return out.getvalue().encode()


def gff_rows():
    for name, start, end, kind, genes in reversed(ELEMENTS):
        links = "".join(f";connected_gene={gene};score={9 - at}" for at, gene in enumerate(genes))
        yield ["chr1", "GeneHancer", kind, start + 1, end, 1.7, ".", ".", f"genehancer_id={name}{links}"]


def workbook(rows):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(out)
    return out.getvalue()


LINKS = [(one, gene, 100 - 46 * at) for one in ELEMENTS for at, gene in enumerate(one[4])][::-1]
GFFS = {
    "gff": text([GFF_HEADER, *gff_rows()]),
    "gff without a header": gzip.compress(b"##gff-version 3\n" + text(gff_rows())),
    "csv": b"\xef\xbb\xbf" + text([["chrom", *GFF_HEADER[1:]], *gff_rows(), []], ","),
    "semicolons": text([GFF_HEADER, *gff_rows()], ";"),
    "xlsx": workbook([GFF_HEADER, *gff_rows()]),
}
RELEASE = {
    "elements": [
        ["chr", "element_start", "element_end", "GHid", "is_elite", "regulatory_element_type"],
        *(["1", start + 1, end, name, 0, kind] for name, start, end, kind, _ in ELEMENTS),
    ],
    "gene_association_scores": [
        ["GHid", "symbol", "combined_score", "is_elite"],
        *([one[0], gene, score, 0] for one, gene, score in LINKS),
    ],
    "hg19": [
        ["chromosome", "start", "end", "GHid"],
        *(["chr1", start + 1 - SHIFT, end - SHIFT, name] for name, start, end, *_ in ELEMENTS),
    ],
    "tissues": [["GHid", "source", "tissue"], ["GH01J001000", "ENCODE", "liver"]],
}


def ucsc(shift):
    header = [
        "#chrom",
        "chromStart",
        "chromEnd",
        "name",
        "score",
        "value",
        "geneHancerChrom",
        "geneHancerStart",
    ]
    header += ["geneHancerEnd", "geneHancerIdentifier", "geneName"]
    rows = [["chr1", 5, 9, "x", 1, v, "chr1", e[1] - shift, e[2] - shift, e[0], gene] for e, gene, v in LINKS]
    return text([header, *rows])


@pytest.fixture
def chain(tmp_path):
    old, new = (known_assemblies()[name].lengths["chr1"] for name in ("hg19", "hg38"))
    header = f"chain 1 chr1 {old} + 0 3000000 chr1 {new} + {SHIFT} {3_000_000 + SHIFT} 1"
    (tmp_path / "chain").write_text(f"{header}\n3000000\n")
    return tmp_path / "chain"


@pytest.fixture
def release(tmp_path):
    (folder := tmp_path / "release").mkdir()
    for name, rows in RELEASE.items():
        (folder / f"GeneHancer_AnnotSV_{name}_v5.25.txt").write_bytes(text(rows))
    return folder


def saved(folder, data):
    (folder / "catalogue").write_bytes(data)
    return folder / "catalogue"


def trained_on(path, genome, chain=None):
    """What training takes from the catalogue, by assembly, with positions turned back into hg38's."""
    catalogue = read_reference_genome(
        GenomeFiles(chains=(chain,) if chain else (), catalogue=path), {genome}
    ).catalogue
    found = {}
    for name in catalogue.elements.steps:
        start, end = (edge + SHIFT * (name == "hg19") for edge in catalogue.elements.intervals(name))
        found[name] = list(
            zip(start, end, catalogue.is_promoter, map(catalogue.genes_of, range(len(start))), strict=True)
        )
    return found


EXPECTED = [(start, end, "Promoter" in kind, genes) for _, start, end, kind, genes in ELEMENTS]


@pytest.mark.parametrize("form", GFFS)
def test_the_gff_in_each_form(tmp_path, form):
    assert trained_on(saved(tmp_path, GFFS[form]), "hg38") == {"hg38": EXPECTED}


def test_hg38_elements_are_lifted_back_and_never_taken_for_hg19(tmp_path, chain):
    path = saved(tmp_path, GFFS["gff"])
    assert trained_on(path, "hg19", chain) == {"hg19": EXPECTED, "hg38": EXPECTED}
    with pytest.raises(InputError, match="--chain from hg19 to hg38"):
        trained_on(path, "hg19")


@pytest.mark.parametrize("genome", ["hg19", "hg38"])
@pytest.mark.parametrize("named", ["", "GeneHancer_AnnotSV_elements_v5.25.txt"])
def test_the_tables_of_a_release_are_joined(release, genome, named):
    assert trained_on(release / named, genome) == {genome: EXPECTED}


def test_a_release_must_be_whole_and_alone(release):
    genes = release / "GeneHancer_AnnotSV_gene_association_scores_v5.25.txt"
    (older := release / genes.name.replace("5.25", "5.9")).write_bytes(genes.read_bytes())
    with pytest.raises(InputError, match="Keep one release"):
        trained_on(release, "hg38")
    older.unlink()
    genes.unlink()
    with pytest.raises(InputError, match="lacks the table GeneHancer_AnnotSV_gene_association_scores"):
        trained_on(release, "hg38")


@pytest.mark.parametrize("shift", [0, SHIFT])
def test_ucsc_interactions_on_either_assembly(tmp_path, chain, shift):
    linked = [(start, end, False, genes) for start, end, _, genes in EXPECTED if genes]
    assert trained_on(saved(tmp_path, ucsc(shift)), "hg19", chain) == {"hg19": linked, "hg38": linked}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (GFFS["gff"].replace(b"1001500", b"1.0E+06"), "line 3: '1.0E\\+06' is not a position"),
        (GFFS["gff"] + b"chr1\tGeneHancer\tEnhancer\t5\t900\n", "line 5"),
        (text([GFF_HEADER]), "do not fit"),
    ],
)
def test_damaged_files_are_refused(tmp_path, data, message):
    with pytest.raises(InputError, match=message):
        trained_on(saved(tmp_path, data), "hg38")


def test_a_plain_catalogue_is_still_read(tmp_path):
    path = saved(tmp_path, b"chrom\tstart\tend\ttype\tgenes\nchr1\t100\t900\tpromoter\tA,B\n")
    assert trained_on(path, "hg38") == {"hg38": [(100, 900, True, ["A", "B"])]}
