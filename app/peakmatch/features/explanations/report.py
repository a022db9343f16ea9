"""An explanation as a genome-browser track, and as a page."""

import re
from typing import Any

import numpy as np

from peakmatch.reports.report import COLOURS, Report
from peakmatch_client.explanations import DrivingRegion, Explanation

_ROWS = 50
_GENES = 15


def explanation_track(found: Explanation) -> bytes:
    """BED5 in genome order. The strongest region scores 1,000."""
    about = _word(_subject(found))
    lines = [
        f'track name="Why {about}" description="Regions of {_word(found.file)} that drive {about}" '
        f"db={_word(found.input.genome)} useScore=1"
    ]
    for region in sorted(found.regions, key=lambda region: (region.chrom, region.start)):
        name = _name(region)
        score = round(1000 * region.effect / found.regions[0].effect)
        lines.append(f"{region.chrom}\t{region.start}\t{region.end}\t{name}\t{score}")
    return "".join(f"{line}\n" for line in lines).encode()


def explanation_page(found: Explanation) -> str:
    read = f"{found.file}: {found.input.regions:,} peaks on {found.input.genome}. Bundle {found.bundle}."
    page = Report(f"Why {_subject(found)}", read)
    for warning in found.input.warnings:
        page.warning(warning)
    if not found.regions:
        page.text("No region of this file raises the score.")
        return page.html()
    _removal_section(page, found)
    _region_section(page, found)
    return page.html()


def _name(region: DrivingRegion) -> str:
    linked = f"(linked:{','.join(region.linked_genes[:3])})" if region.linked_genes else ""
    return _word(f"{region.nearest_gene or ''}{linked}").replace(" ", "_") or "."


def _subject(found: Explanation) -> str:
    what = found.explained
    return f"{what.key} {what.value}" if what.key else f"{what.name} ({found.model})"


def _word(text: str) -> str:
    """A track has no escapes, and browsers put its text into HTML."""
    return re.sub(r"[^\w .,:+()/-]", "_", text)


def _removal_section(page: Report, found: Explanation) -> None:
    listed = next(removal for removal in found.removals if removal.regions == len(found.regions))
    page.tiles(
        [
            ("Score", found.outcome.score, f"with all {found.covered:,} regions"),
            ("Without the driving regions", listed.driving.score, f"the {listed.regions:,} strongest"),
            ("Without random regions", listed.random.score, "as many, mean of three draws"),
        ]
    )
    page.section("Removing regions")
    measures = ["score"] if found.outcome.probability is None else ["score", "probability"]
    caption = "The model, run afresh without some regions."
    if len(measures) > 1:
        caption += " A probability is shown while the class is among the ten likeliest."
    with page.figure(caption, panels=len(measures), size=(4.6, 3.0)) as panels:
        for axes, measure in zip(panels, measures, strict=True):
            for side in ("driving", "random"):
                outcomes = [found.outcome, *(getattr(removal, side) for removal in found.removals)]
                values = np.array([getattr(outcome, measure) for outcome in outcomes], dtype=float)
                axes.plot(
                    [0, *(removal.regions for removal in found.removals)], values, "o-", label=side, ms=4
                )
            axes.set(title=measure.capitalize(), xlabel="Regions removed")
        panels[0].legend()
        for axes in panels[1:]:
            axes.set_ylim(-0.03, 1.03)


def _region_section(page: Report, found: Explanation) -> None:
    page.section("Regions")
    with page.figure(
        "What the score loses without one region. Names are of nearest genes.", size=(10.5, 3.0)
    ) as (axes,):
        _along_genome(axes, found)
    rows = [
        {
            "Region": f"{region.chrom}:{region.start + 1}-{region.end}",
            "Effect": f"{region.effect:.2e}",
            "Nearest gene": region.nearest_gene,
            "Distance (bp)": region.distance,
            "Linked genes": ", ".join(region.linked_genes),
        }
        for region in found.regions
    ]
    page.table(rows[:10])
    page.table(rows[10 : 10 + _ROWS], folded="The next regions; the track has all")
    if genes := found.genes[:_GENES]:
        page.section(f"{genes[0].kind.capitalize()} genes")
        with page.figure("Summed effects of each gene's regions.", size=(6.0, 3.6)) as (axes,):
            bars = axes.barh([gene.gene for gene in genes], [gene.effect for gene in genes])
            axes.bar_label(
                bars, [f"{gene.regions} region{'s' * (gene.regions > 1)}" for gene in genes], padding=3
            )
            axes.set(xlabel="Effect", ylim=(len(genes) - 0.4, -0.6))
            axes.margins(x=0.15)


def _along_genome(axes: Any, found: Explanation) -> None:
    def natural(name: str) -> list[str]:
        return [part.zfill(9) if part.isdigit() else part for part in re.split(r"(\d+)", name)]

    origin, ticks = 0.0, {}
    named = {region.nearest_gene: region for region in reversed(found.regions[:6]) if region.nearest_gene}
    for at, chrom in enumerate(sorted({region.chrom for region in found.regions}, key=natural)):
        own = [region for region in found.regions if region.chrom == chrom]
        places, span = [origin + region.start for region in own], max(region.end for region in own)
        axes.scatter(places, [region.effect for region in own], s=7, color=COLOURS[5 * (at % 2)])
        for gene, region in named.items():
            if region.chrom == chrom:
                axes.annotate(
                    gene, (origin + region.start, region.effect), (3, 2), textcoords="offset points", size=8
                )
        ticks[origin + span / 2], origin = chrom.removeprefix("chr"), origin + 1.05 * span
    axes.set_xticks(list(ticks), list(ticks.values()), size=7, rotation=90)
    axes.set(xlabel="Chromosome", ylabel="Effect")
    axes.margins(x=0.02, y=0.1)
