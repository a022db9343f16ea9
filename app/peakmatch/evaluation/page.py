"""The evaluation as a page to read."""

from peakmatch.evaluation import plots
from peakmatch.evaluation.fold import SHIPPED, Record
from peakmatch.evaluation.summary import HEADLINE, Results, Tables
from peakmatch.reports.report import Report

_SECTIONS = {
    "other_studies": "Whole studies are left out. The best guess is scored where training has the true "
    "value. A file is answered if a term is confident that spans at most a third of the label's values.",
    "scores": "Micro-F1 is the share of files whose best label among the task's classes is right; under "
    "“All labels” every label of the atlas competes, as it does for users. A refused file counts as wrong.",
    "confidence": "All held-out files that have the label, with every atlas value a candidate.",
    "retrieval": "The share of the nearest training files of other experiments that have the query's class.",
    "ablation": "Region vectors by their nearest file in the whole atlas, and under ridge regression.",
    "robustness": "Held-out files are changed; training is not. A summit is a peak's middle base.",
    "thresholds": "The top peaks are those of highest signal or, in a file without signal, the widest.",
    "open_set": "The heads are fitted again without some values, whose files the encoder mostly saw. A "
    "sibling shares a value's parent. The last three columns are of the files that have one.",
    "nonsense": "Made from held-out files. None should be confident of any term of any label.",
    "assembly": "Held-out files with no assembly declared. “Asked for”: the user is told to name it.",
    "swaps": "Each held-out file exchanges one label with another, in a run of 12 files.",
    "false_alarms": "Each fold's held-out files as one run of checks, with their true labels.",
    "perturbation": "One held-out file of each fold has peaks added, dropped, or shifted by about 150 bp.",
    "re_vae": "The presets use different features, so their losses cannot be compared.",
}
_FOLDED = {
    "scores": ("scores_by_class", "Each class"),
    "open_set": ("siblings", "The values that pass for another"),
}
_PLOTS = {
    "scores": plots.precision_recall,
    "confidence": plots.calibration,
    "thresholds": plots.thresholds,
    "perturbation": plots.perturbation,
    "re_vae": plots.losses,
}
_HEADINGS = {
    "micro_f1": "Micro-F1",
    "macro_f1": "Macro-F1",
    "low": "95% low",
    "high": "95% high",
    "aupr": "AUPR",
    "p_vs_peakmatch": "p against peakmatch",
    "variant": "Input",
    "retrieval": "Search",
    "re_vae": "RE-VAE",
    **{f"precision_at_{k}_task": f"P@{k}, task's classes" for k in (1, 10)},
    **{f"precision_at_{k}_atlas": f"P@{k}, whole atlas" for k in (1, 10)},
}


def headlines(tables: Tables) -> list[tuple[str, float, str]]:
    """Each a name, a figure and a remark."""
    found = []
    for row in tables["other_studies"]:
        if (row["method"], row["subset"]) == (SHIPPED, HEADLINE) and row["known_files"]:
            right = (
                "" if row["answers_right"] is None else f", and {row['answers_right']:.0%} of answers right"
            )
            remark = (
                f"on {row['known_files']:,} files; {row['answered']:.0%} of {row['files']:,} answered{right}"
            )
            found.append((f"{row['label']} in other studies: best guess", row["best_guess_right"], remark))
    for row in tables["scores"]:
        if row["method"] == SHIPPED and not row["task"].startswith("studies: "):
            remark = f"({row['low']:.2f} to {row['high']:.2f}) on {row['files']:,} files; "
            remark += f"{row['all_labels']:.3f} with every label a candidate"
            found.append((f"{row['task']}: micro-F1", row["micro_f1"], remark))
    return found


def build_page(results: Results, tables: Tables, title: str, warnings: list[str]) -> Report:
    about = f"{len(results.plan.corpus):,} files, seed {results.seed}, {len(tables['folds'])} folds."
    report = Report(
        f"Evaluation of {title}", f"{about} Each file is scored by a bundle trained without its fold."
    )
    for warning in warnings:
        report.warning(warning)
    report.tiles(headlines(tables))
    for name in (name for name in _SECTIONS if tables[name]):
        report.section(_heading(name))
        report.text(_SECTIONS[name])
        _table(report, tables[name], "The numbers" if name in ("thresholds", "perturbation") else None)
        if name in _FOLDED:
            _table(report, tables[_FOLDED[name][0]], _FOLDED[name][1])
        if name in _PLOTS:
            _PLOTS[name](report, results)
    if any(results.groups("maps", "caption")):
        report.section("Maps")
        plots.maps(report, results)
    return report


def _heading(key: str) -> str:
    return _HEADINGS.get(key, key.replace("_", " ").capitalize())


def _table(report: Report, rows: list[Record], folded: str | None) -> None:
    filled = {key for row in rows for key, value in row.items() if value is not None}
    report.table([{_heading(key): row[key] for key in row if key in filled} for row in rows], folded=folded)
