import numpy as np
import pytest

from peakmatch.analysis.fingerprint import fingerprint
from peakmatch.analysis.predictions import predict
from peakmatch.errors import PeakmatchError
from peakmatch.examples import example_peaks
from peakmatch.features.checks import pairs, sketches
from peakmatch.features.checks.likeness import Likeness
from peakmatch.features.checks.service import check_file
from peakmatch.features.checks.species import MOUSE_LINES
from peakmatch.labels import PARTIAL_PEAKS
from peakmatch.models.universe import unpack
from peakmatch.regions.region_set import RegionSet
from peakmatch.service.queries import Queries
from peakmatch_client.checks import CheckOptions


@pytest.fixture
def check(bundle, peaks):
    def run(what, name="x", **labels):
        options = CheckOptions(
            name=name, genome="hg38", label=[f"{key}={value}" for key, value in labels.items()]
        )
        return check_file(Queries(bundle.bundle), peaks(*what), options)

    return run


def kinds(result):
    return {(pair.kind, *pair.files) for pair in result.findings}


K562 = ("H3K4me3", "K562")


@pytest.mark.parametrize(
    ("what", "labels", "causes"),
    [
        (K562, {"Factor": "h3k4me3-human", "Cell Line": "K562 cells"}, ["matches", "matches"]),
        (K562, {"Tissue": "K562", "mark": "N/A"}, ["matches"]),
        (K562, {"assay": "ChIP-seq", "organ": "Blood"}, ["matches"]),
        (K562, {"target": "H3K4me3", "antibody": "ab8580"}, ["matches"]),
        (K562, {"target": "histone mark", "biosample": "CVCL_0004"}, ["matches", "matches"]),
        (K562, {"biosample": "cancer line"}, ["matches"]),
        (("H3K4me3", "HeLa-S3"), {"biosample": "HeLa"}, ["matches"]),
        (K562, {"assay": "ATAC-seq"}, ["differs"]),
        (K562, {"target": "H3K27me3", "biosample": "GM12878"}, ["differs", "differs"]),
        (K562, {"tissue": "liver"}, ["differs"]),
        (K562, {"biosample": "SW480"}, ["differs"]),
        (K562, {"biosample": "HEL"}, ["related"]),
        (K562, {"tissue": "cord blood"}, ["consistent"]),
        (K562, {"target": "IgG", "biosample": "my line"}, ["unknown", "unknown"]),
        ((*K562, 0, 300), {"target": "H3K4me3", "biosample": "HepG2"}, ["doubtful", "doubtful"]),
        (K562, {"batch": "7"}, []),
    ],
)
def test_each_label_gets_its_verdict(check, what, labels, causes):
    found = check(what, **labels)
    assert [label.cause for label in found.checks] == causes
    expected = "conflicts" if "differs" in causes else "agrees" if set(causes) == {"matches"} else "unsure"
    assert found.verdict == expected


def test_a_best_guess_agrees_only_where_the_prediction_is_confident(bundle, check, peaks):
    outcomes = set()
    for what in (K562, ("MAX", "K562", 0, 700), ("H3K9me3", "HUVEC", 0, 700)):
        for key, guess in predict(bundle, fingerprint(bundle, peaks(*what), genome="hg38")).items():
            outcomes.add((guess.confident, check(what, **{key: guess.label}).checks[0].verdict))
    assert outcomes == {(True, "agrees"), (False, "unsure")}


@pytest.mark.parametrize(
    ("what", "target", "faults"),
    [
        (("CTCF", "K562", 0, 1500), "CTCF", ["few_peaks"]),
        (("CTCF", "K562"), "CTCF", []),
        (("open chromatin", "K562", 0, 80_000), "GATA1", ["open_chromatin"]),
        (("open chromatin", "K562", 0, 80_000), "ATAC", []),
        (K562, "FOXA1", ["promoters"]),
        (K562, "ZNF999", ["promoters"]),
        (K562, "H3K4me3", []),
    ],
)
def test_a_failed_experiment_is_named_and_never_agrees(check, what, target, faults):
    found = check(what, target=target)
    assert found.quality.faults == faults
    assert not faults or (found.verdict != "agrees" and found.quality.reason in found.reason)


def test_peaks_in_exclusion_regions_are_artefacts(bundle, peaks):
    edges, assembly = bundle.catalogue.exclusion["hg38"], bundle.assemblies["hg38"]
    starts = np.concatenate([np.arange(start, end - 200, 400)[:20] for start, end in edges.reshape(-1, 2)])
    data = RegionSet.sorting(assembly, starts, starts + 200, None).to_bed()
    options = CheckOptions(genome="hg38", label=["target=H3K9me3"])
    assert "artefacts" in check_file(Queries(bundle.bundle), data, options).quality.faults


def test_the_usual_range_is_that_of_the_stated_target(bundle, check):
    counts = [
        bundle.atlas.figures[row, 0]
        for row, reference in enumerate(bundle.atlas.references)
        if reference.labels.get("target") == "CTCF" and reference.labels["peaks"] not in PARTIAL_PEAKS
    ]
    quality = check(K562, target="anti-CTCF").quality
    assert quality.target == "CTCF"
    assert np.mean(np.array(counts) < quality.figures[0].atlas_low) == pytest.approx(0.05, abs=0.02)


