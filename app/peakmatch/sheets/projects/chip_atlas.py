"""ChIP-Atlas: `experimentList.tab`, which has no header and ends each row with the authors' own fields."""

import gzip
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from peakmatch.errors import InputError
from peakmatch.labels import column_key
from peakmatch.regions.assembly import genome_name
from peakmatch.sheets.projects.entries import OPEN_CHROMATIN, Entry

BASE_URL = "https://chip-atlas.dbcls.jp/data"
TABLE = "metadata/experimentList.tab"

_ACCESSION = re.compile(r"[SED]RX\d+")
_PROTEINS = ("Histone", "RNA polymerase", "TFs and others")
_ACCESSIBILITY = ("DNase-seq", "ATAC-Seq")
_UNKNOWN = ("", "na", "unclassified", "no description", "others", "epitope tags", "gfp")


def _keys(names: str) -> frozenset[str]:
    return frozenset(map(column_key, names.split(", ")))


_PAPER_TARGETS = _keys("H3K27ac, H3K27me3, H3K4me1, H3K4me2, H3K4me3, H3K36me3, H3K9me3")
# ChIP-Atlas calls HEK293 `293`.
_PAPER_CELLS = _keys("MCF-7, HeLa, HEK293, 293, A549, Hep G2, HCT116, LoVo, GM12878, LNCaP, K562")
_PAPER_TISSUES = _keys("liver, peripheral blood, primary prostate cancer, blood, breast, bone marrow, kidney")


@dataclass(frozen=True)
class _Experiment:
    accession: str
    genome: str
    antigen_class: str
    antigen: str
    cell_class: str
    cell_type: str
    peaks: int
    """At q < 1e-5."""
    authors_tissue: str

    @classmethod
    def of(cls, cells: list[str]) -> Self:
        accession, genome, antigen_class, antigen, cell_class, cell_type, _, log = cells[:8]
        peaks = log.rpartition(",")[2]
        tissue = next((cell[7:] for cell in cells[9:] if cell[:7].lower() == "tissue="), "")
        count = int(peaks) if peaks.isdecimal() else 0
        return cls(accession, genome, antigen_class, antigen, cell_class, cell_type, count, tissue)

    @property
    def is_in_the_paper(self) -> bool:
        """ChIP-seq of any class of region-set2vec's three tasks."""
        return self.antigen_class in _PROTEINS and (
            column_key(self.antigen) in _PAPER_TARGETS
            or column_key(self.cell_type) in _PAPER_CELLS
            or column_key(self.authors_tissue) in _PAPER_TISSUES
        )

    def entry(self, base_url: str, threshold: str) -> Entry:
        return Entry(
            file=f"{base_url}/{self.genome}/eachData/bed{threshold}/{self.accession}.{threshold}.bed",
            genome=self.genome,
            sample=self.accession,
            accession=self.accession,
            target=OPEN_CHROMATIN if self.antigen_class in _ACCESSIBILITY else _known(self.antigen),
            biosample=_known(self.cell_type),
            tissue=_known(self.cell_class).lower(),
        )


def entries(
    table: Path, base_url: str, *, genome: str, threshold: str, min_peaks: int, paper: bool
) -> list[Entry]:
    """Input controls, methylation and unclassified antigens are left out."""
    return [
        experiment.entry(base_url, threshold)
        for experiment in _experiments(table)
        if experiment.antigen_class in _PROTEINS + _ACCESSIBILITY
        and genome_name(experiment.genome) == genome
        and experiment.peaks >= min_peaks
        and (experiment.is_in_the_paper or not paper)
    ]


def _experiments(table: Path) -> Iterator[_Experiment]:
    """The table has hundreds of megabytes, and quotes and stray bytes in the authors' text."""
    found = False
    opener = gzip.open if table.suffix == ".gz" else open
    try:
        with opener(table, "rt", encoding="utf-8-sig", errors="replace") as lines:
            for cells in ([cell.strip() for cell in line.split("\t")] for line in lines):
                if len(cells) >= 8 and _ACCESSION.fullmatch(cells[0]):
                    found = True
                    yield _Experiment.of(cells)
    except (OSError, EOFError) as error:
        raise InputError("unreadable_file", f"{str(table)!r} cannot be read: {error}.") from None
    if not found:
        raise InputError(
            "not_a_table",
            f"{str(table)!r} is not ChIP-Atlas's experimentList.tab, whose tab-separated rows start "
            "with an accession such as SRX097088.",
        )


def _known(label: str) -> str:
    return "" if label.lower() in _UNKNOWN else label
