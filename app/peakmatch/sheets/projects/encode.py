"""ENCODE: the `metadata.tsv` of a search on its portal, which has a row for each file."""

import re
from pathlib import Path

from peakmatch.delimited import read_table
from peakmatch.errors import InputError
from peakmatch.regions.assembly import genome_name
from peakmatch.regions.reading import load_bytes
from peakmatch.sheets.projects.entries import OPEN_CHROMATIN, Entry

Row = dict[str, str]

_NEEDED = ("experiment accession", "file format", "output type", "file download url")
_FORMATS = ("bed narrowpeak", "bed broadpeak", "bigbed narrowpeak", "bigbed broadpeak")
_OUTPUTS = (
    "optimal idr thresholded peaks",
    "idr thresholded peaks",
    "replicated peaks",
    "conservative idr thresholded peaks",
    "pseudoreplicated idr thresholded peaks",
    "pseudoreplicated peaks",
    "pseudo-replicated peaks",
    "stable peaks",
    "peaks",
)
"""Best first. Unthresholded lists, such as `peaks and background as input for IDR`, are never taken."""
_ACCESSIBILITY = ("dnase-seq", "atac-seq", "faire-seq")
_TAG_OR_SPECIES = re.compile(r"^(?:eGFP|3xFLAG|FLAG|HA)-|-(?:human|mouse|[a-z]{8,})$")


def entries(table: Path, genome: str) -> list[Entry]:
    """The best released peak file of each experiment."""
    found = read_table(load_bytes(table), "file accession")
    if missing := [column for column in _NEEDED if column not in found.header]:
        raise InputError(
            "missing_column",
            f"The table lacks {missing[0]!r}. Give the metadata.tsv of a search by Experiment on "
            "ENCODE's portal, not by Series or Annotation.",
        )
    best: dict[str, Row] = {}
    for row in sorted((row.cells for row in found.rows if _is_usable(row.cells, genome)), key=_rank):
        best.setdefault(row["experiment accession"], row)
    return [_entry(row, genome) for row in best.values()]


def _is_usable(row: Row, genome: str) -> bool:
    assembly = row.get("file assembly") or row.get("assembly", "")  # the second in tables before 2020
    return (
        all(column in row for column in ("file accession", *_NEEDED))
        and genome_name(assembly.removesuffix("-minimal")) == genome
        and row.get("file status", "released").lower() == "released"
        and row["file format"].lower() in _FORMATS
        and row["output type"].lower() in _OUTPUTS
        and _target(row).lower() not in ("", "control")
    )


def _rank(row: Row) -> tuple[bool, int, int, int, str]:
    return (
        row.get("file analysis status", "").lower() != "released",
        _OUTPUTS.index(row["output type"].lower()),
        -len(row.get("biological replicate(s)", "").split(",")),
        _FORMATS.index(row["file format"].lower()),
        row["file accession"],
    )


def _target(row: Row) -> str:
    assay = row.get("assay", "").lower()
    if assay in _ACCESSIBILITY:
        return OPEN_CHROMATIN
    is_chip = "chip-seq" in assay or assay.startswith("cut&")  # eCLIP has targets and peaks too, on RNA
    return _TAG_OR_SPECIES.sub("", row.get("experiment target", "")) if is_chip else ""


def _entry(row: Row, genome: str) -> Entry:
    biosample = row.get("biosample term name", "")
    return Entry(
        file=row["file download url"],
        genome=genome,
        sample=row["experiment accession"],
        accession=row["file accession"],
        target=_target(row),
        biosample=biosample,
        tissue=biosample if row.get("biosample type", "").lower() == "tissue" else "",
    )
