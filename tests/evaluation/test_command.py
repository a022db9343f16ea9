import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score
from typer.testing import CliRunner

from peakmatch.analysis.fingerprint import fingerprint
from peakmatch.analysis.predictions import predict
from peakmatch.cli.main import command_line
from peakmatch.errors import InputError
from peakmatch.evaluation import baselines, fold
from peakmatch.training.genome_files import GenomeFiles
from peakmatch.training.pipeline import read_corpus, train_bundle
from peakmatch.training.settings import PAPER_VAE, PRESETS

ODD = "=<b>$x$</b>"


@pytest.fixture(scope="module")
def run(sheet, settings, tmp_path_factory):
    """Every part, on two given folds: one of K562 and HeLa-S3, one of GM12878 and NHEK."""
    table = pd.read_csv(sheet, sep="\t").replace("POLR2A", ODD)
    table["half"] = table.biosample.isin(["GM12878", "NHEK"]).astype(int)
    table.to_csv(halved := sheet.with_name("halved.csv"), index=False)
    out = tmp_path_factory.mktemp("report")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(PRESETS, "default", settings)
        patch.setattr(baselines, "PAPER_VAE", replace(PAPER_VAE, features=300, epochs=2))
        options = "--fold-column half --group biosample --only all"
        arguments = ["evaluate", str(halved), "--out", str(out), *options.split()]
        result = CliRunner().invoke(command_line(), arguments, catch_exceptions=False)
    predictions = pd.read_csv(out / "predictions.tsv", sep="\t")
    return result, json.loads((out / "report.json").read_text()), predictions, out


def pick(rows, **wanted):
    [row] = [row for row in rows if wanted.items() <= row.items()]
    return row


def test_every_table_and_figure_is_there(run):
    result, report, _, out = run
    assert not list(out.glob("folds/*/bundle"))
    assert {name for name, table in report.items() if table == []} <= {"other_studies", "siblings"}
    page = (out / "report.html").read_text()
    assert page.count("<figure>") == 9
    assert ODD not in page
    assert "shipped bundle" in report["warnings"][0]
    assert "shipped bundle" in result.stderr
    assert "shipped bundle" in page
    assert "target: micro-F1" in result.stdout


def test_planted_swaps_are_counted_and_unknown_labels_raise_no_alarm(run):
    _, report, _, out = run
    assert pick(report["swaps"], label="target", labels="any")["swaps"] == 16
    # Each fold has blood, and one tissue that the other fold lacks.
    assert pick(report["swaps"], label="tissue", labels="both in the atlas")["swaps"] == 0
    assert pick(report["false_alarms"], files=16, conflicts=0, agrees=0)["unsure"] == 1
    assert "False alarms" in (out / "report.html").read_text()


def test_scores_are_those_of_the_listed_predictions(run):
    _, report, predictions, _ = run
    for task in ("target", "tissue"):
        rows, scores = (
            predictions[predictions.task == task],
            pick(report["scores"], task=task, method="peakmatch"),
        )
        assert len(rows) == scores["files"] == 16
        for average in ("micro", "macro"):
            expected = f1_score(rows.truth, rows.task_choice, average=average)
            assert scores[f"{average}_f1"] == pytest.approx(expected)
        assert scores["all_labels"] == pytest.approx((rows.truth == rows.predicted).mean())
        assert pick(report["confidence"], label=task, subset="all")["confident"] == rows.confident.mean()
    assert f"'{ODD}" in set(predictions.truth)


def test_predictions_are_those_of_a_bundle_trained_on_the_other_fold(run, sheet, settings, tmp_path):
    corpus, reference = read_corpus(sheet.with_name("halved.csv"), GenomeFiles())
    held_out = np.isin(corpus.column("biosample"), ["GM12878", "NHEK"])
    bundle = train_bundle(corpus.take(np.flatnonzero(~held_out)), reference, settings, tmp_path).first
    listed = run[2].set_index(["file", "label"])
    for sample in corpus.take(np.flatnonzero(held_out)).samples:
        for label, found in predict(bundle, fingerprint(bundle, sample.path.read_bytes())).items():
            assert listed.probability[str(sample.path), label] == pytest.approx(found.probability, abs=0.002)


def test_targets_are_learned_and_unseen_classes_are_not(run):
    report = run[1]
    for method in ("peakmatch", "union, SVM", "Jaccard on the union, nearest file"):
        assert pick(report["scores"], task="target", method=method)["micro_f1"] >= 0.6
    # Every target is a class of the task, so each method's choice must be its best guess.
    predictors = [
        row for row in report["scores"] if row["task"] == "target" and row["all_labels"] is not None
    ]
    assert [row["micro_f1"] for row in predictors] == [row["all_labels"] for row in predictors]
    # Cervix and skin have one biosample each, so no fold has seen the one that it holds out.
    assert all(row["micro_f1"] <= 0.5 for row in report["scores"] if row["task"] == "tissue")
    unseen = pick(report["confidence"], label="biosample", subset="all")
    assert (unseen["files"], unseen["known_files"]) == (16, 0)
    assert pick(report["confidence"], subset="cancer lines")["files"] == 8
    assert pick(report["open_set"], label="target")["files"] == 16


