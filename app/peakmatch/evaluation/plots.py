"""The figures of the evaluation report."""

from collections import Counter
from typing import Any

import numpy as np
from sklearn.metrics import precision_recall_curve

from peakmatch.evaluation.alterations import THRESHOLDS
from peakmatch.evaluation.fold import SHIPPED, WHOLE, Record, Study
from peakmatch.evaluation.metrics import reliability
from peakmatch.evaluation.summary import Tables, grouped, methods_of, one_versus_rest
from peakmatch.reports.report import COLOURS, Report

_GREY = "#b9c0c9"


def scores(report: Report, study: Study, tables: Tables) -> None:
    tasks, methods = study.plan.tasks, list(dict.fromkeys(row["method"] for row in tables["scores"]))
    caption = "Micro-F1 among each task's classes, with 95% intervals from resampling whole groups."
    size = (max(3.8, 7 / len(tasks)), 0.9 + 0.24 * len(methods))
    with report.figure(caption, panels=len(tasks), size=size) as panels:
        for number, (axes, task) in enumerate(zip(panels, tasks, strict=True)):
            for row in (row for row in tables["scores"] if row["task"] == task.name):
                place, colour = (
                    methods.index(row["method"]),
                    COLOURS[0] if row["method"] == SHIPPED else "#7d8794",
                )
                axes.plot([row["low"], row["high"]], [place, place], color=colour, alpha=0.4, linewidth=3)
                axes.plot(row["micro_f1"], place, "o", color=colour)
                axes.text(1.03, place, f"{row['micro_f1']:.2f}", color=colour, va="center")
            axes.set_yticks(range(len(methods)), methods if number % 3 == 0 else [""] * len(methods))
            axes.set(title=task.name, xlim=(-0.02, 1.15), ylim=(len(methods) - 0.5, -0.5))
            axes.grid(axis="x", color="#eceff3")


def precision_recall(report: Report, study: Study) -> None:
    tasks = study.plan.tasks
    with report.figure(
        "Micro-averaged precision-recall curves.", panels=len(tasks), size=(3.8, 3.5)
    ) as panels:
        for axes, task in zip(panels, tasks, strict=True):
            for method, rows in methods_of(study, task).items():
                if method == SHIPPED or method.endswith(", SVM"):
                    precision, recall, _ = precision_recall_curve(*one_versus_rest(task, rows))
                    axes.step(recall, precision, where="post", label=method, **_style(method))
            axes.set(title=task.name, xlabel="recall", ylabel="precision", ylim=(0, 1.02))
        _legend(panels)


def thresholds(report: Report, study: Study) -> None:
    tasks, variants = study.plan.tasks, [WHOLE, *THRESHOLDS]
    with report.figure("Micro-F1 as weaker peaks are removed.", panels=len(tasks), size=(3.8, 3.3)) as panels:
        for axes, task in zip(panels, tasks, strict=True):
            for key, rows in grouped(study, "choices", "method", task=task.name):
                if (method := key["method"]) == SHIPPED or method.endswith(", SVM"):
                    curve = rows.groupby("variant").right.mean().reindex(variants)
                    axes.plot(variants, curve, marker="o", label=method, **_style(method))
            axes.set(title=task.name, ylabel="micro-F1", ylim=(0, 1.02))
        _legend(panels)
    caption = "The cosine between a file's vector and that of its strongest peaks."
    with report.figure(caption, panels=len(THRESHOLDS), size=(3.8, 2.2)) as panels:
        for axes, variant in zip(panels, THRESHOLDS, strict=True):
            found = grouped(study, "cosines", "representation", variant=variant)
            cosines = {key["representation"]: rows.cosine for key, rows in found}
            names = list(cosines) if axes is panels[0] else [""] * len(cosines)
            axes.boxplot(cosines.values(), tick_labels=names, orientation="horizontal", showfliers=False)
            axes.set(title=variant, xlim=(0, 1.02), xlabel="cosine")
            axes.invert_yaxis()


