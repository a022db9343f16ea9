import shutil
import sys
import uuid
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

import httpx
import pytest

from peakmatch.examples import example_peaks
from peakmatch.models.bundle import SHIPPED_BUNDLE, Bundle
from peakmatch.service.access import create_key
from peakmatch.service.core import Service
from peakmatch.settings import Settings
from tests.browser.needs import missing, playwright
from tests.servers import PATIENCE, Process, free_port, serving

HERE = Path(__file__).parent
PATIENCE_MS = 1000 * PATIENCE
NO_OTHER_HOSTS = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
JBROWSE = HERE / "node_modules/@jbrowse/react-app2/dist/react-app.umd.production.min.js"


@dataclass
class Account:
    url: str
    owner: str
    key: str
    http: httpx.Client


@pytest.fixture(scope="package")
def chromium():
    """The one on PATH, or else the one that `playwright install` fetched."""
    api = playwright()
    api.expect.set_options(timeout=PATIENCE_MS)
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    with ExitStack() as stack:
        try:
            driver = stack.enter_context(api.sync_playwright())
            browser = driver.chromium.launch(executable_path=program, args=[NO_OTHER_HOSTS])
        except (api.Error, OSError) as error:
            missing(f"needs a Chromium that playwright can start: {error}")
        yield browser


class Site(Process):
    """Somebody's web site, on another origin than peakmatch's, with genome browsers and a peak file."""

    def __init__(self, folder):
        port = free_port()
        self.folder, self.url = folder, f"http://127.0.0.1:{port}"
        super().__init__([sys.executable, "-m", "http.server", "-b", "127.0.0.1", "-d", folder, port])

    def is_ready(self):
        with suppress(httpx.TransportError):
            return httpx.get(self.url, trust_env=False).is_success


@pytest.fixture(scope="package")
def site(chromium, tmp_path_factory):
    folder = shutil.copytree(HERE / "site", tmp_path_factory.mktemp("site"), dirs_exist_ok=True)
    (igv,) = Path(files("peakmatch.web") / "static/vendor").glob("igv-*.js")
    shutil.copy(igv, folder / "igv.js")
    bundle = Bundle.load(SHIPPED_BUNDLE).first
    for name, assembly in bundle.assemblies.items():
        sizes = "".join(f"{chromosome}\t{length}\n" for chromosome, length in assembly.lengths.items())
        (folder / f"{name}.sizes").write_text(sizes)
    (folder / "ensembl.sizes").write_text((folder / "hg19.sizes").read_text().replace("chr", ""))
    # More than the 10,000 features that igv.js samples for its whole-genome view.
    peaks = example_peaks(bundle, genome="hg19", target="CTCF", biosample="GM12878", peaks=12_000)
    (folder / "peaks.narrowPeak").write_bytes(peaks)
    with Site(folder) as running:
        yield running


@pytest.fixture(scope="package")
def jbrowse_site(site):
    if not JBROWSE.exists():
        missing("needs JBrowse 2: run `npm ci` in tests/browser")
    shutil.copy(JBROWSE, site.folder / "jbrowse.js")
    return site


@pytest.fixture(scope="package")
def peak_file(site):
    return site.folder / "peaks.narrowPeak"


@pytest.fixture(scope="package")
def peaks_of(chromium):
    """The text of a small synthetic file."""
    bundle = Bundle.load(SHIPPED_BUNDLE)

    @cache
    def text(target="CTCF", biosample="K562", seed=0, genome="hg19", peaks=6000):
        given = {"target": target, "biosample": biosample, "seed": seed, "genome": genome, "peaks": peaks}
        return example_peaks(bundle, **given).decode()

    return text


@pytest.fixture(scope="package")
def server(site, tmp_path_factory):
    """It has no keys, and nothing is stored in it."""
    with serving(tmp_path_factory.mktemp("open"), cors_origins=site.url) as running:
        yield running


@pytest.fixture(scope="package")
def keyed_server(site, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("keyed"), cors_origins=site.url) as running:
        yield running


@pytest.fixture
def new_account(keyed_server):
    """Each is a new owner, whom privacy keeps apart from those of other tests."""

    def create():
        with Service(Settings(home=keyed_server.env["PEAKMATCH_HOME"])) as service:
            key = create_key(service, owner := uuid.uuid4().hex[:12])
        return Account(keyed_server.url, owner, key, keyed_server.client(key))

    return create


@pytest.fixture
def account(new_account):
    return new_account()


@pytest.fixture
def page(chromium):
    """A tab that fails its test on an uncaught error, a policy breach, or a request to another host."""
    faults = []

    def check_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "blob:", "data:")) or "pm_" in request.url:
            faults.append(request.url)

    with chromium.new_context(viewport={"width": 1360, "height": 900}) as context:
        context.set_default_timeout(PATIENCE_MS)
        tab = context.new_page()
        tab.on("request", check_request)
        tab.on("pageerror", lambda error: faults.append(error.stack))
        tab.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        yield tab
    assert not faults
