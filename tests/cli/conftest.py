import io
import json
import sys
from dataclasses import dataclass

import pytest

from peakmatch.cli.main import main
from peakmatch.examples import example_peaks
from peakmatch.models.bundle import SHIPPED_BUNDLE, Bundle
from tests.servers import serving


@dataclass
class Done:
    status: int
    out: str
    err: str

    @property
    def objects(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run a command in this process, which spares the start-up."""
    monkeypatch.setattr("peakmatch.cli.backends.tune_process", lambda: None)  # this process is pytest's
    for name in ("COLUMNS", "FORCE_COLOR", "PEAKMATCH_API_KEY"):
        monkeypatch.delenv(name, raising=False)

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["peakmatch", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as ended:
            main()
        (out, err), code = capsys.readouterr(), ended.value.code
        return Done(1, out, err + code) if isinstance(code, str) else Done(code or 0, out, err)

    return run


@pytest.fixture(scope="session")
def cli_server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("cli") / "home") as server:
        server.key = server.create_key("cli")
        yield server


@pytest.fixture
def remote(cli, cli_server, monkeypatch):
    """The options that send a command to the server."""
    monkeypatch.setenv("PEAKMATCH_API_KEY", cli_server.key)
    return "--server", cli_server.url


@pytest.fixture(scope="session")
def peak_files(tmp_path_factory):
    """Two sound files, one with a bad row, and one that holds no peaks."""
    folder, bundle = tmp_path_factory.mktemp("peaks"), Bundle.load(SHIPPED_BUNDLE)
    contents = {
        "k562.bed": example_peaks(bundle, peaks=5000),
        "gm.bed": example_peaks(bundle, peaks=5000, genome="hg19", target="CTCF", biosample="GM12878"),
        "damaged.bed": example_peaks(bundle, peaks=5000, seed=1) + b"chr1\t900\t100\n",
        "letter.txt": b"Dear colleague,\nthe peaks will follow.\n",
    }
    for name, data in contents.items():
        (folder / name).write_bytes(data)
    return {name.partition(".")[0]: folder / name for name in contents}
