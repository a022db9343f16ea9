"""A check or an audit as a page to read, and as MultiQC custom content."""

import json
import re
from collections import Counter
from html import escape
from typing import Any

from peakmatch.features.checks.samples import file_stem
from peakmatch.reports.report import Report
from peakmatch_client.checks import (
    CheckResult,
    FileCheck,
    Format,
    LabelCheck,
    Verdict,
    beside_range,
    quality_verdict,
)
from peakmatch_client.wording import figure_title

_COLOURS: dict[Verdict, str] = {"conflicts": "#d1495b", "unsure": "#e08a00", "agrees": "#1b9e77"}
_REMARKS = {
    "conflicts": "The peaks contradict a label.",
    "unsure": "Neither confirmed nor ruled out.",
    "agrees": "The peaks support every stated label.",
}
_FINDINGS = {"swap": "Swapped", "replicates": "Replicates disagree", "duplicate": "Duplicate"}
_MOST_LABELS = 24
_MOST_PANELS = 6
_LONGEST_NAME = 40


def render(result: CheckResult, form: Format) -> bytes:
    text = _page(result).html() if form == "html" else json.dumps(_multiqc(result), indent=1) + "\n"
    return text.encode()


def _page(result: CheckResult) -> Report:
    files, tally = result.files, Counter(file.verdict for file in result.files)
    subtitle = f"Files: {len(files):,}. Bundle: {result.bundle or 'none'}."
    if any(file.id for file in files):
        subtitle += " Each file is judged without the references of its own experiment."
    report = Report("Sample check", subtitle)
    tiles = [(verdict.capitalize(), tally[verdict], _REMARKS[verdict]) for verdict in _COLOURS]
    poor = sum(bool(file.quality and file.quality.faults) for file in files)
    report.tiles([*tiles, ("Poor quality", poor, "The experiment may have failed.")])
    for text in result.scope():
        report.warning(text)
    if result.findings:
        report.section("Pairs")
        report.table([{"Kind": _FINDINGS[pair.kind], "Finding": pair.message} for pair in result.findings])
    report.section("Samples")
    report.table(result.labels())
    report.section("Evidence")
    worst_first = sorted(files, key=lambda file: list(_COLOURS).index(file.verdict))
    report.table([_evidence(file) for file in worst_first if file.verdict != "agrees"])
    report.table(
        [_evidence(file) for file in files if file.verdict == "agrees"], folded="The files that agree"
    )
    if (quality := result.quality()).rows:
        report.section("Quality")
        report.text(
            "In brackets: from the 5th to the 95th percentile of the atlas's files of the stated target."
        )
        report.table(quality)
    _draw_labels(report, files)
    _draw_likeness(report, result)
    return report


def _evidence(file: FileCheck) -> dict[str, object]:
    warnings = [text for text in (file.input.warnings if file.input else []) if text not in file.reason]
    sources = [f"The {check.key} is from {check.source}." for check in file.checks if check.source]
    where = [f"File: {file.file}"] if file.sample not in (None, file.file) else []
    return {
        "Sample": file.name,
        "Verdict": "refused" if file.error else file.verdict,
        "Evidence": " ".join([file.reason, *warnings, *sources, *where]),
    }


def _draw_labels(report: Report, files: list[FileCheck]) -> None:
    checks = [check for file in files for check in file.checks]
    keys = list(dict.fromkeys(check.key for check in checks))[:_MOST_PANELS]
    if not keys:
        return
    report.section("Stated and seen")
    caption = (
        "Files by stated label and best guess: green agrees, orange is unsure, red conflicts. A swap is "
        f"two marks mirrored in the diagonal. At most {_MOST_LABELS} labels are drawn, conflicts first."
    )
    with report.figure(caption, panels=len(keys), columns=2, size=(5.4, 4.8)) as panels:
        for key, axes in zip(keys, panels, strict=True):
            _draw_label(axes, key, [check for check in checks if check.key == key])


def _stated_and_seen(check: LabelCheck) -> tuple[str, str, Verdict]:
    stated = check.read_as or check.stated
    return stated, stated if check.verdict == "agrees" else check.best, check.verdict


