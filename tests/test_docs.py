"""The manual's `sh` and `python` examples run, page by page, and its links lead somewhere.

A `console` or `pycon` block is only shown: it installs something, never ends, or needs the reader's own data.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from peakmatch.examples import example_peaks
from tests.servers import PATIENCE, serving

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "sdk/README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
STRICT_SHELL = 'set -euo pipefail; curl() { command curl --fail --silent --show-error --noproxy "*" "$@"; }\n'


def page_name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.fixture(scope="module")
def readers_files(shipped, tmp_path_factory):
    """What the examples suppose that the reader has."""
    folder, rows = tmp_path_factory.mktemp("docs"), ["file,target,biosample"]
    names = ("a.bed", "b.bed", "c.bed", "peaks.narrowPeak")
    for name, (target, biosample) in zip(
        names, [("CTCF", "K562"), ("CTCF", "HeLa-S3"), ("POLR2A", "HeLa-S3"), ("POLR2A", "K562")], strict=True
    ):
        (folder / name).write_bytes(example_peaks(shipped, target=target, biosample=biosample, peaks=5000))
        rows.append(f"{name},{target},{biosample}")
    (folder / "samples.csv").write_text("\n".join(rows))
    return folder


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl on PATH")
@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=page_name)
def test_examples_run(page, readers_files, tmp_path):
    folder = shutil.copytree(readers_files, tmp_path / "work")
    with serving(tmp_path / "home") as server:
        env = server.env | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        for language, code in BLOCK.findall(page.read_text()):
            code = re.sub(r"http://(127\.0\.0\.1|localhost):8000", server.url, code)
            command = (
                ["bash", "-c", STRICT_SHELL + code] if language == "sh" else [sys.executable, "-c", code]
            )
            done = subprocess.run(command, cwd=folder, env=env, capture_output=True, timeout=PATIENCE)
            assert done.returncode == 0, f"{code}\n{done.stderr.decode()}"


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]
