"""A check or an audit as a page to read, and as MultiQC custom content."""

import json
from collections import Counter
from html import escape
from typing import Any

from peakmatch.reports.report import Report
from peakmatch_client.checks import CheckResult, FileCheck, Format, LabelCheck, Verdict

_COLOURS: dict[Verdict, str] = {"conflicts": "#d1495b", "unsure": "#e08a00", "agrees": "#1b9e77"}
_REMARKS = {
    "conflicts": "The peaks contradict a label.",
    "unsure": "A label can be neither confirmed nor ruled out.",
    "agrees": "The peaks support every label.",
}
_FINDINGS = {"swap": "Swapped", "replicates": "Replicates disagree", "duplicate": "Duplicate"}
_MOST_LABELS = 24
_MOST_PANELS = 6
_LONGEST_NAME = 32


def render(result: CheckResult, form: Format) -> bytes:
    text = _page(result).html() if form == "html" else json.dumps(_multiqc(result), indent=1) + "\n"
    return text.encode()


def _page(result: CheckResult) -> Report:
    files, tally = result.files, Counter(one.verdict for one in result.files)
    subtitle = f"Files: {len(files):,}. Bundle: {result.bundle or 'none'}."
    if any(one.id for one in files):
        subtitle += " Each file is judged without the references of its own experiment."
    report = Report("Sample check", subtitle)
    tiles = [(verdict.capitalize(), tally[verdict], _REMARKS[verdict]) for verdict in _COLOURS]
    report.tiles(
        [*tiles, ("Pairs", len(result.findings), "Swaps, replicates that disagree, and duplicates.")]
    )
    if result.findings:
        report.section("Pairs")
        report.table([{"Kind": _FINDINGS[one.kind], "Finding": one.message} for one in result.findings])
    if tally["conflicts"]:
        report.section("Conflicts")
        report.table([_row(one) for one in files if one.verdict == "conflicts"])
    _draw_labels(report, files)
    _draw_likeness(report, result)
    report.section("The other files")
    report.table([_row(one) for one in files if one.verdict == "unsure"])
    report.table([_row(one) for one in files if one.verdict == "agrees"], folded="The files that agree")
    return report


def _row(file: FileCheck) -> dict[str, object]:
    warnings = [text for text in (file.input.warnings if file.input else []) if text not in file.reason]
    stated = {one.key.capitalize(): one.stated for one in file.checks}
    evidence = " ".join([file.reason, *warnings])
    return {"File": file.file, "Verdict": file.verdict, "Evidence": evidence, **stated}


def _draw_labels(report: Report, files: list[FileCheck]) -> None:
    checks = [one for file in files for one in file.checks]
    keys = list(dict.fromkeys(one.key for one in checks))[:_MOST_PANELS]
    if not keys:
        return
    report.section("Stated and seen")
    caption = (
        "Files by stated label and best guess: green agrees, orange is unsure, red conflicts. A swap is "
        f"two marks mirrored in the diagonal. At most {_MOST_LABELS} labels are drawn, conflicts first."
    )
    with report.figure(caption, panels=len(keys), columns=2, size=(5.4, 4.8)) as panels:
        for key, axes in zip(keys, panels, strict=True):
            _draw_label(axes, key, [one for one in checks if one.key == key])


def _draw_label(axes: Any, key: str, checks: list[LabelCheck]) -> None:
    cells = Counter((one.read_as or one.stated, one.best, one.verdict) for one in checks)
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
        (row for row, one in enumerate(files) if not one.error), key=lambda at: files[at].group or ""
    )
    if not matrix or len(order) < 2 or {len(matrix), *map(len, matrix)} != {len(files)}:
        return
    report.section("Files against each other")
    caption = (
        "Correlation of the regions that two files cover, sorted by stated labels. Replicates should form "
        "dark blocks on the diagonal. Names have the colour of their verdict."
    )
    side, names = min(4.2 + 0.16 * len(order), 11.5), [_short(files[row].file) for row in order]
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


def _multiqc(result: CheckResult) -> dict[str, Any]:
    """MultiQC reads a table's cells as HTML, so all text is escaped."""
    # It also cuts folders and endings off names, and keeps one row of those that are then alike.
    digits = len(str(len(result.files)))
    rows = {
        f"{at + 1:0{digits}} {escape(file.file).replace('/', '|')}": _multiqc_row(at, file)
        for at, file in enumerate(result.files)
    }
    headers: dict[str, dict[str, Any]] = {key: {"scale": False} for row in rows.values() for key in row}
    rules = {"pass": [{"s_eq": "agrees"}], "warn": [{"s_eq": "unsure"}], "fail": [{"s_eq": "conflicts"}]}
    return {
        "id": "peakmatch",
        "section_name": "peakmatch sample check",
        "description": "Each peak file against its stated labels. The hidden column Evidence says why.",
        "plot_type": "table",
        "pconfig": {"id": "peakmatch_check", "title": "peakmatch: sample check", "no_violin": True},
        "headers": headers | {"Verdict": {"cond_formatting_rules": rules}, "Evidence": {"hidden": True}},
        "data": rows,
    }


def _multiqc_row(at: int, file: FileCheck) -> dict[str, str]:
    pairs = [f"{_FINDINGS[one.kind]} (row {sum(one.rows) - at + 1})" for one in file.findings]
    row = {"Verdict": file.verdict, "Pairs": "Refused" if file.error else ", ".join(pairs)}
    for one in file.checks:
        row |= {f"Stated {one.key}": one.stated, f"Seen {one.key}": one.best + ("" if one.confident else "?")}
    return {escape(key): escape(text) for key, text in (row | {"Evidence": file.reason}).items()}
