from functools import cache

import pytest

from peakmatch.examples import example_peaks
from peakmatch.models.bundle import SHIPPED_BUNDLE, Bundle
from tests.cli.conftest import cli, cli_server, remote

__all__ = ["cli", "cli_server", "remote"]

# A file's name, what it is, and what the sheet says. b and d are swapped; f repeats e.
RUN = [
    ("a.bed", ("H3K4me3", "K562", 0), "H3K4me3,K-562"),
    ("b.bed", ("H3K4me3", "K562", 1), "H3K36me3,A549"),
    ("c.bed", ("H3K36me3", "A549", 0), "anti-H3K36me3,a549"),
    ("d.bed", ("H3K36me3", "A549", 1), "H3K4me3,K562"),
    ("e.bed", ("H3K4me3", "HeLa-S3", 0), "promoter mark,HeLa"),
    ("f.bed", ("H3K4me3", "HeLa-S3", 0), "H3K4me3,<b>$my line$</b>"),
]


@pytest.fixture(scope="session")
def bundle():
    return Bundle.load(SHIPPED_BUNDLE).first


@pytest.fixture(scope="session")
def peaks(bundle):
    @cache
    def made(target, biosample, seed=0, size=15_000):
        return example_peaks(bundle, target=target, biosample=biosample, seed=seed, peaks=size)

    return made


@pytest.fixture(scope="session")
def sheet(peaks, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    for name, what, _ in RUN:
        (folder / name).write_bytes(peaks(*what))
    (folder / "letter.txt").write_text("Dear colleague,\nthe peaks will follow.\n")
    lines = ["File,Antibody,Cell_Line", *(f"{name},{labels}" for name, _, labels in RUN)]
    (folder / "sheet.csv").write_text("\n".join([*lines, "letter.txt,CTCF,K562", "gone.bed,CTCF,K562"]))
    return folder / "sheet.csv"