def perturbation(report: Report, study: Study) -> None:
    kinds = list(grouped(study, "perturbations", "kind"))
    caption = "The mean cosine between a perturbed file and its original."
    with report.figure(caption, panels=len(kinds), columns=4, size=(2.85, 3.0)) as panels:
        for axes, (key, rows) in zip(panels, kinds, strict=True):
            for name, own in rows.groupby("representation", sort=False):
                curve = own.groupby("rate").cosine.mean()
                axes.plot(100 * curve.index, curve, marker=".", label=name)
            axes.set(title=key["kind"], xlabel="peaks changed (%)", ylabel="cosine", ylim=(0, 1.02))
        _legend(panels)


def calibration(report: Report, study: Study) -> None:
    labels = list(grouped(study, "answers", "label"))
    caption = "Stated probability against accuracy, in ten bins. A larger dot holds more files."
    with report.figure(caption, panels=len(labels), size=(3.8, 3.3)) as panels:
        for axes, (key, rows) in zip(panels, labels, strict=True):
            axes.plot([0, 1], [0, 1], color=_GREY, linestyle="--", linewidth=1)
            for split, own in rows.groupby("split", sort=False):
                stated, accuracy, sizes = reliability(own.probability, own.right)
                [line] = axes.plot(stated, accuracy, label=split, linewidth=1)
                axes.scatter(stated, accuracy, 8 + 250 * sizes / sizes.sum(), line.get_color(), alpha=0.7)
            axes.set(title=key["label"], xlabel="probability", ylabel="accuracy")
        _legend(panels)


def losses(report: Report, study: Study) -> None:
    presets = list(grouped(study, "losses", "preset"))
    with report.figure(
        "Loss per file after each epoch; one line for each fold.", panels=len(presets)
    ) as panels:
        for axes, (key, rows) in zip(panels, presets, strict=True):
            for kind, colour in zip(("training", "validation"), COLOURS, strict=False):
                for curve in filter(None, rows[f"{kind}_loss"]):
                    axes.plot(
                        range(1, len(curve) + 1), curve, color=colour, linewidth=1, alpha=0.7, label=kind
                    )
            axes.set(title=f"{key['preset']} preset", xlabel="epoch", ylabel="loss")
            # Before batch normalisation has settled, a validation loss can be astronomical.
            axes.set_ylim(0, 1.3 * max(curve[0] for curve in rows.training_loss))
        _legend(panels)


def class_map(report: Report, panels: list[Record], caption: str) -> None:
    counts = Counter(value for panel in panels for value in panel["values"].tolist())
    colours = dict(zip((name for name, _ in counts.most_common()), COLOURS, strict=False))
    with report.figure(
        caption, panels=len(panels), size=(3.8, 3.7) if len(panels) > 1 else (7.6, 5)
    ) as drawn:
        for axes, panel in zip(drawn, panels, strict=True):
            points, values = panel["points"], panel["values"]
            if (rest := ~np.isin(values, list(colours))).any():
                axes.scatter(*points[rest].T, 12, _GREY, linewidths=0, label="all others")
            for name, colour in colours.items():
                axes.scatter(*points[values == name].T, 16, colour, linewidths=0, alpha=0.8, label=name)
                if name in panel.get("centroids", {}):
                    axes.scatter(
                        *panel["centroids"][name], 90, colour, marker="D", edgecolors="white", zorder=3
                    )
            axes.set(title=panel["title"], xticks=[], yticks=[])
        _legend(drawn)


def rate_map(report: Report, panels: list[Record], caption: str) -> None:
    with report.figure(caption, panels=len(panels)) as drawn:
        for axes, panel in zip(drawn, panels, strict=True):
            dots = axes.scatter(*panel["points"].T, 16, 100 * panel["values"], linewidths=0)
            axes.set(title=panel["title"], xticks=[], yticks=[])
        drawn[0].figure.colorbar(dots, ax=drawn[-1], label="peaks changed (%)")


def _style(method: str) -> dict[str, Any]:
    return {"color": COLOURS[-1], "linewidth": 2.2, "zorder": 3} if method == SHIPPED else {"linewidth": 1.2}


def _legend(panels: list[Any]) -> None:
    handles = {one.get_label(): one for axes in panels for one in axes.get_legend_handles_labels()[0]}
    figure = panels[0].figure
    figure.legend(
        handles.values(),
        handles,
        loc="outside lower center",
        markerscale=1.4,
        ncols=int(figure.get_figwidth() / 1.8),
    )
