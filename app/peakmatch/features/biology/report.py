"""Pages for a label's dimensions and genes, and for the clustered heat map."""

from typing import Any

import numpy as np

from peakmatch.reports.report import COLOURS, Report
from peakmatch_client.biology import HeatMap, LabelBiology, Sample

_BARS = 15
_GREY = "#b8c0ca"
_LONGEST_NAME = 40


def biology_page(found: LabelBiology) -> str:
    page = Report(f"What RE-VAE learned of {found.key} {found.value}", f"Bundle {found.bundle}")
    for warning in found.warnings:
        page.warning(warning)
    if found.enrichment:
        _enrichment_section(page, found)
    page.section("Regions and genes")
    page.text(f"{found.decoded()} on {found.genome}.")
    rows = [
        {
            "Region": f"{region.chrom}:{region.start + 1}-{region.end}",
            "Weight": region.weight,
            "Gene": region.gene and f"{region.gene} ({'linked' if region.linked else 'nearest'})",
        }
        for region in found.regions
    ]
    page.table(rows[:10])
    page.table(rows[10:], folded="The other regions")
    _dimension_section(page, found)
    return page.html()


def _dimension_section(page: Report, found: LabelBiology) -> None:
    page.section("Dimensions")
    units = "groups of related references" if found.unit == "group" else "files"
    caption = (
        f"Welch's t-tests of {len(found.inside):,} {units} with the label against {len(found.outside):,} "
        "without. The line is an adjusted p of 0.05."
    )
    with page.figure(caption, panels=2, size=(5.0, 3.0)) as (tests, values):
        numbers = [test.dimension for test in found.dimensions]
        colours = [COLOURS[0] if number == found.dimension else _GREY for number in numbers]
        tests.bar(numbers, _strength([test.adjusted_p for test in found.dimensions]), color=colours)
        tests.axhline(_strength([0.05])[0], color=COLOURS[3], linewidth=0.8)
        tests.set(title="Association", xlabel="Dimension", ylabel="-log10 adjusted p")
        for row, (side, colour) in enumerate([(found.outside, _GREY), (found.inside, COLOURS[0])]):
            values.scatter(side, row + np.random.default_rng(0).uniform(-0.25, 0.25, len(side)), 10, colour)
            values.vlines(np.mean(side), row - 0.35, row + 0.35, color=COLOURS[-1])
        values.set_yticks([0, 1], ["others", _clipped(found.value)])
        values.set(title=f"Dimension {found.dimension}", xlabel="Latent value")
    rows = [
        {"Dimension": test.dimension, "t": test.t, "p": test.p, "Adjusted p": test.adjusted_p}
        for test in found.dimensions
    ]
    page.table(rows, folded="Every test")


def _enrichment_section(page: Report, found: LabelBiology) -> None:
    page.section("Enrichment")
    page.text(found.verdict())
    if findings := found.findings[:_BARS]:
        caption = f"One-sided Fisher tests of {found.tested_genes:,} genes among {found.background:,}."
        with page.figure(caption, size=(7.0, 0.8 + 0.22 * len(findings))) as (axes,):
            places = range(len(findings))
            axes.barh(places, _strength([test.adjusted_p for test in findings]), color=COLOURS[0])
            axes.set_yticks(places, [_clipped(test.name) for test in findings])
            axes.set(xlabel="-log10 adjusted p", ylim=(len(findings) - 0.4, -0.6))
    rows = [
        {
            "Gene set": test.name,
            "Finding": "yes" if test.finding else "no",
            "Found": len(test.genes),
            "Expected": test.expected,
            "Adjusted p": test.adjusted_p,
            "Control": f"{test.control:.1%}",
            "Genes": ", ".join(test.genes),
        }
        for test in found.enrichment
    ]
    page.table(rows, folded="Every test, with its genes")


def heat_map_page(found: HeatMap) -> str:
    page = Report("Queries among their closest references", f"Bundle {found.bundle}")
    side = 0.17 * max(24, len(found.samples))
    names = 0.4 + 0.07 * max(len(_clipped(sample.name)) for sample in found.samples)
    caption = "Pearson correlation of RE-VAE vectors, clustered by average linkage. Queries are in orange."
    with page.figure(caption, size=(side + names + 1.4, side + names + 0.6)) as (placeholder,):
        figure = placeholder.figure
        placeholder.remove()
        tree, cells = figure.subplots(1, 2, width_ratios=[1.2, side])
        _dendrogram(tree, found)
        image = cells.imshow(found.pcc, cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto", interpolation="none")
        _name_axes(cells, found.samples)
        figure.colorbar(image, ax=tree, location="top", label="PCC", aspect=10, ticks=[-1, 0, 1])
        tree.set_ylim(cells.get_ylim())
    page.table([_sample_row(sample) for sample in found.samples], folded="The samples' labels")
    return page.html()


def _dendrogram(axes: Any, found: HeatMap) -> None:
    nodes = [(0.0, float(row)) for row in range(len(found.samples))]
    for merge in found.merges:
        (x1, y1), (x2, y2), x = nodes[merge.left], nodes[merge.right], merge.distance
        axes.plot([x1, x, x, x2], [y1, y1, y2, y2], color=COLOURS[-1], linewidth=0.9)
        nodes.append((x, (y1 + y2) / 2))
    axes.set(yticks=[], xlabel="1 - PCC", xlim=(1.05 * max(0.01, nodes[-1][0]), 0))
    axes.spines["left"].set_visible(False)


def _name_axes(axes: Any, samples: list[Sample]) -> None:
    names = [_clipped(sample.name) for sample in samples]
    axes.set_xticks(range(len(names)), names, rotation=90, size=8)
    axes.set_yticks(range(len(names)), names, size=8)
    axes.yaxis.tick_right()
    axes.spines[:].set_visible(False)
    for sample, *texts in zip(samples, axes.get_xticklabels(), axes.get_yticklabels(), strict=True):
        for text in texts if sample.query else []:
            text.set(color="#b86a00", weight="bold")


def _sample_row(sample: Sample) -> dict[str, object]:
    return {"Name": sample.name, "Query": sample.query, **sample.labels}


def _strength(p: list[float]) -> Any:
    return -np.log10(np.clip(p, 1e-300, 1))


def _clipped(name: str) -> str:
    """Control characters would make the picture invalid XML."""
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    return name if len(name) <= _LONGEST_NAME else f"{name[:24]}\u2026{name[-15:]}"
