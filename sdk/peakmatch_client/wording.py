"""The parts of an answer, in a biologist's words."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING

from peakmatch_client.report import Cell, Column, Section

if TYPE_CHECKING:
    from peakmatch_client import results

MAIN_LABELS = ("target", "biosample", "tissue")
_FIGURES = {
    "peaks": ("Peaks", "{:,.0f}"),
    "median_width": ("Median width", "{:,.0f} bp"),
    "promoter_share": ("In promoters", "{:.0%}"),
    "exclusion_share": ("In artefact regions", "{:.1%}"),
}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def what_was_read(found: results.InputReport) -> list[Cell]:
    assembly = f"{found.genome} (inferred)" if found.genome_inferred else found.genome
    signal = "with" if found.has_signal else "without"
    summary = f"{counted(found.regions, 'peak')} on {assembly}; {found.layout}, {signal} signal"
    return [Cell(summary, "quiet"), *(Cell(warning, "warning") for warning in found.warnings)]


def vector(result: results.EmbedResult) -> Section:
    start = " ".join(f"{value:.4g}" for value in result.vector[:4])
    return Section(
        [Column("Model"), Column("Dimensions", numeric=True), Column("Vector"), Column("Bundle")],
        [[Cell(result.model), Cell(str(len(result.vector))), Cell(f"{start} ..."), Cell(result.bundle)]],
    )


def predictions(result: results.PredictResult) -> Section:
    columns = [
        Column("Prediction"),
        Column("Best guess"),
        Column("Probability"),
        Column("Verdict"),
        Column("References", numeric=True, optional=True),
        Column("Runner-up", optional=True),
    ]
    keys_by_reason = defaultdict(list)
    for key, prediction in result.predictions.items():
        if prediction.reason:
            keys_by_reason[prediction.reason].append(key)
    notes = [Cell(f"Unsure of {', '.join(keys)}: {why}", "warning") for why, keys in keys_by_reason.items()]
    return Section(columns, [_prediction(*pair) for pair in result.predictions.items()], notes)


def _prediction(key: str, prediction: results.Prediction) -> list[Cell]:
    verdict = Cell("confident", "good") if prediction.confident else Cell("unsure", "warning")
    others = [one for one in prediction.ranking[1:2] if one.probability >= 0.01]
    return [
        Cell(key),
        Cell(prediction.label, "strong") if prediction.confident else Cell(f"{prediction.label}?"),
        Cell(f"{_chance(prediction.probability):>4}", verdict.tone, bar=prediction.probability),
        verdict,
        Cell(f"{prediction.references:,}"),
        Cell("".join(f"{one.label} {_chance(one.probability)}" for one in others), "quiet"),
    ]


def _chance(probability: float) -> str:
    """Rounding must not promise certainty."""
    return ">99%" if probability > 0.99 else f"{probability:.0%}"


def quality(result: results.PredictResult) -> Section:
    target = result.predictions.get("target")
    usual = f"Usual for {target.label}" if target else "Usual in the atlas"
    columns = [Column("Quality"), Column("This file", numeric=True), Column(usual), Column("")]
    return Section(columns, [_figure(figure) for figure in result.quality])


def _figure(figure: results.QualityFigure) -> list[Cell]:
    title, form = _FIGURES.get(figure.name, (figure.name, "{:g}"))
    value, low, high = form.format(figure.value), figure.atlas_low, figure.atlas_high
    if low is None or high is None:
        return [Cell(title), Cell(value), Cell(""), Cell("")]
    ends = form.format(low), form.format(high)
    # One reference makes no range, and a difference that rounding hides is not worth a word.
    ordinary = low == high or value in ends or low <= figure.value <= high
    remark = "" if ordinary else "low" if figure.value < low else "high"
    return [
        Cell(title),
        Cell(value),
        Cell(" to ".join(dict.fromkeys(ends)), "quiet"),
        Cell(remark, "warning"),
    ]


def neighbors(result: results.SearchResult) -> Section:
    found = result.neighbors
    if not found:
        return Section([Column("Nearest experiments")], [[Cell("None passes the filters.", "quiet")]])
    keys = [key for key in MAIN_LABELS if any(key in one.labels for one in found)]
    columns = [
        Column("Nearest experiments"),
        Column("Score", numeric=True),
        Column("Jaccard", numeric=True),
        *(Column(key.capitalize(), optional=True) for key in keys),
        Column("Accession"),
    ]
    rows = [
        [
            Cell(one.name),
            Cell(f"{one.score:.3f}", "strong"),
            Cell(f"{one.jaccard:.3f}"),
            *(Cell(one.labels.get(key, "")) for key in keys),
            Cell(one.accession or ("" if one.collection == "reference" else f"in {one.collection}"), "quiet"),
        ]
        for one in found
    ]
    return Section(columns, rows)
