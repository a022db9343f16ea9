"""The parts of an answer, in a biologist's words."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from peakmatch_client.options import REFERENCE_COLLECTION
from peakmatch_client.report import Cell, Column, Section

if TYPE_CHECKING:
    from peakmatch_client import results

MAIN_LABELS = ("target", "biosample", "tissue")
_SAME_FILE = 0.99  # Jaccard index
_FIGURES = {
    "peaks": ("Peaks", "{:,.0f}"),
    "median_width": ("Median width", "{:,.0f} bp"),
    "promoter_share": ("In promoters", "{:.0%}"),
    "exclusion_share": ("In artefact regions", "{:.1%}"),
}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(probability: float) -> str:
    """Rounding must promise neither certainty nor impossibility."""
    return ">99%" if probability > 0.99 else "<1%" if probability < 0.01 else f"{probability:.0%}"


def answer(prediction: results.Prediction) -> str:
    """The narrowest confident term, or else the best guess with a question mark."""
    return _term(prediction.answer or prediction)


def path(prediction: results.Prediction) -> str:
    """From broad to narrow, as in `factor > CTCF and cohesin > RAD21?`."""
    return " > ".join(_term(term) for term in (*reversed(prediction.broader), prediction))


def _term(term: results.Term) -> str:
    return term.label if term.confident else f"{term.label}?"


def seen_in_training(read: results.InputReport, nearest: Sequence[results.Neighbor]) -> list[str]:
    no_test = "so its predictions are no test of them."
    if read.layout == "reference":
        return [f"The models were trained on this reference, {no_test}"]
    twins = [
        near
        for near in nearest
        if near.collection == REFERENCE_COLLECTION and (near.jaccard or 0) >= _SAME_FILE
    ]
    return [
        f"This file is all but identical to {twin.name}, which the models were trained on, {no_test}"
        for twin in twins[:1]
    ]


def what_was_read(found: results.InputReport, warnings: Sequence[str] = ()) -> list[Cell]:
    assembly = f"{found.genome} (inferred)" if found.genome_inferred else found.genome
    signal = "with" if found.has_signal else "without"
    summary = f"{counted(found.regions, 'peak')} on {assembly}; {found.layout}, {signal} signal"
    return [Cell(summary, "quiet"), *(Cell(warning, "warning") for warning in (*found.warnings, *warnings))]


def vector(result: results.EmbedResult) -> Section:
    start = " ".join(f"{value:.4g}" for value in result.vector[:4])
    return Section(
        [Column("Model"), Column("Dimensions", numeric=True), Column("Vector"), Column("Bundle")],
        [[Cell(result.model), Cell(str(len(result.vector))), Cell(f"{start} ..."), Cell(result.bundle)]],
    )


def predictions(found: Mapping[str, results.Prediction]) -> Section:
    columns = [
        Column("Prediction"),
        Column("Answer"),
        Column("Probability"),
        Column("Verdict"),
        Column("References", numeric=True, optional=True),
        Column("Next guess", optional=True),
    ]
    notes = [Cell(f"{key}: {path(guess)}", "quiet") for key, guess in found.items() if guess.broader]
    doubts = defaultdict(list)
    for key, prediction in found.items():
        if prediction.reason:
            doubts["No narrower" if prediction.answer else "Unsure of", prediction.reason].append(key)
    notes += [Cell(f"{what} {', '.join(keys)}: {why}", "warning") for (what, why), keys in doubts.items()]
    return Section(columns, [_prediction(*pair) for pair in found.items()], notes)


def _prediction(key: str, prediction: results.Prediction) -> list[Cell]:
    shown = prediction.answer or prediction
    verdict = Cell("confident", "good") if shown.confident else Cell("unsure", "warning")
    others = [
        other for other in prediction.ranking if other.label != shown.label and other.probability >= 0.01
    ]
    return [
        Cell(key),
        Cell(answer(prediction), "strong" if shown.confident else "plain"),
        Cell(f"{percent(shown.probability):>4}", verdict.tone, bar=shown.probability),
        verdict,
        Cell(f"{prediction.references:,}" if shown is prediction else ""),
        Cell("".join(f"{other.label} {percent(other.probability)}" for other in others[:1]), "quiet"),
    ]


def quality(result: results.PredictResult) -> Section:
    target = result.predictions["target"].answer if "target" in result.predictions else None
    usual = f"Usual for {target.label}" if target else "Usual in the atlas"
    columns = [Column("Quality"), Column("This file", numeric=True), Column(usual), Column("")]
    return Section(columns, [figure_cells(figure) for figure in result.quality])


def figure_title(name: str) -> str:
    return _FIGURES.get(name, (name,))[0]


def figure_cells(figure: results.QualityFigure) -> list[Cell]:
    """Its title, value and usual range, and whether it is low or high."""
    title, form = _FIGURES.get(figure.name, (figure.name, "{:g}"))
    value, low, high = form.format(figure.value), figure.atlas_low, figure.atlas_high
    if low is None or high is None:
        return [Cell(title), Cell(value), Cell(""), Cell("")]
    ends = form.format(low), form.format(high)
    # Equal ends make no range, and a difference that rounding hides is not worth a word.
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
    columns, labels = label_columns(found)
    figures = [Column("Nearest experiments"), Column("Score", numeric=True), Column("Jaccard", numeric=True)]
    rows = [
        [
            Cell(near.name),
            Cell(f"{near.score:.3f}", "strong"),
            Cell("" if near.jaccard is None else f"{near.jaccard:.3f}"),
            *cells,
        ]
        for near, cells in zip(found, labels, strict=True)
    ]
    return Section([*figures, *columns], rows)


def label_columns(
    found: Sequence[results.Neighbor | results.Experiment],
) -> tuple[list[Column], list[list[Cell]]]:
    """The columns that say what each experiment is and where it is from, and their cells."""
    keys = [key for key in MAIN_LABELS if any(key in near.labels for near in found)]
    own = [_own_labels(near) for near in found]
    columns = [
        *([Column("Your labels", optional=True)] if any(own) else []),
        *(Column(key.capitalize(), optional=True) for key in keys),
        Column("Accession"),
    ]
    rows = [
        [
            *([Cell(labels)] if any(own) else []),
            *(Cell(near.labels.get(key, "")) for key in keys),
            Cell(
                near.accession
                or ("" if near.collection == REFERENCE_COLLECTION else f"in {near.collection}"),
                "quiet",
            ),
        ]
        for near, labels in zip(found, own, strict=True)
    ]
    return columns, rows


def _own_labels(near: results.Neighbor | results.Experiment) -> str:
    labels = {} if near.collection == REFERENCE_COLLECTION else near.labels
    return labelled({key: value for key, value in labels.items() if key not in MAIN_LABELS})


def labelled(labels: Mapping[str, str]) -> str:
    return ", ".join(f"{key}={value}" for key, value in labels.items())
