"""Bad rows, and files that must not be taken for peaks."""

import gzip
import io
import tarfile
import zipfile

import openpyxl
import pytest

from peakmatch.regions.reading import read_peaks
from tests.reading.forms import BED3, NARROW, ROWS, intervals, refusal, write

BAD_ROWS = {
    "chr1\t200\t100": "does not end after its start",
    "chr1\t100\t100": "does not end after its start",
    "chr1\tabc\tdef": "whole numbers",
    "contig7\tNA\t200": "whole numbers",
    "chr1\t100.5\t200": "whole numbers",
    "chr1\t1.234\t200000": "whole numbers",
    "chr1\t\t200\t500": "whole numbers",
    "chr1\t100": "lacks",
    "\t100\t200": "lacks",
    "chr1\t1\t99999999999999999999": "beyond any chromosome",
}


@pytest.mark.parametrize("row", BAD_ROWS)
@pytest.mark.parametrize("place", [0, 17, len(ROWS)])
def test_a_bad_row_is_dropped_and_counted(row, place):
    lines = write(NARROW).splitlines()
    lines.insert(place, row.encode())
    data = b"# comment\n\n" + b"\n".join(lines)
    peaks = read_peaks(data)
    assert intervals(peaks) == [row[:3] for row in ROWS]
    assert (peaks.bad_rows, peaks.bad_lines) == (1, (place + 3,))
    message = refusal(data, "bad_row", strict=True).message
    assert f"line {place + 3} " in message
    assert BAD_ROWS[row] in message


def test_a_tenth_of_the_rows_may_be_bad():
    bad, good = b"chr1\tx\ty\n", b"chr1\t5\t9\n"
    peaks = read_peaks(bad * 100 + good * 900)
    assert (len(peaks), peaks.bad_rows, peaks.bad_lines) == (900, 100, (1, 2, 3, 4, 5))
    message = refusal(good + bad * 101 + good * 898, "too_many_bad_rows").message
    assert "101 of 1,000" in message
    assert "line 2 " in message


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"\n \n",
        b"\xff\xfe",
        gzip.compress(b""),
        b"# a\ntrack name=b\n",
        b"Title\nchr,start,end\n",
        b"0,1,2",
    ],
)
def test_no_rows(data):
    refusal(data, "empty_file")


def archive(kind):
    buffer, peaks = io.BytesIO(), write(BED3)
    if kind == "xlsx":
        openpyxl.Workbook().save(buffer)
    elif kind == "zip":
        with zipfile.ZipFile(buffer, "w") as file:
            file.writestr("peaks.bed", peaks)
    else:
        with tarfile.open(fileobj=buffer, mode="w:gz") as file:
            member = tarfile.TarInfo("peaks.bed")
            member.size = len(peaks)
            file.addfile(member, io.BytesIO(peaks))
    return buffer.getvalue()


FOREIGN = [
    ("BAM", gzip.compress(b"BAM\x01\0\0\0\0")),
    ("SAM", b"@HD\tVN:1.6\n"),
    ("SAM", write("r{i}\t0\t{c}\t{i}\t60\t4M\t*\t0\t0\tACGT\tIIII")),
    ("bigWig", b"\x26\xfc\x8f\x88\x04\0"),
    ("wiggle", b"track type=wiggle_0\nvariableStep chrom=chr1\n100 5\n"),
    ("VCF", gzip.compress(b"##fileformat=VCFv4.2\n")),
    ("VCF", write("{n}\t{s}\t{e}\tA\tG\t50\tPASS\tDP=9")),
    ("FASTQ", b"@read 1\nACGTN\n+\nIIIII\n"),
    ("FASTA", b">chr1\nACGTACGTACGT\n"),
    ("GFF", write("{c}\tmacs\tpeak\t{s1}\t{e}\t{v}\t.\t.\tID=p{i}", "##gff-version 3")),
    ("GFF", write("{c}\tp{i}\t\t{s1}\t{e}\t\t.\t\tp{i}")),
    ("GFF", write("{c}\tp{i}\t{i}\t{s1}\t{e}\t{v}\t.\t.\tp{i}")),
    ("GTF", write('{n}\thavana\texon\t{s1}\t{e}\t.\t+\t0\tgene_id "a";')),
    ("BEDPE", write(BED3 + "\t" + BED3 + "\tloop")),
    ("workbook", archive("xlsx")),
    ("workbook", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"),
    ("zip", archive("zip")),
    ("tar", archive("tar")),
    ("compressed twice", gzip.compress(gzip.compress(write(BED3)))),
    ("HTML", b"\n<!DOCTYPE html>\n<title>404</title>"),
    ("Git LFS", b"version https://git-lfs.github.com/spec/v1\n"),
    ("JSON", b'{"error": "not found"}'),
    ("UTF-16", write(BED3).decode().encode("utf-16-le")),
]


@pytest.mark.parametrize(("kind", "data"), FOREIGN, ids=[kind for kind, _ in FOREIGN])
def test_other_files_are_named(kind, data):
    assert kind in refusal(data, "not_peaks").message


AMBIGUOUS = {
    "Excel's rounding": (write("{c}\t{s:.2E}\t{e:.2E}"), "rounded_coordinates"),
    "rounding, 1-based": (write("{c},{s:.2E},{e:.2E}", "seqnames,start,end"), "rounded_coordinates"),
    "rounding of a few": (write(BED3) + b"chr1\t1.27E+08\t1.27E+08\n" * 2, "rounded_coordinates"),
    "points in coordinates": (b"chr1\t1.234\t2.345\nchr1\t100.000\t200.000\n", "ambiguous_number"),
    "commas for both": (write("{c},{s:,},{e:,}"), "ambiguous_number"),
    "spaces for both": (write("{c} {s:,} {e:,}").replace(b",", b" "), "ambiguous_number"),
    "two tables": (write(BED3, "chr\tstart\tend") + write(BED3, "seqnames\tstart\tend"), "mixed_layouts"),
    "end before start": (write("{c}\t{e}\t{s}"), "too_many_bad_rows"),
    "positions only": (write("{c}\t{s}"), "unknown_layout"),
    "genes": (b"TP53\nMYC\n", "unknown_layout"),
    "half a UTF-16 character": (write(BED3).decode().encode("utf-16")[:-1], "bad_encoding"),
}


@pytest.mark.parametrize("form", AMBIGUOUS)
def test_what_cannot_be_read_for_sure_is_refused(form):
    refusal(*AMBIGUOUS[form])


def test_messages_show_control_characters_escaped():
    message = refusal(b"\x1b[31mred " + b"x" * 5000, "unknown_layout").message
    assert message.isprintable()
    assert len(message) < 400
