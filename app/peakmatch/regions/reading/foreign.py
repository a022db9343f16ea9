"""Files that are sent in place of a peak file: what each looks like, and what to send."""

import re

from peakmatch.errors import InputError

_CALL = "Call peaks from it, for example with MACS, and send the peak file."
_SEND = "Send a peak file, such as BED or narrowPeak."
_UNPACK = "Unpack it and send the peak file inside."
_EXPORT = "Save the peaks as tab-separated text or CSV."
_VCF = "a VCF file of variants", "Use `peakmatch enrich` to see what they are enriched in."
_DOWNLOAD = "The download probably failed: fetch the file itself again."

_OPENINGS = [
    (rb"BAM\x01|CRAM[\x01-\x04]", "a BAM or CRAM file of aligned reads", _CALL),
    (rb"@(HD|SQ|RG|PG)\t", "a SAM file of aligned reads", _CALL),
    (rb"@.*\r?\n[A-Za-z.]+\r?\n\+", "a FASTQ file of raw reads", "Align the reads and call peaks first."),
    (rb">.*\r?\n[A-Za-z]{10}", "a FASTA file of sequences", _SEND),
    (rb"\x26\xfc\x8f\x88|\x88\x8f\xfc\x26", "a bigWig signal track", _CALL),
    (rb"((track|browser|#).*\n)*(fixed|variable)Step\s", "a wiggle signal track", _CALL),
    (rb"BCF\x02", "a BCF file of variants", "Convert it with `bcftools view`, and use `peakmatch enrich`."),
    (rb"(TBI|CSI|BAI)\x01", "the index of another file", _SEND),
    (
        rb"\xd0\xcf\x11\xe0|PK\x03\x04(?s:.*)(xl/|\[Content_Types\]|opendocument)",
        "an Excel workbook or other office document",
        _EXPORT,
    ),
    (rb"PK\x03\x04|7z\xbc\xaf|Rar!\x1a", "a zip or similar archive", _UNPACK),
    (rb"(?s:.{257})ustar[\0 ]", "a tar archive", _UNPACK),
    (
        rb"\x1f\x8b|BZh[1-9]1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|\xeb\xf2\x89\x87",
        "a file that was compressed twice",
        _UNPACK,
    ),
    (rb"(?i:\s*<(!doctype|!--|html|head|body|h1|\?xml))", "an HTML or XML page", _DOWNLOAD),
    (rb"version https://git-lfs", "a Git LFS pointer", "Fetch the file itself with `git lfs pull`."),
    (rb'\s*(\[\s*)?\{\s*"', "JSON", _SEND),
    (rb"%PDF-|\{\\rtf|\x89PNG|\xff\xd8\xff", "a PDF, rich text or an image", _EXPORT),
    (rb"\x89HDF|PAR1\x15|X\n\0\0\0|RD[XA]\d\n", "an HDF5, Parquet or R data file", _EXPORT),
]
_foreign_opening = re.compile(
    b"|".join(b"(?P<_%d>%s)" % (row, pattern) for row, (pattern, _, _) in enumerate(_OPENINGS))
).match
_ROWS = [
    (r"[^\t]+\t\d+\t[^\t]+\t[ACGTN]+\t[ACGTN.,<*][^\t]*\t[^\t]+\t[^\t]+\t", *_VCF),
    (
        r"[^\t]+\t\d+\t[^\t]+\t\d+\t\d+\t(\*|(\d+[MIDNSHP=X])+)\t[^\t]+\t\d+\t",
        "a SAM file of aligned reads",
        _CALL,
    ),
    (
        # ROSE leaves columns empty, and may number its features.
        r"[^\t]+\t(?!chr|([\d.]+|[XY])\t\d)[^\t]*\t(?!chr|[XY]\t)[^\t]*"
        r"\t\d+\t\d+\t[^\t]*\t[-+.?]\t[012.]?(\t[^\t]*)?$",
        "a GFF or GTF annotation",
        "If its features are peaks, convert it to BED, for example with gff2bed.",
    ),
    (
        r"(chr\w+\t\d+\t\d+(\t|$)){2}",
        "BEDPE, with two intervals a row",
        "If the first interval is the peak, keep only its columns: `cut -f 1-3`.",
    ),
    (
        r"[^\0]*+\0",
        "binary data, or UTF-16 text without its byte-order mark",
        "Send the peaks as UTF-8 text.",
    ),
]


def refuse_foreign_opening(head: bytes, *, variants: bool) -> None:
    head = head[:4096].removeprefix(b"\xef\xbb\xbf")
    if head.startswith(b"##fileformat=VCF") and not variants:
        raise _foreign(*_VCF)
    if match := _foreign_opening(head):
        raise _foreign(*_OPENINGS[int(str(match.lastgroup)[1:])][1:])


def refuse_foreign_rows(lines: list[str]) -> None:
    """Judge by a file's first lines that are not comments."""
    for pattern, kind, remedy in _ROWS:
        if len(list(filter(re.compile(pattern).match, lines))) * 2 > len(lines):
            raise _foreign(kind, remedy)


def _foreign(kind: str, remedy: str) -> InputError:
    return InputError("not_peaks", f"This looks like {kind}, not a peak file. {remedy}")
