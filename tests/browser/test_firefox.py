"""The main flow in a stock Firefox, which Playwright cannot drive."""

import shutil
from contextlib import suppress
from socket import create_connection

import pytest

from tests.browser.driving import SHOWN, essence
from tests.browser.needs import missing
from tests.servers import PATIENCE, Process, free_port, wait_until

pytestmark = pytest.mark.filterwarnings("ignore:.*telnetlib")  # Marionette imports it

TRACKS = "return document.querySelector('main .igv')?.shadowRoot?.querySelectorAll('.igv-track-label').length"


class Firefox(Process):
    def __init__(self, program, folder):
        self.port = free_port()
        preferences = {
            "marionette.port": self.port,
            "browser.download.folderList": 2,
            "browser.download.dir": f'"{folder}"',
            "network.dns.disabled": "true",  # or it would call home
        }
        (folder / "user.js").write_text("".join(f'user_pref("{k}", {v});\n' for k, v in preferences.items()))
        super().__init__([program, "--headless", "--marionette", "--no-remote", "--profile", folder])

    def is_ready(self):
        with suppress(OSError), create_connection(("127.0.0.1", self.port)):
            return True


@pytest.fixture
def firefox(tmp_path):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        missing("needs Firefox")
    from marionette_driver.marionette import Marionette

    with Firefox(program, tmp_path) as running:
        browser = Marionette(port=running.port)
        browser.start_session({"strictFileInteractability": False}, timeout=PATIENCE)
        browser.timeout.implicit = PATIENCE
        yield browser
        browser.delete_session()


def test_a_file_is_identified_explained_and_kept_in_firefox(firefox, server, peak_file, tmp_path):
    def find(selector):
        return firefox.find_element("css selector", selector)

    expected = essence(server.http.post("/v1/search", content=peak_file.read_bytes()).json())
    firefox.navigate(server.url)
    find("input[type=file]").send_keys(str(peak_file))
    find("[data-kind=target] button").click()
    find(".why table")
    firefox.refresh()
    find(".why table")
    assert firefox.execute_script(f"return ({SHOWN})(document.querySelector('.results'))") == expected
    wait_until(lambda: firefox.execute_script(TRACKS) == 8, "the tracks")
    for title in ("Map", "Genome view"):
        find(f"[aria-label='{title} PNG']").click()
        saved = tmp_path / f"{title.lower().replace(' ', '-')}.png"
        wait_until(lambda saved=saved: saved.exists() and saved.read_bytes()[1:4] == b"PNG", saved.name)
