import csv
import datetime
import gzip
import io
import zipfile
from pathlib import Path

import openpyxl
import pytest

from peakmatch.delimited import read_rows, read_table
from peakmatch.errors import InputError
from peakmatch.sheets.reading import SheetRow, parse_sheet, read_sheet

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


def with_rows(xml):
    """A workbook whose worksheet ends in these rows."""
    source, buffer = zipfile.ZipFile(io.BytesIO(workbook([HEADER, *BODY]))), io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        for name in source.namelist():
            file.writestr(
                name, source.read(name).replace(b"</row></sheetData>", b"</row>%b</sheetData>" % xml)
            )
    return buffer.getvalue()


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
    "R's write.table": text(
        [HEADER, *([at, *row] for at, row in enumerate(BODY, 1))], " ", quoting=csv.QUOTE_ALL
    ),
    "DiffBind's column": text([["Peaks", *HEADER[1:]], *BODY]),
    "a row twice": text([HEADER, *BODY, BODY[0]]),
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


def test_values_are_handed_over_as_typed():
    missing = ["NA", "n/a", "#N/A", "NaN", "null", ".", "-"]
    values = ["k562", "K562", "K-562", "P-1A", "P1-A", "1.5", "15", "None"]
    rows = parse_sheet(text([["file", "x"], *([f"{at}.bed", x] for at, x in enumerate(missing + values))]))
    assert [row.labels["x"] for row in rows] == missing + values
    assert [row.stated.get("x") for row in rows] == [None] * len(missing) + values


def test_a_minus_beside_a_plus_is_stated():
    rows = parse_sheet(b"file,genome,dox\na.bed,NA,+\nb.bed,-,-\n")
    assert [(row.genome, row.stated) for row in rows] == [(None, {"dox": "+"}), (None, {"dox": "-"})]


def test_controls_need_no_file():
    data = b"sample,antibody,control,file\nip,CTCF,s7,a.bed\ns7,,,\nK562_input_1,,,NA\nx,IgG,,\n"
    assert [row.file for row in parse_sheet(data)] == ["a.bed"]


def test_lanes_of_one_sample_are_one_row():
    data = b"sample,fastq_1,file\na,L1.fq,a.bed\nb,L2.fq,b.bed\na,L3.fq,a.bed\nb,L4.fq,\n"
    assert [(row.line, row.file, row.labels) for row in parse_sheet(data)] == [
        (2, "a.bed", {"sample": "a"}),
        (3, "b.bed", {"sample": "b", "fastq_1": "L2.fq"}),
    ]


def test_an_odd_byte_in_a_note_is_shown_and_not_guessed():
    [row] = parse_sheet(b"file,tissue,note\n\xc3\xa9.bed,skin,5 \xb5g\n")
    assert (row.file, row.labels) == ("é.bed", {"tissue": "skin", "note": "5 <b5>g"})


@pytest.mark.parametrize("separator", "\t,;")
def test_rows_without_a_header(separator):
    rows = [["a", "1,5", ""], [], ["b", "2", "x"]]
    assert list(read_rows(text(rows, separator))) == [(1, ["a", "1,5"]), (3, ["b", "2", "x"])]


REFUSED = {
    "nothing": (b"\n", "empty_table", "empty"),
    "header only": (text([HEADER]), "empty_table", "no rows"),
    "no file column": (b"name,target\na.bed,CTCF\n", "missing_column", "name, target"),
    "no file column, xlsx": (workbook([["name", "target"]]), "missing_column", "name, target"),
    "a column twice": (b"file,Target,target \na,b,c\n", "duplicate_column", "Columns 2 and 3"),
    "a file twice": (b"file,sample\na.bed,a\nb.bed,b\n./a.bed,c\n", "duplicate_file", "Lines 2 and 4"),
    "no file": (b"file,target\n,CTCF\n", "missing_file", "Line 2"),
    "no file for a treatment's control": (b"file,sample,target\n,control_1,CTCF\n", "missing_file", "Line 2"),
    "no file for a replicate": (b"file,sample,replicate\na.bed,a,1\n,a,2\n", "missing_file", "Line 3"),
    "peaks, not files": (b"peaks,score\nchr1:5-9,7\n", "missing_column", "no files"),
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
    "an endless row": (with_rows(b"<row>" + b"<c/>" * 1_000_000 + b"</row>"), "table_too_large", "one row"),
    "endless empty cells": (
        with_rows((b"<row>" + b"<c/>" * 10_000 + b"</row>") * 500),
        "table_too_large",
        "cells",
    ),
    "a far row": (with_rows(b'<row r="99999999"><c/></row>'), "table_too_large", "lines"),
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


def test_a_merged_cell_holds_for_each_of_its_rows():
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in (["Run 7"], ["file", "target"], ["a.bed", "CTCF"], ["b.bed"], [], ["c.bed"], ["d.bed"]):
        book.active.append(row)
    book.active.merge_cells("A1:B1")
    book.active.merge_cells("B3:B6")
    book.save(buffer)
    assert [row.labels.get("target") for row in parse_sheet(buffer.getvalue())] == ["CTCF"] * 3 + [None]
