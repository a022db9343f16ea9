"""Files from other hands, through the shipped bundle."""

import numpy as np
import pytest

import peakmatch


@pytest.mark.parametrize(
    ("file", "genome", "biosample", "tissue"),
    [
        ("HepG2_ELF1.no-chr-prefix.bed.gz", "hg19", "HepG2", "liver"),
        ("A549_NR3C1.hg38.summits.bed.gz", "hg38", "A549", "lung"),
    ],
)
def test_an_experiment_that_the_atlas_lacks_gets_its_cell_line(shared, file, genome, biosample, tissue):
    result = peakmatch.search(shared / "real" / file)
    assert result.input.genome == genome
    assert [result.predictions[key].label for key in ("biosample", "tissue")] == [biosample, tissue]
    assert result.predictions["biosample"].confident


def test_one_experiment_on_two_assemblies_lands_in_one_place(shared):
    files = sorted((shared / "real").glob("GM23338_H3K27ac.*"))
    first, second = (peakmatch.search(file, where="biosample!=GM23338") for file in files)
    assert (first.input.genome, second.input.genome) == ("hg38", "hg19")
    assert first.neighbors[0].id == second.neighbors[0].id
    one, other = (np.array(peakmatch.embed(file).vector) for file in files)
    assert one @ other / np.linalg.norm(one) / np.linalg.norm(other) >= 0.98


def test_a_mouse_file_needs_no_option(shared):
    result = peakmatch.search(shared / "real/mouse_CH12_CTCF.mm9.broadPeak.gz")
    assert (result.input.species, result.input.genome) == ("mouse", "mm9")
    assert result.predictions["target"].label == "CTCF"
    assert all(neighbor.id.startswith("ref-mouse-") for neighbor in result.neighbors)
