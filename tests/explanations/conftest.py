import pytest

from peakmatch.examples import example_peaks
from peakmatch.service.queries import Queries
from tests.cli.conftest import cli  # noqa: F401


@pytest.fixture(scope="session")
def queries(shipped):
    return Queries(shipped.bundle)


@pytest.fixture(scope="session")
def k562(shipped):
    return example_peaks(shipped, peaks=6000)


@pytest.fixture(scope="session")
def hela(shipped):
    return example_peaks(shipped, peaks=6000, genome="hg19", target="CTCF", biosample="HeLa-S3")
