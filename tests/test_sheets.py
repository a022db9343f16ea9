import csv
import datetime
import gzip
import io
import zipfile
from pathlib import Path

import openpyxl
import pytest

from peakmatch.errors import InputError
from peakmatch.sheets.reading import SheetRow, parse_sheet, read_sheet, read_table

HEADER = ["file", "genome", "biosample", "dose"]
BODY = [["a.bed", "hg19", "K562", "1.5"], ["sub/b, é.bed", "", "HeLa-S3", "15"]]
EXPECTED = [
    ("a.bed", "hg19", {"biosample": "K562", "dose": "1.5"}),
    ("sub/b, é.bed", None, {"biosample": "HeLa-S3", "dose": "15"}),
]


def text(rows=(HEADER, *BODY), delimiter="\t", encoding="utf-8", **options):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter, **options).writerows(rows)
    return buffer.getvalue().encode(encoding)


def workbook(*sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        file.writestr("xl/sharedStrings.xml", content)
    return buffer.getvalue()


def column(name, values):
    rows = parse_sheet(text([["file", name], *([f"{at}.bed", value] for at, value in enumerate(values))]))
    return [row.labels.get(name) for row in rows]


FORMS = {
    "TSV": text(lineterminator="\n"),
    "CSV": text(delimiter=","),
    "semicolons": b"sep=;\n" + text(delimiter=";"),
    "quoted": text(delimiter=",", quoting=csv.QUOTE_ALL),
    "CR, no last line end": text(lineterminator="\r").rstrip(),
    "byte-order mark": text(encoding="utf-8-sig"),
    "UTF-16": text(encoding="utf-16"),
    "gzip": gzip.compress(text()),
    "titles": text([["My samples; 2024"], ["File", "samples.xlsx"], [], HEADER, *BODY], ","),
    "empty rows and comments": text([HEADER, [""] * 4, BODY[0], [], ["# b, c", "d"], BODY[1], ["NA"] * 4]),
    "case and padding": text(
        [[f" {name.upper()}\u00a0" for name in HEADER], *([f" {c} " for c in r] for r in BODY)]
    ),
    "commented header": b"#" + text(),
    "repeated header": text([HEADER, BODY[0], HEADER, BODY[1]]),
    "trailing separators": text([HEADER, *([*row, ""] for row in BODY)], ","),
    "pandas index": text([["", *HEADER], *([at, *row] for at, row in enumerate(BODY))], ","),
    "R row names": text([HEADER, *([at, *row] for at, row in enumerate(BODY, 1))]),
    "xlsx": workbook([HEADER, [*BODY[0][:3], 1.5], [*BODY[1][:3], 15.0]]),
    "xlsx, on a later sheet": workbook(
        [["Notes"]], [["Title"], [], *([None, *row] for row in [HEADER, *BODY])]
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_ways_of_saving(form):
    assert [(row.file, row.genome, row.labels) for row in parse_sheet(FORMS[form])] == EXPECTED


def test_paths_are_relative_to_the_sheet(tmp_path):
    data = b'Title\nfile,note\n\na.bed,"two\nlines"\nsub\\b.bed\n/data/c.bed\n~/d.bed\n'
    (tmp_path / "sheet.csv").write_bytes(data)
    assert read_sheet(tmp_path / "sheet.csv") == [
        SheetRow(4, "a.bed", tmp_path / "a.bed", None, {"note": "two\nlines"}),
        SheetRow(6, "sub\\b.bed", tmp_path / "sub" / "b.bed", None, {}),
        SheetRow(7, "/data/c.bed", Path("/data/c.bed"), None, {}),
        SheetRow(8, "~/d.bed", Path.home() / "d.bed", None, {}),
    ]
    assert parse_sheet(data)[0].path == Path("a.bed")


def test_spellings_of_one_label_become_the_commonest():
    assert column("cell line", ["k562 ", "K562", "K-562", "K562", "HeLa"]) == ["K562"] * 4 + ["HeLa"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("dose", ["1.5", "15", ".5", "5", "-5", "1.5 uM", "15 uM", "1-5"]),
        ("biosample", ["CD4+", "CD4-", "CD4", "clone 1_12", "clone 11_2"]),
        ("sample", ["a_b", "ab", "AB"]),
        ("donor_id", ["a_b", "ab", "AB"]),
        ("treatment", ["+", "-", "None"]),
    ],
)
def test_different_values_stay_apart(name, values):
    assert column(name, values) == values


def test_missing_values_are_left_out():
    assert column("tissue", ["NA", "n/a", "#N/A", "NaN", "null", ".", "-", " "]) == [None] * 8


REFUSED = {
    "nothing": (b"\n", "empty_table", "empty"),
    "header only": (text([HEADER]), "empty_table", "no rows"),
    "no file column": (b"name,target\na.bed,CTCF\n", "missing_column", "name,target"),
    "no file column, xlsx": (workbook([["name", "target"]]), "missing_column", "name, target"),
    "a column twice": (b"file,Target,target \na,b,c\n", "duplicate_column", "Columns 2 and 3"),
    "a file twice": (b"file\na.bed\nb.bed\n./a.bed\n", "duplicate_file", "Lines 2 and 4"),
    "no file": (b"file,target\n,CTCF\n", "missing_file", "Line 2"),
    "unquoted comma": (b"file,tissue\na.bed,skin, leg\n", "unnamed_column", "Line 2"),
    "open quote": (b'file,tissue\na.bed,"skin\nb.bed,lung\n', "unclosed_quote", "line 2"),
    "ditto marks": (b'file,tissue\na.bed,skin\nb.bed,"\nc.bed,"\n', "unclosed_quote", "line 3"),
    "Latin-1": (text(encoding="latin-1"), "bad_encoding", "Line 3"),
    "OCT4": (
        workbook([["file", "target"], ["a", datetime.date(2024, 10, 4)]]),
        "date_for_label",
        "2024-10-04",
    ),
    "xls": (b"\xd0\xcf\x11\xe0\xa1\xb1", "not_a_table", "old"),
    "cut workbook": (FORMS["xlsx"][:-40], "not_a_table", "damaged"),
    "other zip": (zipped(b"text"), "not_a_table", "zip"),
    "zip bomb": (zipped(bytes(65 << 20)), "table_too_large", "64 MB"),
    "gzip bomb": (gzip.compress(bytes(1 << 20)) * 3000, "table_too_large", "64 MB"),
    "endless cells": (b"file" + b"," * 11_000_000, "table_too_large", "cells"),
    "endless lines": (b"file" + b"\n" * 2_000_000, "table_too_large", "lines"),
}


@pytest.mark.parametrize("form", REFUSED)
def test_refusals_name_their_cause(form):
    data, code, cause = REFUSED[form]
    with pytest.raises(InputError, match=cause) as caught:
        parse_sheet(data)
    assert caught.value.code == code


def test_other_tables_are_found_by_their_own_column():
    table = read_table(b"Cells\nBarcode;Cluster\nAAC-1;T\nAAG-1;NA", "barcode")
    assert table.header == ("barcode", "cluster")
    assert [(row.line, row.cells) for row in table.rows] == [
        (3, {"barcode": "AAC-1", "cluster": "T"}),
        (4, {"barcode": "AAG-1"}),
    ]
