import pytest

from peakmatch.examples import example_peaks
from peakmatch.models.bundle import SHIPPED_BUNDLE, Bundle
from peakmatch_client import Client
from tests.servers import serving


@pytest.fixture(scope="module")
def bundle():
    return Bundle.load(SHIPPED_BUNDLE).first


@pytest.fixture(scope="session")
def sdk_server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("sdk") / "home", max_upload_bytes=2_000_000) as server:
        server.key = server.create_key("sdk", "admin")
        yield server


@pytest.fixture
def client(sdk_server):
    with Client(sdk_server.url, api_key=sdk_server.key) as client:
        yield client


@pytest.fixture(scope="module")
def peak_file(bundle, tmp_path_factory):
    """narrowPeak, with no comment or header."""
    path = tmp_path_factory.mktemp("peaks") / "example.narrowPeak"
    path.write_bytes(example_peaks(bundle, peaks=5000).partition(b"\n")[2])
    return path
