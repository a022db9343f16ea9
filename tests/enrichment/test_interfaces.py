import csv
import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact

import peakmatch
from peakmatch.errors import PeakmatchError
from peakmatch.examples import example_peaks
from peakmatch.models.universe import unpack
from peakmatch_client import Client
from tests.servers import serving


@pytest.fixture(scope="module")
def marked(shipped):
    """Rows on hg19: enhancers of K562 alone, of HeLa-S3 alone, and of both."""
    atlas, (start, end) = shipped.atlas, shipped.universe.intervals("hg19")
    k562, hela = (
        unpack(atlas.profiles[atlas.row(name)], len(start))
        for name in ("ref-K562_H3K4me1_1", "ref-HeLa-S3_H3K4me1_2")
    )
    middle, rng = (start + end) // 2, np.random.default_rng(0)
    kinds = {"K562": k562 & ~hela, "HeLa-S3": hela & ~k562, "both": k562 & hela}
    chosen = {
        kind: rng.choice(middle[rows & (end > start)], 600, replace=False) for kind, rows in kinds.items()
    }
    return {kind: shipped.assemblies["hg19"].rows(at - 100, at + 100) for kind, at in chosen.items()}


def bed(rows):
    return "".join(f"{chrom}\t{start}\t{end}\n" for chrom, start, end in rows).encode()


def first_term(ranking, key):
    return next(term for term in ranking.terms if term.key == key)


@pytest.mark.parametrize(("size", "width"), [(50, 200), (600, 1)])
def test_a_list_finds_its_cell_line_and_terms(marked, size, width):
    rows = [(chrom, start, start + width) for chrom, start, _ in marked["K562"][:size]]
    found = peakmatch.enrich(bed(rows), genome="hg19")
    assert (found.regions, found.background, found.up) == (size, "matched", None)
    assert found.references[0].labels["biosample"] == "K562"
    assert (first_term(found, "biosample").label, first_term(found, "tissue").label) == ("K562", "blood")
    assert "model's regions" in found.notes[0]
    others = peakmatch.enrich(bed(rows), genome="hg19", where="tissue!=blood", k=1000)
    assert others.tested < found.tested
    assert "blood" not in {reference.labels.get("tissue") for reference in others.references}


def test_a_given_background_gives_the_plain_two_by_two_table(marked):
    everything = bed(row for rows in marked.values() for row in rows)
    found = peakmatch.enrich(bed(marked["K562"][:100]), everything, genome="hg19", k=2000)
    source = next(reference for reference in found.references if reference.name == "K562_H3K4me1_1")
    assert (found.regions, found.background_size) == (100, 1700)
    assert (source.overlap, source.background_overlap) == (100, 1100)
    assert source.p == pytest.approx(fisher_exact([[100, 0], [1100, 600]], alternative="greater").pvalue)


TABLES = {
    "DESeq2": (
        '"","baseMean","log2FoldChange","lfcSE","stat","pvalue","padj"',
        '"{chrom}:{start}-{end}",85.3,{log},0.4,3.1,0.001,{q}',
    ),
    "DESeq2, write.table": (
        '"baseMean" "log2FoldChange" "lfcSE" "stat" "pvalue" "padj"',
        '"{chrom}_{start}_{end}" 85.3 {log} 0.4 3.1 0.001 {q}',
    ),
    "DiffBind": (
        "seqnames\tstart\tend\twidth\tstrand\tConc\tConc_A\tConc_B\tFold\tp.value\tFDR",
        "{number}\t{chrom}\t{start}\t{end}\t201\t*\t5.2\t4.1\t6.3\t{log}\t0.001\t{q}",
    ),
    "Signac": (",p_val,avg_log2FC,pct.1,p_val_adj", "{chrom}-{start}-{end},0.001,{log},0.3,{q}"),
    "edgeR, unadjusted": ("Chr,Start,End,logFC,logCPM,PValue", "{chrom},{start},{end},{log},2.5,{q}"),
    "decimal commas": ("chr;start;end;logFC;adj.P.Val", "{chrom};{start};{end};{comma};{q}"),
    "a ratio called fold": ("chr\tstart\tend\tFold\tFDR", "{chrom}\t{start}\t{end}\t{ratio}\t{q}"),
    "a ratio": ("chr\tstart\tend\tFold change\tq-value", "{chrom}\t{start}\t{end}\t{ratio}\t{q}"),
}


