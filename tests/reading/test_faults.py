"""Files as other programs really wrote them, against the clean file that they were made from."""

import numpy as np
import pytest

from peakmatch.regions.assembly import known_assemblies
from peakmatch.regions.placement import clean
from peakmatch.regions.reading import read_peaks

TWINS = {
    "merge_clean.bed": "merge_collapse_signal.bed merge_distinct_all_columns.bed merge_collapse_scores.bed",
    "clean.narrowPeak": "utr_in_column5.bed bed6_plus_annotation.bed float_chromosomes.txt chr23_for_x.bed "
    "python_bytes_names.narrowPeak signac_all_markers.csv genome_prefixed_names.bed locus_with_strand.txt "
    "nfcore_consensus.saf",
}
WITH_SIGNAL = ("bed6", "float", "python")


@pytest.mark.parametrize(("name", "twin"), [(name, twin) for twin in TWINS for name in TWINS[twin].split()])
def test_files_give_the_regions_of_their_clean_twins(shared, name, twin):
    (found, repairs), (expected, _) = (
        clean(read_peaks((shared / f"faults/{file}.gz").read_bytes()), known_assemblies()["hg19"])
        for file in (name, twin)
    )
    assert repairs == {}
    assert np.array_equal([found.start, found.end], [expected.start, expected.end])
    assert np.array_equal(found.signal, expected.signal if name.startswith(WITH_SIGNAL) else None)
