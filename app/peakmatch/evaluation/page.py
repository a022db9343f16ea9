"""The evaluation as a page to read."""

from peakmatch.evaluation import plots
from peakmatch.evaluation.fold import SHIPPED, Record, Study
from peakmatch.evaluation.product import BY_PCC
from peakmatch.evaluation.summary import Tables
from peakmatch.reports.report import Report

_HEADINGS = {
    "micro_f1": "Micro-F1",
    "macro_f1": "Macro-F1",
    "f1": "F1",
    "low": "95% low",
    "high": "95% high",
    "aupr": "AUPR",
    "p_vs_peakmatch": "p against peakmatch",
    "p_vs_union_pca": "p against union, PCA",
    "micro_f1_with_signal": "Micro-F1 with signal",
    "variant": "Input",
    "cosine": "Median cosine",
    "confident_right": "Right when confident",
    "known_confident": "Confident when known",
    "unknown_confident": "Confident when unknown",
    "confident_wrong_files": "Confident but wrong",
    "cancer_reason": "Abstains for cancer lines",
    **{f"precision_at_{k}_task": f"P@{k}, task's classes" for k in (1, 10)},
    **{f"precision_at_{k}_atlas": f"P@{k}, whole atlas" for k in (1, 10)},
}


def build_page(study: Study, tables: Tables, title: str, warnings: list[str]) -> Report:
    subtitle = f"{len(study.plan.corpus):,} files, seed {study.settings.seed}. "
    report = Report(
        f"Evaluation of {title}", subtitle + "Each file is scored by a bundle trained without its fold."
    )
    for warning in warnings:
        report.warning(warning)
    report.tiles([_tile(row) for row in tables["scores"] if row["method"] == SHIPPED])
    for section in (
        _scores,
        _classes,
        _confidence,
        _abstaining,
        _swaps,
        _search,
        _robustness,
        _spaces,
        _re_vae,
        _assembly,
    ):
        section(report, study, tables)
    return report


def _tile(row: Record) -> tuple[str, float, str]:
    remark = f"{row['low']:.2f} to {row['high']:.2f}, on {row['files']:,} files. "
    remark += f"With every label a candidate: {row['all_labels']:.3f}."
    return f"{row['task']}: micro-F1", row["micro_f1"], remark


def _table(report: Report, rows: list[Record], folded: str | None = None) -> None:
    filled = {key for row in rows for key, value in row.items() if value is not None}
    names = {key: _HEADINGS.get(key, key.replace("_", " ").capitalize()) for key in filled}
    report.table([{names[key]: row[key] for key in row if key in filled} for row in rows], folded=folded)


def _maps(study: Study, figure: str, name: str = "") -> list[Record]:
    return [one for one in study.records["maps"] if one["figure"] == (figure, name)]


def _scores(report: Report, study: Study, tables: Tables) -> None:
    report.section("Scores")
    report.text(
        "peakmatch is the predictor that ships. Micro-F1 is the share of files whose best label among the "
        "task's classes is right; under “All labels” every label of the atlas competes, as it does for "
        "users. A refused file counts as wrong. p is from a paired t-test over the folds: with few folds, "
        "it is weak."
    )
    plots.scores(report, study, tables)
    for task in study.plan.tasks:
        report.heading(
            f"{task.name}: {len(task.classes)} classes of {task.label}, {task.scored.sum():,} files, "
            f"{len(task.split.folds)} folds ({task.split.name})"
        )
        rows = [row | {"task": None, "files": None} for row in tables["scores"] if row["task"] == task.name]
        _table(report, rows)
    plots.precision_recall(report, study)
    _table(report, tables["scores_by_fold"], "Micro-F1 in each fold")
    _table(report, tables["representations"], "Size of each representation (mean over folds)")


def _classes(report: Report, study: Study, tables: Tables) -> None:
    report.section("Classes")
    report.text("peakmatch's scores for each class. “Mistaken for” is with every label a candidate.")
    _table(report, tables["scores_by_class"])
    if tables["scores_by_subset"]:
        report.heading("By kind of file")
        _table(report, tables["scores_by_subset"])


def _confidence(report: Report, study: Study, tables: Tables) -> None:
    report.section("Confidence")
    report.text(
        "All files that have the label, with every atlas value a candidate. A file is known if its class "
        "occurs in the training folds. Calibration error is the mean gap between probability and accuracy "
        "over ten bins."
    )
    _table(report, tables["confidence"])
    plots.calibration(report, study)


