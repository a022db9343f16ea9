"""Roadmap Epigenomics: the consolidated narrow peaks of its 127 reference epigenomes, on hg19."""

import re
from collections import Counter
from pathlib import Path

from peakmatch.delimited import read_table
from peakmatch.errors import InputError
from peakmatch.regions.reading import load_bytes
from peakmatch.sheets.downloads import read_page
from peakmatch.sheets.projects.entries import OPEN_CHROMATIN, Entry

BASE_URL = "https://egg2.wustl.edu/roadmap/data/byFileType"
TABLE = "metadata/EID_metadata.tab"
PEAKS = "peaks/consolidated/narrowPeak"
CORE_MARKS = ("H3K4me1", "H3K4me3", "H3K9me3", "H3K27me3", "H3K36me3")
"""Every epigenome has these."""

_DNASE = "DNase.macs2"
_FILE = re.compile(r"(E\d{3})-(H[234][A-Za-z0-9.]+?|DNase\.macs2)\.narrowPeak\.gz")
_PAPER_MIN_SAMPLES = 10


def entries(table: Path, base_url: str, *, core_marks: bool) -> list[Entry]:
    """The table describes the epigenomes. Which marks each has, only the listing of the peaks says."""
    rows = read_table(load_bytes(table), "eid").rows
    epigenomes = {row.cells["eid"].upper(): row.cells for row in rows if "eid" in row.cells}
    folder = f"{base_url}/{PEAKS}/"
    files = [(eid, mark) for eid in epigenomes for mark in CORE_MARKS] if core_marks else _listed(folder)
    return [_entry(folder, eid, mark, epigenomes[eid]) for eid, mark in files if eid in epigenomes]


def as_in_the_paper(found: list[Entry]) -> list[Entry]:
    """RE-VAE's rule: the marks that at least ten epigenomes have."""
    samples = Counter(entry.target for entry in found)
    return [entry for entry in found if samples[entry.target] >= _PAPER_MIN_SAMPLES]


def _listed(folder: str) -> list[tuple[str, str]]:
    remedy = "With --core-marks, the five marks that every epigenome has are listed without it."
    try:
        files = sorted(set(_FILE.findall(read_page(folder))))
    except InputError as error:
        raise InputError(error.code, f"The list of peak files at {error.message} {remedy}") from None
    if not files:
        raise InputError("download_failed", f"{folder} lists no narrowPeak files. {remedy}")
    return files


def _entry(folder: str, eid: str, mark: str, epigenome: dict[str, str]) -> Entry:
    name = f"{eid}-{mark.removesuffix('.macs2')}"
    return Entry(
        file=f"{folder}{eid}-{mark}.narrowPeak.gz",
        genome="hg19",
        sample=name,
        accession=name,
        target=OPEN_CHROMATIN if mark == _DNASE else mark,
        biosample=epigenome.get("std_name", eid).replace("<a0>", " ").strip(),  # Latin-1 spaces
        tissue=epigenome.get("anatomy", "").lower().replace("_", " "),
    )
