"""The HTML report on a matrix of cells."""

from pathlib import Path
from typing import Any

import matplotlib
import numpy as np

from peakmatch.features.cells.analysis import Findings
from peakmatch.reports.report import COLOURS, Report
from peakmatch_client.cell_results import CellCluster
from peakmatch_client.report import printable
from peakmatch_client.wording import MAIN_LABELS

_MORE_COLOURS = [matplotlib.colormaps[name](at) for name in ("Set2", "tab20b") for at in range(7)]
_IN_LEGEND = 30
_LONGEST_NAME = 32


def write_page(findings: Findings, page: Path, picture: Path) -> None:
    result = findings.result
    how = "trained on these cells" if result.method == "train" else f"from bundle {result.bundle}"
    report = Report(result.file, f"Single cells; {result.dimensions} dimensions of region-set2vec, {how}")
    report.tiles(
        [
            ("Cells", result.cells, ""),
            ("Peaks", result.peaks, result.genome or ""),
            ("Clusters", len(result.clusters), ""),
        ]
    )
    for warning in result.warnings:
        report.warning(warning)
    if findings.umap is not None:
        report.section("Map")
        caption = "UMAP of the cells. Only nearness has a meaning: axes and long distances have none."
        with report.figure(caption, size=(10, 6)) as [axes]:
            _draw_map(axes, findings)
            axes.figure.savefig(picture, dpi=150)
    report.section("Clusters")
    for names in result.names():
        report.table(names)
    report.text(
        "Each cluster's pooled peaks are searched in the atlas by origin: as they are, and by contrast, "
        "which is by what sets them apart from all the matrix's peaks. The nearest reference is only the "
        "nearest: the atlas may lack the cell type."
    )
    report.table([_cluster_row(cluster) for cluster in result.clusters])
    for cluster in result.clusters:
        rows = [
            {"Ranking": name, "Reference": near.name, "Score": near.score}
            | {key.capitalize(): near.labels.get(key) for key in MAIN_LABELS}
            for name, ranked in (("as they are", cluster.neighbors), ("by contrast", cluster.contrast))
            for near in ranked
        ]
        report.table(rows, folded=f"References nearest to cluster {cluster.name}")
    report.write(page)


def _cluster_row(cluster: CellCluster) -> dict[str, object]:
    row: dict[str, object] = {
        "Cluster": cluster.name,
        "Cells": cluster.cells,
        "Pooled peaks": cluster.pooled_peaks,
    }
    for title, ranked in (
        ("Nearest reference", cluster.neighbors),
        ("Nearest by contrast", cluster.contrast),
    ):
        row[title] = f"{ranked[0].name} ({ranked[0].score:.2f})" if ranked else None
    return row


def _draw_map(axes: Any, findings: Findings) -> None:
    assert findings.umap is not None
    points, codes, clusters = findings.umap, findings.clusters.codes, findings.result.clusters
    colours = [*COLOURS, *_MORE_COLOURS]
    style = {"s": np.clip(12_000 / len(points), 0.5, 16), "linewidths": 0, "rasterized": True}
    axes.figure.set_dpi(150)
    axes.scatter(*points[codes < 0].T, color="#d5d9de", **style)
    handles = []
    for code, cluster in enumerate(clusters):
        own = points[(codes == code) & ~np.isnan(points[:, 0])]
        handles.append(axes.scatter(*own.T, color=colours[code % len(colours)], **style))
        if len(own) and len(cluster.name) <= 3:
            box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "alpha": 0.75, "linewidth": 0}
            look = {"ha": "center", "va": "center", "size": 12, "weight": "bold", "bbox": box}
            axes.text(*np.median(own, axis=0), printable(cluster.name), **look)
    axes.set(xticks=[], yticks=[], xlabel="UMAP 1", ylabel="UMAP 2")
    axes.figure.legend(
        handles[:_IN_LEGEND],
        # A legend would drop a name that starts with an underscore.
        [" " + printable(cluster.name[:_LONGEST_NAME]) for cluster in clusters[:_IN_LEGEND]],
        title="Cluster",
        loc="outside right upper",
        markerscale=(30 / style["s"]) ** 0.5,
        alignment="left",
    )
