import os
import tarfile
from pathlib import Path

import pytest
from hypothesis import settings

from peakmatch.models.bundle import SHIPPED_BUNDLE, Bundle

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

SHARED = Path(os.environ.get("PEAKMATCH_TEST_SHARED") or Path(__file__).resolve().parents[2] / "shared")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Where PEAKMATCH_TEST_SHARED names the real data, no test of it may skip."""
    report = yield
    uses_real_data = "shared" in getattr(item, "fixturenames", ())
    if report.skipped and uses_real_data and os.environ.get("PEAKMATCH_TEST_SHARED"):
        report.outcome, report.longrepr = "failed", f"A test of real files did not run: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def shared():
    """The folder of real data beside the checkout."""
    if not (SHARED / "real").is_dir():
        pytest.skip("needs the real peak files in ../shared, which are not part of the project")
    return SHARED


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PEAKMATCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    """Keep every test away from the user's own store."""
    monkeypatch.setenv("PEAKMATCH_HOME", str(tmp_path / "home"))
    for name in ("BUNDLE", "DATABASE_URL", "BROKER_URL", "STORAGE_URL"):
        monkeypatch.delenv(f"PEAKMATCH_{name}", raising=False)


@pytest.fixture(scope="session")
def shipped():
    """The human part of the shipped bundle. `shipped.bundle` is the whole."""
    return Bundle.load(SHIPPED_BUNDLE).first


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """What release 0.1.0 made and answered (see released/make_archive.py). Copy a store before opening it."""
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(Path(__file__).with_name("released") / "0.1.0.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder)
    return folder