def table(marked, form, kinds=("K562", "HeLa-S3", "both")):
    header, line = TABLES[form]
    changes, lines = {"K562": 1.25, "HeLa-S3": -1, "both": 0.5}, [header]
    for kind in kinds:
        for chrom, start, end in marked[kind]:
            q = ("NA", "1")[len(lines) % 2] if kind == "both" else ("2e-310", "3e-4")[len(lines) % 2]
            log = changes[kind]
            values = {"log": log, "ratio": 2**log, "comma": str(log).replace(".", ","), "q": q}
            lines.append(line.format(number=len(lines), chrom=chrom, start=start, end=end, **values))
    return "\n".join(lines).encode()


@pytest.mark.parametrize("form", TABLES)
def test_a_whole_table_is_split_and_tested_against_its_unchanged_rows(marked, form):
    found = peakmatch.enrich(table(marked, form), genome="hg19")
    assert (found.background, found.regions, found.up.regions, found.down.regions) == (
        "table",
        1200,
        600,
        600,
    )
    assert found.up.background_size <= 600


def test_each_direction_finds_its_own_cell_line(marked):
    found = peakmatch.enrich(table(marked, "DESeq2", ["K562", "HeLa-S3"]), genome="hg19")
    assert found.background == "matched"
    assert [way.references[0].labels["biosample"] for way in (found.up, found.down)] == ["K562", "HeLa-S3"]
    assert {row["direction"] for row in found.rows()} == {"all", "up", "down"}
    whole = table(marked, "DESeq2")
    assert peakmatch.enrich(whole, genome="hg19", fdr=1).up.regions == 1200
    assert peakmatch.enrich(whole, genome="hg19", fold_change="none").up is None


def test_one_of_several_contrasts_is_named_and_takes_its_own_p(marked):
    lines = ["chr,start,end,early_padj,early_logFC,late_padj,late_logFC"]
    lines += [f"{chrom},{start},{end},0.01,2,0.9,2" for chrom, start, end in marked["K562"][:100]]
    lines += [f"{chrom},{start},{end},0.9,2,0.01,-2" for chrom, start, end in marked["HeLa-S3"][:70]]
    data = "\n".join(lines).encode()
    with pytest.raises(PeakmatchError, match="several fold changes"):
        peakmatch.enrich(data, genome="hg19")
    early, late = (peakmatch.enrich(data, genome="hg19", fold_change=f"{c}_logFC") for c in ("early", "late"))
    assert (early.up.regions, early.down, late.up, late.down.regions) == (100, None, None, 70)


VCF = "{chrom}\t{at}\t.\tA\tG\t50\tPASS\tEND={at}"
VARIANTS = {
    "VCF": ("##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n", VCF),
    "VCF without its header": ("", VCF),
    "start = end": ("", "{chrom}\t{at}\t{at}\trs{row}"),
    "start = end, named": ("chr,start,end\n", "{chrom},{at},{at}"),
    "two columns": ("", "{chrom}\t{at}"),
    "with a p-value": ("", "{number} {at} 3e-9"),
    "with a count": ("", "{chrom}\t{at}\t12"),
    "after an id": ("", "rs{row}\t{number}\t{at}"),
    "PLINK": (" CHR  SNP  BP  A1  P\n", "  {number}  rs{row}  {at}  A  1e-8"),
    "GWAS Catalog": ("DISEASE/TRAIT\tCHR_ID\tCHR_POS\n", "Platelet count\t{number}\t{at}"),
    "R's row names": ('"chr" "pos"\n', '"{row}" {number} {at}'),
    "pandas' row names": (",chrom,position\n", "{row},{number},{at}"),
    "ids": ("", "{number}:{at}:A:G"),
    "GTEx's ids": ("variant_id\n", "{chrom}_{at}_A_G_b37"),
}


@pytest.mark.parametrize("form", VARIANTS)
def test_variants_are_read_as_they_are_saved_but_are_no_peaks(marked, form):
    header, line = VARIANTS[form]
    rows = [(chrom, start, start + 1) for chrom, start, _ in marked["K562"][:60]]
    lines = (
        line.format(row=row, chrom=chrom, number=chrom[3:], at=at)
        for row, (chrom, _, at) in enumerate(rows, 1)
    )
    data = (header + "\n".join(lines)).encode()
    found, expected = (peakmatch.enrich(one, genome="hg19", strict=True) for one in (data, bed(rows)))
    assert (found.input.regions, found.references) == (60, expected.references)
    everything = data + b"\n" + line.format(row=61, chrom="chr1", number=1, at=1_000_000).encode()
    assert peakmatch.enrich(bed(rows[:9]), everything, genome="hg19").background_size >= 51
    if "VCF" in form:
        with pytest.raises(PeakmatchError, match=r"VCF.*peakmatch enrich"):
            peakmatch.search(data, genome="hg19")