def _abstaining(report: Report, study: Study, tables: Tables) -> None:
    if tables["open_set"] or tables["nonsense"] or tables["cancer_lines"]:
        report.section("Abstaining")
    if tables["open_set"]:
        report.heading("Classes that the atlas lacks")
        report.text(
            "Classes are left out in batches, and only the heads and their calibration are fitted again. "
            "The universe is a fold's own, which saw most of the left-out files, without their labels."
        )
        _table(report, tables["open_set"])
        _table(report, tables["open_set_classes"], "The classes that most often pass for another")
    if tables["nonsense"]:
        report.heading("Files that must never be confident")
        report.text("Made from held-out files. A file counts as confident if any of its labels is.")
        _table(report, tables["nonsense"])
    if tables["cancer_lines"]:
        report.heading("Tissue of left-out cancer lines")
        report.text(
            "Files whose biosample the atlas lacks. Cancer lines resemble each other more than their tissues."
        )
        _table(report, tables["cancer_lines"])


def _swaps(report: Report, study: Study, tables: Tables) -> None:
    if tables["false_alarms"]:
        report.section("Sample swaps")
        report.text(
            "Each held-out file exchanges one label with another, in a run of 12 files. The swap is found "
            "if that label conflicts in either file, and named if the two are reported as a pair."
        )
        _table(report, tables["swaps"])
        report.heading("False alarms")
        report.text("Each fold's held-out files as one run, with their true labels.")
        _table(report, tables["false_alarms"])


def _search(report: Report, study: Study, tables: Tables) -> None:
    if tables["retrieval"]:
        report.section("Search")
        report.text(
            "The share of the nearest 1 or 10 training files that have the query's class, among the files "
            "of the task's classes or the whole atlas. Files of the query's own experiment are left out."
        )
        _table(report, tables["retrieval"])


def _robustness(report: Report, study: Study, tables: Tables) -> None:
    if tables["robustness"] or tables["thresholds"]:
        report.section("Robustness")
        report.text(
            "Held-out files are changed; training is not. The top peaks are those of highest signal or, in "
            "a file without signal, the widest. A summit is a peak's middle base. Changes are from the "
            "whole file."
        )
        for method, folded in ((SHIPPED, None), (BY_PCC, "The same for RE-VAE's ranking by PCC")):
            rows = [row | {"method": None} for row in tables["robustness"] if row["method"] == method]
            _table(report, rows, folded)
    if tables["thresholds"]:
        plots.thresholds(report, study)
        _table(report, tables["thresholds"], "The numbers behind these plots")


def _spaces(report: Report, study: Study, tables: Tables) -> None:
    if tables["perturbation"] or study.records["maps"]:
        report.section("Vector spaces")
    for task in study.plan.tasks:
        if panels := _maps(study, "umap", task.name):
            caption = (
                f"UMAP of the {task.name} task's files in the first fold's spaces, training files included."
            )
            plots.class_map(report, panels, f"{caption} Diamonds are class centroids.")
    if tables["perturbation"]:
        report.heading("Perturbation")
        report.text(
            "One held-out file of each fold has peaks added at random, dropped, or shifted (standard "
            "deviation 150 bp). A faithful representation moves steadily away as the rate grows."
        )
        plots.perturbation(report, study)
        _table(report, tables["perturbation"], "The numbers behind this plot")
    if panels := _maps(study, "perturbation"):
        plots.rate_map(
            report, panels, "UMAP of one file with all three perturbations, ten times at each rate."
        )


def _re_vae(report: Report, study: Study, tables: Tables) -> None:
    if tables["re_vae"] or _maps(study, "t-sne"):
        report.section("RE-VAE")
    if tables["re_vae"]:
        report.text(
            "Reconstruction error is the mean absolute difference on inputs scaled to [0, 1]. The presets "
            "use different features, so their losses cannot be compared. Validation files come from the "
            "training folds."
        )
        _table(report, tables["re_vae"])
        plots.losses(report, study)
    for figure, subject in (("t-sne", ""), ("t-sne within", " within one target, by tissue")):
        if panels := _maps(study, figure):
            plots.class_map(report, panels, f"t-SNE of the first fold's latent means{subject}.")


def _assembly(report: Report, study: Study, tables: Tables) -> None:
    if tables["assembly"]:
        report.section("Assembly")
        report.text(
            "Held-out files with no assembly declared, whole and thinned at random. “Asked for” means that "
            "the user is told to name it; “refused”, that the file was taken for one that is not served."
        )
        _table(report, sorted(tables["assembly"], key=lambda row: row["genome"]))
