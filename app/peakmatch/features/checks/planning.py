"""Which of a pipeline's peak files each row of its sheet has. No file is opened."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath

from peakmatch.delimited import Table, read_table
from peakmatch.errors import InputError, LimitError
from peakmatch.features.checks.pairs import require_few_enough
from peakmatch.features.checks.samples import (
    NAME_COLUMNS,
    file_stem,
    first_column,
    sample_name,
    split_replicate,
)
from peakmatch.features.checks.verdicts import unread
from peakmatch.labels import COLUMNS, column_key, value_key
from peakmatch.sheets.exported import read_exported
from peakmatch.sheets.reading import FILE_COLUMNS, SheetRow, is_lane_column, parse_sheet, says_control
from peakmatch_client.checks import PlannedFile, RunPlan
from peakmatch_client.peaks import peak_names

MAX_PATHS = 200_000
_LONGEST_PATH = 4096
_NAME_COLUMNS = (*NAME_COLUMNS, "group")
_NAME_HEADINGS = [column.replace(" ", gap) for column in _NAME_COLUMNS for gap in ("", " ", "_")]
_FORMS = ("narrowpeak", "broadpeak", "stringent", "relaxed", "peak")
"""Of one sample's files, the first that has one of these words in its name is taken."""
_ATAC_OUTPUT = ".mLb.clN_peaks."


def plan(sheet: bytes, paths: Sequence[str]) -> RunPlan:
    if len(paths) > MAX_PATHS or any(len(path) > _LONGEST_PATH for path in paths):
        raise LimitError("too_many_files", f"List {MAX_PATHS:,} paths at most, one on each line.")
    paths = list(dict.fromkeys(paths))
    table = _table_without_files(sheet)
    files, controls = _by_sample(table, paths) if table else (_by_path(parse_sheet(sheet), paths), [])
    used = {file.path for file in files}
    return RunPlan(
        files=files, controls=controls, unused=[path for path in peak_names(paths) if path not in used]
    )


def _table_without_files(sheet: bytes) -> Table | None:
    if read_exported(sheet) is not None:
        return None
    table = read_table(sheet, *FILE_COLUMNS, *_NAME_HEADINGS)
    return table if set(FILE_COLUMNS).isdisjoint(table.header) else None


def _by_path(rows: list[SheetRow], paths: Sequence[str]) -> list[PlannedFile]:
    """A row's file is the listed one whose path ends most like it, unless that fits another row better."""
    require_few_enough(len(rows))
    by_name = defaultdict(list)
    for path in paths:
        by_name[_steps(path)[0]].append(path)
    fits = [_best_fits(_steps(row.shown), by_name[_steps(row.shown)[0]]) for row in rows]
    claims = defaultdict(list)
    for path, fit in (pair for best in fits for pair in best.items()):
        claims[path].append(fit)
    files = []
    for row, best in zip(rows, fits, strict=True):
        found = [path for path, fit in best.items() if sum(other >= fit for other in claims[path]) == 1]
        namesakes = by_name[_steps(row.shown)[0]]
        files.append(_planned(row.line, row.shown, row.stated, row.genome, found, namesakes))
    return files


def _best_fits(steps: list[str], paths: list[str]) -> dict[str, tuple[int, int]]:
    """A namesake in a folder of another name is another file."""
    fits = {path: _common_steps(steps, _steps(path)) for path in paths}
    best = max((fit for fit in fits.values() if fit[0] >= min(2, len(steps)) or fit[1]), default=None)
    return {path: fit for path, fit in fits.items() if fit == best}


def _steps(path: str) -> list[str]:
    """From the file's name upward."""
    *folders, name = path.replace("\\", "/").split("/")
    return [name, *(folder for folder in folders[::-1] if folder.strip("."))]


def _common_steps(first: list[str], second: list[str]) -> tuple[int, int]:
    """How many steps two paths share, and whether those are all of the second."""
    same = [step == other for step, other in zip(first, second, strict=False)]
    common = [*same, False].index(False)
    return common, common == len(second)