def test_a_random_list_on_one_chromosome_finds_nothing():
    starts = np.random.default_rng(0).integers(100_000, 62_000_000, 2000).tolist()
    found = peakmatch.enrich(bed([("chr20", start, start + 200) for start in starts]), genome="hg19")
    assert found.significant == 0


def test_a_frame_may_have_its_loci_as_row_names(marked):
    data = table(marked, "DESeq2")
    frame = pd.read_csv(io.BytesIO(data), index_col=0)
    assert peakmatch.enrich(frame, genome="hg19").up == peakmatch.enrich(data, genome="hg19").up


def test_a_table_of_positions_is_split_too(marked):
    lines = ["cpg,chr,pos,logFC,adj.P.Val"]
    for kind, change in (("K562", 2), ("HeLa-S3", -2)):
        lines += [f"cg{start},{chrom},{start},{change},0.01" for chrom, start, _ in marked[kind]]
    found = peakmatch.enrich("\n".join(lines).encode(), genome="hg19")
    assert [way.references[0].labels["biosample"] for way in (found.up, found.down)] == ["K562", "HeLa-S3"]


def test_refusals_name_their_cause(marked, shipped):
    listed, hg38 = bed(marked["K562"]), example_peaks(shipped, peaks=5000, genome="hg38")
    for code, words, arguments, options in [
        ("genome_undetermined", "genome option", [bed(marked["K562"][:3])], {}),
        ("no_background", "outside the list", [listed, listed], {"genome": "hg19"}),
        ("genome_mismatch", "background must be on hg19", [listed, hg38], {"genome": "hg19"}),
        ("empty_file", "background", [listed, b""], {"genome": "hg19"}),
        ("no_overlap", "model's regions", [b"chr1\t0\t10\n"], {"genome": "hg19"}),
        ("nothing_changed", "padj <= 0.05", [table(marked, "DESeq2", ["both"])], {"genome": "hg19"}),
        ("bad_column", "cannot be read", [table(marked, "DESeq2").replace(b",-1,", b",(1),")], {}),
        ("bad_column", "no column 'beta'", [listed], {"fold_change": "beta"}),
    ]:
        with pytest.raises(PeakmatchError, match=words) as refusal:
            peakmatch.enrich(*arguments, **options)
        assert refusal.value.code == code


def test_a_short_list_takes_its_backgrounds_assembly(shipped):
    peaks = example_peaks(shipped, peaks=5000, genome="hg38")
    found = peakmatch.enrich(b"\n".join(peaks.splitlines()[1:6]), peaks)
    assert found.input.genome == "hg38"
    assert "only 5" in found.input.warnings[-1]


