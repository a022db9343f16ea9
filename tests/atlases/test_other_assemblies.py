import pytest

from peakmatch.regions.assembly import known_assemblies
from peakmatch.training.settings import PRESETS
from tests.atlases.genomes import tissue_files, tissue_peaks
from tests.tiny_bundle import tiny_settings

GENOMES = {
    "mm10": known_assemblies()["mm10"].lengths,
    "our-fly": {"2L": 2_300_000, "2R": 2_500_000, "scaffold_7": 900_000, "X": 2_000_000},
}


@pytest.mark.parametrize("genome", GENOMES)
def test_train_from_urls_then_search(genome, cli, host, tmp_path, monkeypatch, peak_files):
    monkeypatch.setitem(PRESETS, "default", tiny_settings())
    lengths, lines = GENOMES[genome], ["file\ttissue"]
    for name, (tissue, peaks) in tissue_files(lengths).items():
        host.files[f"/{name}"] = peaks
        lines.append(f"{host.url}/{name}\t{tissue}")
    sheet, sizes, bundle = tmp_path / "sheet.tsv", tmp_path / "chrom.sizes", tmp_path / "bundle"
    sheet.write_text("\n".join(lines))
    sizes.write_text("".join(f"{name}\t{length}\n" for name, length in lengths.items()))
    done = cli("train", sheet, "--out", bundle, "--genome", genome, "--chrom-sizes", sizes)
    assert done.status == 0, done.err

    monkeypatch.setenv("PEAKMATCH_BUNDLE", str(bundle))
    [answer] = cli("search", "-", "-k", 3, "--json", stdin=tissue_peaks(lengths, "brain", 99)).objects
    assert (answer["input"]["genome"], answer["predictions"]["tissue"]["label"]) == (genome, "brain")
    assert {one["name"] for one in answer["neighbors"]} == {"1.bed", "4.bed", "7.bed"}
    [human] = cli("search", peak_files["k562"], "--json").objects
    assert human["error"]["code"] == "genome_unsupported"