def _by_sample(table: Table, paths: Sequence[str]) -> tuple[list[PlannedFile], list[str]]:
    by_stem = defaultdict(list)
    for path in peak_names(paths):
        by_stem[_sample_key(file_stem(path))].append(path)
    pointers = [column for column in table.header if column_key(column) in ("control", "controlid")]
    named = {value_key(row.cells[column]) for row in table.rows for column in pointers if column in row.cells}
    files, controls = [], []
    for name, (line, labels) in _samples(table).items():
        found = _best_form(by_stem[_sample_key(name)])
        if _is_control(labels, named, bool(found)):
            controls.append(name)
            continue
        if found and _ATAC_OUTPUT in found[0]:
            labels = {"pipeline": "ATAC-seq"} | labels
        genome = labels.pop("genome", None)
        files.append(_planned(line, name, labels, genome, found))
    if not any(by_stem[_sample_key(file.sample or "")] for file in files):
        example = f", such as {files[0].sample}_peaks.narrowPeak" if files else ""
        raise InputError(
            "no_peak_files",
            f"The sheet has no 'file' column, and no peak file has the name of one of its samples{example}. "
            "Give the folder of the pipeline's results.",
        )
    return files, controls


def _samples(table: Table) -> dict[str, tuple[int, dict[str, str]]]:
    """Each sample's first line and labels. Its further rows are lanes."""
    samples: dict[str, tuple[int, dict[str, str]]] = {}
    for row in table.rows:
        labels = {key: value for key, value in row.cells.items() if not is_lane_column(column_key(key))}
        if not (column := first_column(labels, _NAME_COLUMNS)):
            raise InputError("missing_sample", f"Line {row.line} of the sheet names no sample.")
        name = labels["sample"] = _pipeline_name(column, labels.pop(column), labels.get("replicate"))
        line, first = samples.setdefault(name, (row.line, labels))
        checked = [column for columns in COLUMNS.values() if (column := first_column(labels, columns))]
        if any(value_key(first.get(column, "")) != value_key(labels[column]) for column in checked):
            message = f"Lines {line} and {row.line} of the sheet are both {name!r}, and differ. Rename one."
            raise InputError("duplicate_sample", message)
    require_few_enough(len(samples))
    return samples


def _pipeline_name(column: str, name: str, replicate: str | None) -> str:
    """In nf-core's results, a `sample` gains `_REP1`, and a `group` gains `_R1`."""
    mark = {"sample": "_REP", "group": "_R"}.get(column)
    return f"{name}{mark}{replicate.removesuffix('.0')}" if mark and replicate else name


def _is_control(labels: dict[str, str], named: set[str], has_peaks: bool) -> bool:
    """`CONTROL` may be an untreated sample, so a name alone makes a control only of a row without peaks."""
    name, target = labels["sample"], first_column(labels, COLUMNS["target"])
    if target:
        return bool(says_control(labels[target]))
    is_named = not named.isdisjoint(map(value_key, (name, split_replicate(name)[0])))
    return is_named or (not has_peaks and bool(says_control(name)))


def _sample_key(name: str) -> tuple[str, str | None]:
    """nf-core writes a space in a name as `_`."""
    return split_replicate(file_stem(value_key(name).replace(" ", "_")))


def _best_form(paths: list[str]) -> list[str]:
    def rank(path: str) -> int:
        name = PurePosixPath(path).name.lower()
        return next((place for place, word in enumerate(_FORMS) if word in name), len(_FORMS))

    best = min(map(rank, paths), default=0)
    return [path for path in paths if rank(path) == best]


def _planned(
    line: int,
    wanted: str,
    labels: dict[str, str],
    genome: str | None,
    found: list[str],
    namesakes: Sequence[str] = (),
) -> PlannedFile:
    sample, refusal = sample_name(labels), None
    if not found:
        message = f"No peak file was found for line {line} of the sheet."
        if namesakes:
            message += f" {namesakes[0]} is in another folder than the sheet says, or fits another row."
        refusal = unread(wanted, "file_not_found", message, sample)
    elif len(found) > 1:
        message = f"Both {found[0]} and {found[1]} fit line {line} of the sheet. Give a folder with only one."
        refusal = unread(wanted, "ambiguous_file", message, sample)
    path = None if refusal else found[0]
    return PlannedFile(line=line, sample=sample, path=path, labels=labels, genome=genome, refusal=refusal)
