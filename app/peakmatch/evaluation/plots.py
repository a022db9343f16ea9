"""The figures of the evaluation report."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.metrics import precision_recall_curve

from peakmatch.evaluation.fold import SHIPPED, WHOLE
from peakmatch.evaluation.metrics import reliability
from peakmatch.evaluation.summary import Results, one_versus_rest
from peakmatch.reports.report import COLOURS, Report

Curve = tuple[str, str, Any, Any]
"""Its panel, its name, and its x and y values."""


def precision_recall(report: Report, results: Results) -> None:
    curves = [
        (
            key["task"],
            key["method"],
            *precision_recall_curve(*one_versus_rest(results.task(key["task"]), rows))[1::-1],
        )
        for key, rows in results.groups("choices", "task", "method", variant=WHOLE)
        if key["method"] == SHIPPED or key["method"].endswith(", SVM")
    ]
    _lines(report, "Micro-averaged precision-recall curves.", "recall", "precision", curves)


def calibration(report: Report, results: Results) -> None:
    curves = [
        (key["label"], key["split"], *reliability(rows.probability, rows.right)[:2])
        for key, rows in results.groups("answers", "label", "split", method=SHIPPED)
    ]
    _lines(report, "Stated probability against accuracy, in ten bins.", "probability", "accuracy", curves)


def thresholds(report: Report, results: Results) -> None:
    curves = [
        (key["task"], key["method"], (curve := rows.groupby("variant", sort=False).right.mean()).index, curve)
        for key, rows in results.groups("choices", "task", "method")
        if key["method"].endswith(", SVM")
    ]
    _lines(report, "Micro-F1 as weaker peaks are removed.", "", "micro-F1", curves)


def perturbation(report: Report, results: Results) -> None:
    curves = [
        (key["kind"], key["representation"], 100 * (curve := rows.groupby("rate").cosine.mean()).index, curve)
        for key, rows in results.groups("perturbations", "kind", "representation")
    ]
    _lines(
        report, "The mean cosine of a perturbed file and its original.", "peaks changed (%)", "cosine", curves
    )


def losses(report: Report, results: Results) -> None:
    # Before batch normalisation has settled, a validation loss can be astronomical.
    curves = [
        (
            key["preset"],
            kind,
            np.arange(len(curve)) + 1,
            np.minimum(curve, 1.3 * rows.training_loss.iloc[0][0]),
        )
        for key, rows in results.groups("losses", "preset")
        for kind in ("training", "validation")
        if (curve := rows[f"{kind}_loss"].iloc[0])
    ]
    _lines(report, "Loss per file after each epoch, in the first fold.", "epoch", "loss", curves)


def maps(report: Report, results: Results) -> None:
    for key, rows in results.groups("maps", "caption", "split"):
        counts = Counter(label for labels in rows.labels for label in labels)
        colours = dict(zip((label for label, _ in counts.most_common()), COLOURS, strict=False))
        with report.figure(key["caption"], panels=len(rows), size=(3.8, 3.7)) as panels:
            for axes, panel in zip(panels, rows.to_dict("records"), strict=True):
                points, labels = np.array(panel["points"]), np.array(panel["labels"])
                is_file = np.arange(len(labels)) < panel["files"]
                axes.scatter(
                    *points[is_file & ~np.isin(labels, list(colours))].T, 12, "#b9c0c9", linewidths=0
                )
                for label, colour in colours.items():
                    axes.scatter(
                        *points[is_file & (labels == label)].T, 16, colour, linewidths=0, label=label
                    )
                    axes.scatter(
                        *points[~is_file & (labels == label)].T,
                        90,
                        colour,
                        marker="D",
                        edgecolors="white",
                        zorder=3,
                    )
                axes.set(title=panel["title"], xticks=[], yticks=[])
            _legend(panels)


def _lines(report: Report, caption: str, x: str, y: str, curves: Iterable[Curve]) -> None:
    by_panel = defaultdict(list)
    colours: dict[str, str] = {}
    for panel, name, *values in curves:
        by_panel[panel].append((name, values))
        colours[name] = colours.get(name, COLOURS[len(colours) % len(COLOURS)])
    with report.figure(caption, panels=len(by_panel), size=(3.8, 3.3)) as panels:
        for axes, (title, lines) in zip(panels, by_panel.items(), strict=True):
            for name, values in lines:
                axes.plot(
                    *values, label=name, color=colours[name], marker="." if len(values[0]) <= 10 else ""
                )
            axes.set(title=title, xlabel=x, ylabel=y, ylim=(0, None))
        _legend(panels)


def _legend(panels: list[Any]) -> None:
    handles = {
        handle.get_label(): handle for axes in panels for handle in axes.get_legend_handles_labels()[0]
    }
    figure = panels[0].figure
    figure.legend(
        handles.values(), handles, loc="outside lower center", ncols=int(figure.get_figwidth() / 1.8)
    )