def test_altered_files_are_scored(run):
    report = run[1]
    assert [row["confident_files"] for row in report["nonsense"]] == [0, 0, 0, 0]
    assert pick(report["assembly"], variant="whole file", genome="hg38")["right"] == 8
    assert pick(report["robustness"], task="target", variant="signal times 100")["same_answer"] == 1
    dropped = [
        pick(report["perturbation"], kind="drop", representation="union", rate=rate) for rate in (0.1, 0.9)
    ]
    assert [row["cosine"] for row in dropped] == pytest.approx([0.9**0.5, 0.1**0.5], abs=0.1)
    nearest = pick(report["scores"], task="target", method="Jaccard on the union, nearest file")
    searched = pick(report["retrieval"], task="target", method="Jaccard on the union")
    assert searched["precision_at_1_task"] == nearest["micro_f1"]


def test_the_ablations_are_named_and_differ_from_the_default(run):
    report = run[1]
    assert [row["vectors"] for row in report["ablation"] if row["task"] == "target"] == [
        "the SVD alone",
        "word2vec from a random start",
        "the shipped vectors, label-free dimensions",
        "the shipped vectors",
    ]
    shipped = pick(report["ablation"], task="target", vectors="the shipped vectors")
    searched = pick(report["retrieval"], task="target", method="region-set2vec by experiment")
    assert shipped["search"] == searched["precision_at_1_atlas"]
    records = [record for path in run[3].glob("folds/*/*.json") for record in json.loads(path.read_text())]
    answers = pd.DataFrame([record for record in records if record["record"] == "answers"])
    by_method = answers.groupby("method").probability.sum()
    for name in ("profile", "region-set2vec", "re-vae"):
        assert by_method[f"peakmatch without {name}"] != by_method["peakmatch"]


def test_other_studies_are_scored_fold_by_fold_and_resumed(sheet, settings, tmp_path, monkeypatch):
    """K562 and HeLa-S3 always train. Of NHEK's files, one is excluded and one has only specific sites."""
    monkeypatch.setitem(PRESETS, "default", settings)
    table = pd.read_csv(sheet, sep="\t")
    table["study_fold"] = table.biosample.map({"GM12878": "a", "NHEK": "b"})
    table["peaks"], table["exclude"] = ["called"] * 15 + ["specific"], [""] * 12 + ["mislabelled", "", "", ""]
    table.to_csv(studies := sheet.with_name("studies.csv"), index=False)
    trained, train = [], fold.train_bundle
    monkeypatch.setattr(
        fold,
        "train_bundle",
        lambda corpus, *more, **named: [trained.append(len(corpus)), train(corpus, *more, **named)],
    )

    def evaluate(options):
        arguments = ["evaluate", str(studies), "--out", str(tmp_path), "--only", "scores", *options.split()]
        result = CliRunner().invoke(command_line(), arguments, catch_exceptions=False)
        assert "target in other studies: best guess" in result.stdout
        return json.loads((tmp_path / "report.json").read_text())

    first = evaluate("--only-fold a --keep-bundles")
    assert evaluate("--only-fold a --rescore")["other_studies"] == first["other_studies"]
    assert trained == [11]
    report = evaluate("--task studies --resume")
    assert trained == [11, 12]
    assert report["robustness"] == []
    shipped = [row for row in report["other_studies"] if row["method"] == "peakmatch"]
    files = {row["subset"]: row["files"] for row in shipped if row["label"] == "tissue"}
    assert files == {"called peaks": 7, "without excluded files": 6, "any kind of peaks": 8}
    rows = pd.read_csv(tmp_path / "predictions.tsv", sep="\t").query("task == 'studies: tissue'")
    tissue = pick(shipped, label="tissue", subset="called peaks")
    assert tissue["known_files"] == 4  # No other study has skin.
    assert tissue["best_guess_right"] == (rows.predicted[rows.truth == "blood"] == "blood").mean()
    assert tissue["answered"] == pytest.approx(rows.answered.mean())


@pytest.mark.parametrize(("option", "message"), [("--only", "There is no part"), ("--out", "Cannot write")])
def test_bad_options_are_refused(sheet, tmp_path, option, message):
    with pytest.raises(InputError, match=message):
        CliRunner().invoke(
            command_line(),
            ["evaluate", str(sheet), "--out", str(tmp_path), option, str(sheet)],
            catch_exceptions=False,
        )


def test_a_small_sheet_of_another_species_with_blank_labels(settings, tmp_path, monkeypatch):
    """Fold 4 has nothing to score, and no element has a peak in half of the files."""
    monkeypatch.setitem(PRESETS, "default", settings)
    rng, lines = np.random.default_rng(0), ["file,stage,part"]
    for row, stage in enumerate(["egg", "larva", "pupa"] * 3 + ["", ""]):
        kind = row % 3 if stage else row - 6
        start = 600_000 * kind + 1000 * rng.choice(599, 400, replace=False)
        (tmp_path / f"{row}.bed").write_text("".join(f"2L\t{one}\t{one + 300}\n" for one in start))
        lines.append(f"{row}.bed,{stage},{row // 3 + 1}")
    (tmp_path / "sheet.csv").write_text("\n".join(lines))
    (tmp_path / "sizes").write_text("2L\t3000000\n")
    monkeypatch.chdir(tmp_path)
    parts = "search,robustness,open-set,nonsense,assembly,paper-re-vae,baselines,perturbation"
    options = f"--out out --fold-column part --genome dm6 --chrom-sizes sizes --only {parts}"
    CliRunner().invoke(command_line(), ["evaluate", "sheet.csv", *options.split()], catch_exceptions=False)
    report = json.loads((tmp_path / "out" / "report.json").read_text())
    assert {row["files"] for row in report["scores"]} == {9}
    assert pick(report["scores"], method="peakmatch")["micro_f1"] == 1
    assert pick(report["scores"], method="RE-VAE (paper preset), best PCC")["micro_f1"] == 0
    assert len(report["warnings"]) == 1