def test_a_locus_lists_exactly_the_references_that_cover_it(shipped, marked):
    chrom, start, end = marked["HeLa-S3"][0]
    found = peakmatch.locus(f"{chrom}:{start + 1:,}-{end:,}", genome="GRCh37", k=10_000)
    assert found == peakmatch.locus(f"{chrom[3:]} {start} {end}", genome="hg19", k=10_000)
    tiles = shipped.assemblies["hg19"].rows(*shipped.universe.intervals("hg19"))
    [tile] = [at for at, row in enumerate(tiles) if row[0] == chrom and row[1] < end and row[2] > start]
    covering = np.flatnonzero(shipped.atlas.profiles[:, tile // 64] >> np.uint64(tile % 64) & np.uint64(1))
    assert {found.id for found in found.references} == {shipped.atlas.references[row].id for row in covering}
    cervix = next(term for term in found.terms if term.label == "cervix")
    assert cervix.overlap == sum(reference.labels.get("tissue") == "cervix" for reference in found.references)
    assert "unknown" in peakmatch.locus("chr1:1-10", genome="hg19").notes[0]
    assert not peakmatch.locus(found.region, genome="hg19", where="tissue=no such").references
    for text, genome in [("chr1:5-9", None), ("chr1:9-5", "hg19"), ("chr99:1", "hg19"), ("chr1:x", "hg19")]:
        with pytest.raises(PeakmatchError, match=r"assembly|start|chromosome|not a region"):
            peakmatch.locus(text, genome=genome)


def test_a_gene_is_found_in_its_species_with_its_tissue():
    human, mouse = peakmatch.locus("alb"), peakmatch.locus("Alb")
    assert (human.gene, human.genome, mouse.gene, mouse.genome) == ("ALB", "hg38", "Alb", "mm39")
    assert "liver" in [term.label for term in human.terms if term.q <= 0.05]
    assert "liver" in [term.label for term in mouse.terms if term.q <= 0.05]
    assert all(reference.id.startswith("ref-mouse-") for reference in mouse.references)
    with pytest.raises(PeakmatchError, match="Did you mean GATA1"):
        peakmatch.locus("GATA-1")


def test_a_server_answers_alike_and_ranks_only_the_callers_collections(marked, tmp_path):
    listed, everything = bed(marked["K562"][:300]), bed(row for rows in marked.values() for row in rows)
    with serving(tmp_path / "served") as server:
        keys = [server.create_key(name) for name in ("ours", "theirs")]
        with Client(server.url, api_key=keys[0]) as client, Client(server.url, api_key=keys[1]) as stranger:
            for kind, state in (("K562", "treated > early"), ("HeLa-S3", "control"), ("both", "control")):
                labels = {"state": state, "Cell line": "K-562", "tube": kind}
                client.upload(bed(marked[kind]), name=kind, genome="hg19", collection="lab", labels=labels)
            found = client.enrich(listed, everything, genome="hg19")
            assert (found.references[0].name, found.references[0].collection) == ("K562", "lab")
            assert first_term(found, "state").label == "early"
            assert {term.key for term in found.terms} == {"target", "biosample", "tissue", "state"}
            assert client.enrich(listed, genome="hg19", collection="lab", where="state=control").tested == 2
            here = client.locus("{}:{}-{}".format(*marked["both"][0]), genome="hg19", collection="lab")
            assert [reference.name for reference in here.references] == ["both"]
            for background in (None, everything):
                expected = peakmatch.enrich(listed, background, genome="hg19")
                assert stranger.enrich(listed, background, genome="hg19") == expected
            with pytest.raises(PeakmatchError, match="no collection"):
                stranger.enrich(listed, genome="hg19", collection="lab")
        misnamed = server.http.post(
            "/v1/enrich",
            files={"file": listed, "universe": everything},
            headers={"Authorization": f"Bearer {keys[0]}"},
        )
        assert "background" in misnamed.json()["detail"]


def test_the_command_prints_a_line_for_each_file_or_one_table(marked, tmp_path):
    for kind, rows in marked.items():
        (tmp_path / f"{kind}.bed").write_bytes(bed(rows))
    command = [sys.executable, "-c", "from peakmatch.cli.main import main; main()", "enrich", "K562.bed"]
    command += ["absent.bed", "HeLa-S3.bed", "--background", "both.bed", "--genome", "hg19", "-k", "2"]
    as_json, as_table = (
        subprocess.run([*command, form], cwd=tmp_path, capture_output=True, text=True)
        for form in ("--json", "--tsv")
    )
    first, refused, last = map(json.loads, as_json.stdout.splitlines())
    assert (first["file"], refused["error"]["code"], last["file"]) == (
        "K562.bed",
        "file_not_found",
        "HeLa-S3.bed",
    )
    assert {"id", "name", "labels", "overlap", "odds_ratio", "p", "q"} <= set(first["references"][0])
    rows = list(csv.DictReader(io.StringIO(as_table.stdout), delimiter="\t"))
    listed = [reference["id"] for answer in (first, last) for reference in answer["references"]]
    assert [row["id"] for row in rows if row["kind"] == "reference"] == listed
    assert as_json.returncode == as_table.returncode == 1


@pytest.mark.parametrize("trait", ["EO_COUNT", "MPV", "RETIC_COUNT"])
def test_blood_traits_find_blood_and_search_points_here(shared, trait):
    path = shared / "variants" / f"{trait}.hg19.bed.gz"
    found = peakmatch.enrich(path, genome="hg19")
    assert found.references[0].labels["tissue"] == "blood"
    first = {term.key: term.label for term in reversed(found.terms)}
    assert first["tissue"] == "blood"
    if trait == "RETIC_COUNT":
        assert first["biosample"] == "erythroid lineage"
        erythroid = peakmatch.enrich(path, genome="hg19", where="biosample=erythroid lineage")
        assert erythroid.references[0].id == found.references[0].id
        assert "peakmatch enrich" in peakmatch.search(path, genome="hg19").input.warnings[-1]
        with pytest.raises(PeakmatchError, match="peakmatch enrich"):
            peakmatch.search(path)