def _draw_label(axes: Any, key: str, checks: list[LabelCheck]) -> None:
    cells = Counter(map(_stated_and_seen, checks))
    ranked = sorted(cells, key=lambda cell: (cell[2] != "conflicts", -cells[cell]))
    rows = sorted(list(dict.fromkeys(stated for stated, _, _ in ranked))[:_MOST_LABELS], key=str.casefold)
    guesses = dict.fromkeys(best for stated, best, _ in ranked if stated in rows and best not in rows)
    columns = rows + sorted(list(guesses)[: _MOST_LABELS // 2])
    size = min(330, (190 / len(columns)) ** 2)
    places: dict[tuple[int, int], list[tuple[Verdict, int]]] = {}
    for stated, best, verdict in ranked:
        if stated in rows and best in columns:
            place = columns.index(best), rows.index(stated)
            places.setdefault(place, []).append((verdict, cells[stated, best, verdict]))
    axes.plot([-0.5, len(rows) - 0.5], [-0.5, len(rows) - 0.5], color="#dfe4ea", zorder=0)
    for place, found in places.items():
        axes.scatter(*place, s=size, color=_COLOURS[found[0][0]], marker="s")
        files, points = sum(times for _, times in found), min(9, size**0.5 * 0.7)
        axes.annotate(files, place, ha="center", va="center", color="white", size=points)
    axes.set_xticks(range(len(columns)), map(_short, columns), rotation=90, size=8)
    axes.set_yticks(range(len(rows)), map(_short, rows), size=8)
    axes.set(xlim=(-0.6, len(columns) - 0.4), ylim=(len(rows) - 0.4, -0.6))
    axes.set(title=_short(key), xlabel="Looks like", ylabel="Stated")


def _draw_likeness(report: Report, result: CheckResult) -> None:
    matrix, files = result.correlations, result.files
    order = sorted(
        (row for row, file in enumerate(files) if not file.error), key=lambda at: files[at].group or ""
    )
    if not matrix or len(order) < 2 or {len(matrix), *map(len, matrix)} != {len(files)}:
        return
    report.section("Files against each other")
    caption = (
        "Correlation of the regions that two files cover, sorted by stated labels. Replicates should form "
        "dark blocks on the diagonal. Names have the colour of their verdict."
    )
    side, names = min(4.2 + 0.16 * len(order), 11.5), distinct_names([files[row].name for row in order])
    with report.figure(caption, size=(side + 0.8, side)) as (axes,):
        values = [[matrix[row][column] for column in order] for row in order]
        image = axes.imshow(values, cmap="Blues", vmin=0, vmax=1, interpolation="none")
        axes.figure.colorbar(image, shrink=0.5)
        axes.set_xticks(range(len(order)), names, rotation=90, size=8)
        axes.set_yticks(range(len(order)), names, size=8)
        for row, *ticks in zip(order, axes.get_xticklabels(), axes.get_yticklabels(), strict=True):
            for tick in ticks:
                tick.set_color(_COLOURS[files[row].verdict])


def _short(name: str) -> str:
    """Control characters would make the picture invalid XML."""
    text, half = "".join(filter(str.isprintable, name)), _LONGEST_NAME // 2
    return text if len(text) <= _LONGEST_NAME else f"{text[: half - 1]}…{text[-half:]}"


def distinct_names(names: list[str]) -> list[str]:
    """Long names lose the folders and words that all share, and gain numbers if they still look alike."""
    if max(map(len, names)) > _LONGEST_NAME:
        words = [re.split(r"(?<=[/\\_.])(?!$)", name) for name in names]
        for end in (0, -1):
            while all(len(name) > 1 and name[end] == words[0][end] for name in words):
                words = [name[1:] if end == 0 else name[:-1] for name in words]
        names = ["".join(name).rstrip("/\\_.") for name in words]
    return _numbered_if_alike(list(map(_short, names)))


def _numbered_if_alike(names: list[str]) -> list[str]:
    times = Counter(names)
    return [f"{name} ({row})" if times[name] > 1 else name for row, name in enumerate(names, 1)]


def _multiqc(result: CheckResult) -> dict[str, Any]:
    """MultiQC reads a table's cells as HTML, so all text is escaped. It merges rows of one name."""
    names = _numbered_if_alike(
        [escape(file.sample or file_stem(file.file)).replace("/", "|") for file in result.files]
    )
    rows = {name: _multiqc_row(row, result.files) for row, name in enumerate(names)}
    headers: dict[str, dict[str, Any]] = {key: {"scale": False} for row in rows.values() for key in row}
    rules = {"pass": [{"s_eq": "agrees"}], "warn": [{"s_eq": "unsure"}], "fail": [{"s_eq": "conflicts"}]}
    about = [
        "Each peak file against its stated labels. The hidden column Evidence says why.",
        *result.scope(),
    ]
    return {
        "id": "peakmatch",
        "section_name": "peakmatch sample check",
        "description": escape(" ".join(about)),
        "plot_type": "table",
        "pconfig": {"id": "peakmatch_check", "title": "peakmatch: sample check", "no_violin": True},
        "headers": headers | {"Verdict": {"cond_formatting_rules": rules}, "Evidence": {"hidden": True}},
        "data": rows,
    }


def _multiqc_row(at: int, files: list[FileCheck]) -> dict[str, str]:
    file = files[at]
    partners = [
        (pair.kind, row) for pair in file.findings for row in pair.rows if row != at and 0 <= row < len(files)
    ]
    pairs = ", ".join(f"{_FINDINGS[kind]} ({files[row].name})" for kind, row in partners)
    row = {
        "Verdict": file.verdict,
        "Quality": quality_verdict(file),
        "Pairs": "Refused" if file.error else pairs,
    }
    row |= {f"Stated {check.key}": check.stated for check in file.checks}
    row |= {f"Seen {key}": term for key, term in file.looks_like.items()}
    for figure in file.quality.figures if file.quality else []:
        row[figure_title(figure.name)] = beside_range(figure).text
    return {escape(key): escape(text) for key, text in (row | {"Evidence": file.reason}).items()}
