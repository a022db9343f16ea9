from dataclasses import replace

import pytest

from peakmatch.training.genome_files import GenomeFiles
from peakmatch.training.pipeline import read_corpus
from tests.tiny_bundle import tiny_settings, write_tiny_sheet


@pytest.fixture(scope="package")
def sheet(tmp_path_factory):
    return write_tiny_sheet(tmp_path_factory.mktemp("evaluation"))


@pytest.fixture(scope="package")
def tiny(sheet):
    """The corpus and the reference genome."""
    return read_corpus(sheet, GenomeFiles())


@pytest.fixture(scope="package")
def settings():
    quick = tiny_settings()
    return replace(quick, universe_size=20_000, vae=replace(quick.vae, features=500, epochs=5))