def test_a_mouse_file_is_checked_alike(bundle):
    data = example_peaks(bundle.bundle, genome="mm10", biosample="MEL")
    right, wrong = (
        check_file(Queries(bundle.bundle), data, CheckOptions(label=[f"target={target}"]))
        for target in ("histone mark", "open chromatin")
    )
    assert (right.input.species, right.verdict, wrong.verdict) == ("mouse", "agrees", "conflicts")


@pytest.fixture
def of_species(bundle):
    def run(genome, **labels):
        options = CheckOptions(label=[f"{key}={value}" for key, value in labels.items()])
        return check_file(Queries(bundle.bundle), example_peaks(bundle.bundle, genome=genome), options)

    return run


@pytest.mark.parametrize(
    ("mouse", "human"),
    [({"cell": "K562"}, {"cell": "MEL"}), ({"Organism": "Homo sapiens"}, {"species": "mouse"})],
)
def test_a_swap_between_species_conflicts(of_species, mouse, human):
    result = pairs.compare([of_species("mm10", **mouse), of_species("hg38", **human)])
    assert [file.verdict for file in result.files] == ["conflicts", "conflicts"]
    assert kinds(result) == {("swap", *(file.file for file in result.files))}
    assert "Its assembly is mouse" in result.files[0].reason


def test_replicates_are_of_one_species(of_species):
    labels = {"target": "H3K4me3", "tissue": "blood"}
    named = [
        of_species(genome, sample=f"WT_REP{at}") for at, genome in enumerate(("hg38", "mm10", "hg19"), 1)
    ]
    assert [file.verdict == "conflicts" for file in pairs.compare(named).files] == [False, True, False]
    assert not pairs.compare([of_species(genome, **labels) for genome in ("hg38", "mm10")]).findings


def test_every_mouse_line_is_a_term(bundle):
    assert {bundle.schema["biosample"].find(line) for line in MOUSE_LINES} == MOUSE_LINES


def test_a_mouse_range_rests_on_mouse_references(bundle):
    """Only human references are of REST."""
    data = example_peaks(bundle.bundle, genome="mm10", biosample="MEL")
    quality = check_file(Queries(bundle.bundle), data, CheckOptions(label=["target=REST"])).quality
    assert quality.target == "factor"
    assert quality.figures[0].atlas_low > 0


def test_few_mouse_peaks_are_told_by_the_human_range(bundle):
    data = example_peaks(bundle.bundle, genome="mm10", target="CTCF", biosample="ES-E14", peaks=1500)
    quality = check_file(Queries(bundle.bundle), data, CheckOptions(label=["target=CTCF"])).quality
    assert quality.faults == ["few_peaks"]


def test_a_name_changes_nothing(check):
    plain, misleading = (check(("CTCF", "K562"), name, target="CTCF") for name in ("x", "HepG2_H3K9me3.bed"))
    assert check(("CTCF", "K562"), sample="HepG2_H3K9me3").looks_like == plain.looks_like
    assert plain.model_dump(exclude={"file"}) == misleading.model_dump(exclude={"file"})


def test_a_sound_run_has_no_findings(check):
    run = [
        check((target, line, seed, size), target=target, biosample=line)
        for target, line, size in [
            ("open chromatin", "K562", 80_000),
            ("H3K4me3", "HeLa-S3", 15_000),
            ("H3K4me3", "K562", 15_000),
        ]
        for seed in (0, 1)
    ]
    result = pairs.compare(run)
    assert result.findings == []
    assert [file.verdict for file in result.files] == [file.verdict for file in run]
    assert "conflicts" not in {file.verdict for file in run}


def test_a_swap_with_a_line_that_the_atlas_lacks_leaves_that_label_unsure(check):
    mine = check(("CTCF", "K562"), "a", biosample="my line")
    other = check(("CTCF", "GM12878"), "b", biosample="K562")
    vague = other.checks[0].model_copy(update={"verdict": "unsure", "cause": "weak", "confident": False})
    other = other.model_copy(update={"verdict": "unsure", "checks": [vague]})
    result = pairs.compare([mine, other])
    assert kinds(result) == {("swap", "a", "b")}
    assert [file.verdict for file in result.files] == ["unsure", "conflicts"]
    assert other.verdict == "unsure"


def test_labels_shifted_by_a_row_are_conflicts_but_no_pairs(check):
    lines = ["K562", "GM12878", "HeLa-S3"]
    result = pairs.compare([check(("CTCF", line), biosample=lines[at - 1]) for at, line in enumerate(lines)])
    assert [file.verdict for file in result.files] == ["conflicts"] * 3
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
    ],
)
def test_evidence_that_cannot_be_compared_is_refused(check, change, copies, code):
    sound = check(("CTCF", "K562"))
    with pytest.raises(PeakmatchError) as refusal:
        pairs.compare([sound] * copies + [sound.model_copy(update=change)])
    assert refusal.value.code == code


def test_correlations_are_pearsons_and_near_those_of_whole_profiles(bundle):
    profiles = bundle.atlas.profiles[::25]
    found = Likeness(sketches.sketch(profiles)).table()
    np.testing.assert_allclose(found, np.corrcoef(unpack(sketches.sketch(profiles))), atol=1e-5)
    np.testing.assert_allclose(found, np.corrcoef(unpack(profiles)), atol=0.1)
