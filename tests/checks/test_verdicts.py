import numpy as np
import pytest

from peakmatch.errors import PeakmatchError
from peakmatch.features.checks import pairs, sketches
from peakmatch.features.checks.service import check_file
from peakmatch.models.universe import unpack
from peakmatch_client.checks import CheckOptions


@pytest.fixture
def check(bundle, peaks):
    def run(what, name="x", **labels):
        options = CheckOptions(
            name=name, genome="hg38", label=[f"{key}={one}" for key, one in labels.items()]
        )
        return check_file(bundle.bundle, peaks(*what), options)

    return run


def kinds(result):
    return {(one.kind, *one.files) for one in result.findings}


@pytest.mark.parametrize(
    ("what", "labels", "causes"),
    [
        (("CTCF", "K562"), {"Factor": "ctcf-human", "Cell Line": "K562 cells"}, ["matches", "matches"]),
        (("CTCF", "K562"), {"Tissue": "K562", "mark": "N/A"}, ["matches"]),
        (("CTCF", "K562"), {"assay": "ChIP-seq", "organ": "Blood"}, ["matches"]),
        (("CTCF", "K562"), {"assay": "ATAC-seq"}, ["differs"]),
        (("CTCF", "K562"), {"target": "CTCF", "antibody": "ab70303"}, ["matches"]),
        (("CTCF", "K562"), {"target": "H3K27me3", "biosample": "GM12878"}, ["differs", "differs"]),
        (("CTCF", "K562"), {"tissue": "liver"}, ["differs"]),
        (("CTCF", "K562"), {"target": "RAD21"}, ["related"]),
        (("CTCF", "K562"), {"target": "IgG", "biosample": "Jurkat"}, ["unknown", "unknown"]),
        (("CTCF", "K562"), {"biosample": "Caco-2"}, ["few_references"]),
        (("CTCF", "GM12878"), {"biosample": "GM12891"}, ["related"]),
        (("CTCF", "NHEK"), {"biosample": "HMEC", "tissue": "breast"}, ["related", "related"]),
        (("CTCF", "K562", 0, 300), {"target": "CTCF", "biosample": "HepG2"}, ["doubtful", "doubtful"]),
        (("CTCF", "K562"), {"batch": "7"}, []),
    ],
)
def test_each_label_gets_its_verdict(check, what, labels, causes):
    found = check(what, **labels)
    assert [one.cause for one in found.checks] == causes
    expected = "conflicts" if "differs" in causes else "agrees" if set(causes) == {"matches"} else "unsure"
    assert found.verdict == expected


def test_a_name_changes_nothing(check):
    plain, misleading = (check(("CTCF", "K562"), name, target="CTCF") for name in ("x", "HepG2_H3K9me3.bed"))
    assert plain.model_dump(exclude={"file"}) == misleading.model_dump(exclude={"file"})


def test_a_sound_run_has_no_findings(check):
    run = [
        check((target, line, seed, size), target=target, biosample=line)
        for target, line, size in [
            ("CTCF", "K562", 35_000),
            ("CTCF", "GM12878", 25_000),
            ("H3K4me3", "K562", 15_000),
        ]
        for seed in (0, 1)
    ]
    result = pairs.compare(run)
    assert result.findings == []
    assert {one.verdict for one in result.files} == {"agrees"}


def test_a_swap_with_a_line_that_the_atlas_lacks_leaves_that_label_unsure(check):
    mine = check(("CTCF", "K562"), "a", biosample="my line")
    other = check(("CTCF", "GM12878"), "b", biosample="K562")
    vague = other.checks[0].model_copy(update={"verdict": "unsure", "cause": "weak", "confident": False})
    other = other.model_copy(update={"verdict": "unsure", "checks": [vague]})
    result = pairs.compare([mine, other])
    assert kinds(result) == {("swap", "a", "b")}
    assert [one.verdict for one in result.files] == ["unsure", "conflicts"]
    assert other.verdict == "unsure"


def test_labels_shifted_by_a_row_are_conflicts_but_no_pairs(check):
    lines = ["K562", "GM12878", "HeLa-S3"]
    result = pairs.compare([check(("CTCF", line), biosample=lines[at - 1]) for at, line in enumerate(lines)])
    assert [one.verdict for one in result.files] == ["conflicts"] * 3
    assert result.findings == []


def test_replicates_are_compared_without_the_atlas(check):
    run = [
        check(("CTCF", "K562", 0), "a1", experiment="A"),
        check(("H3K4me3", "K562", 0), "a2", experiment="a"),
        check(("H3K4me3", "K562", 1), "b1", experiment="B"),
    ]
    assert kinds(pairs.compare(run)) == {("replicates", "a1", "a2")}


def test_other_conditions_are_no_replicates(check):
    labels = {"target": "X", "biosample": "Y"}
    first = check(("CTCF", "K562"), **labels, condition="treated")
    assert pairs.compare([first, check(("H3K27me3", "K562"), **labels, condition="treated")]).findings
    assert not pairs.compare([first, check(("H3K27me3", "K562"), **labels, condition="control")]).findings


@pytest.mark.parametrize(
    ("first", "second", "same"), [("1.5", "15", False), ("1-12", "11-2", False), ("Day 1", "day  1", True)]
)
def test_replicates_share_their_values_as_filters_read_them(check, first, second, same):
    run = [
        check(("CTCF", "K562"), target="X", biosample="Jurkat", timepoint=first),
        check(("H3K27me3", "K562"), target="x", biosample="Jurkat cells", timepoint=second),
    ]
    assert bool(pairs.compare(run).findings) == same


@pytest.mark.parametrize(
    ("change", "copies", "code"),
    [
        ({"bundle": "other"}, 1, "bundle_changed"),
        ({"sketch": "AAAA"}, 1, "bad_evidence"),
        ({"sketch": "AAAAAAAAAAA="}, 1, "bad_evidence"),
        ({}, pairs.MAX_FILES, "too_many_files"),
    ],
)
def test_evidence_that_cannot_be_compared_is_refused(check, change, copies, code):
    sound = check(("CTCF", "K562"))
    with pytest.raises(PeakmatchError) as refusal:
        pairs.compare([sound] * copies + [sound.model_copy(update=change)])
    assert refusal.value.code == code


def test_correlations_are_pearsons_and_near_those_of_whole_profiles(bundle):
    profiles = bundle.atlas.profiles[::25]
    found = sketches.correlations(sketches.sketch(profiles))
    np.testing.assert_allclose(found, np.corrcoef(unpack(sketches.sketch(profiles))), atol=1e-5)
    np.testing.assert_allclose(found, np.corrcoef(unpack(profiles)), atol=0.1)
