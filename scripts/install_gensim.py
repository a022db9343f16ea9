"""Install gensim, which `train` and `cells` need, for the Python that runs this.

gensim 4.4 has no wheel for Python 3.14, and the C files in its source release do not compile there. Unless a
wheel is found, this has Cython write them anew, which takes a C++ compiler and a minute.
"""

import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

PIP = [sys.executable, "-m", "pip", "--quiet"]


def remove_lines(path: Path, word: str) -> None:
    lines = path.read_text(encoding="utf-8").splitlines(keepends=True)
    path.write_text("".join(line for line in lines if word not in line), encoding="utf-8")


def install_from_source(folder: Path) -> None:
    wanted = ["--no-deps", "--no-binary", "gensim", "gensim==4.4.0"]
    subprocess.run([*PIP, "download", "--dest", folder, *wanted], check=True)
    with tarfile.open(folder / "gensim-4.4.0.tar.gz") as archive:
        archive.extractall(folder)
    source = folder / "gensim-4.4.0"
    for cython in source.rglob("*.pyx"):
        for suffix in (".c", ".cpp"):
            cython.with_suffix(suffix).unlink(missing_ok=True)
    # The release lacks the Cython file of its edit distance, which word2vec does not use.
    remove_lines(source / "setup.py", "fastss")
    remove_lines(source / "gensim/similarities/__init__.py", "levenshtein")
    subprocess.run([*PIP, "install", source], check=True)


if subprocess.run(
    [*PIP, "install", "--only-binary", "gensim", "gensim>=4.4"], capture_output=True
).returncode:
    with tempfile.TemporaryDirectory() as scratch:
        install_from_source(Path(scratch))
