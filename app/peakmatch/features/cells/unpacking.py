"""Matrices as they are downloaded: in a zip or a tar, or as a compressed HDF5 file."""

import tarfile
import zipfile
from pathlib import Path
from typing import IO

from peakmatch.errors import LimitError
from peakmatch.features.cells.matrix import Limits, bad_matrix
from peakmatch.features.cells.matrix_market import open_text
from peakmatch_client.cell_files import is_part_of_matrix

_HDF5 = (b"\x89HDF", b"MuData")
_TAR_MAGIC = slice(257, 262)
_PIECE_BYTES = 1 << 20
_MOST_MEMBERS = 1000


def unpacked(path: Path, folder: Path, limits: Limits) -> Path:
    """`path` itself, or else the file or the folder that it unpacks to in `folder`."""
    if path.is_dir():
        return path
    with open_text(path) as file, path.open("rb") as saved:
        head = file.read(_TAR_MAGIC.stop)
        is_compressed = head != saved.read(len(head))
    target = _Folder(folder, limits)
    if head.startswith(_HDF5) and is_compressed:
        with open_text(path) as file:
            target.add("cells.h5", file)
    elif head.startswith(b"PK"):
        _unzip(path, target, limits)
    elif head[_TAR_MAGIC] == b"ustar":
        _untar(path, target, limits)
    else:
        return path
    files = list(folder.iterdir())
    return files[0] if len(files) == 1 and files[0].suffix.lower().startswith(".h5") else folder


class _Folder:
    """Flat, so that no member's name decides where anything is written."""

    def __init__(self, path: Path, limits: Limits) -> None:
        self._path, self._limits, self._written = path, limits, 0

    def add(self, name: str, content: IO[bytes]) -> None:
        if (path := self._path / Path(name).name).exists():
            raise bad_matrix(f"The archive has {path.name} twice. Put one filtered matrix in it")
        with path.open("wb") as file:
            while piece := content.read(_PIECE_BYTES):
                self._written += file.write(piece)
                self._limits.check_unpacked(self._written)


def _unzip(path: Path, target: _Folder, limits: Limits) -> None:
    with zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if _is_wanted(member.filename)]
        _check_members(len(members))
        limits.check_unpacked(sum(member.file_size for member in members))
        for member in members:
            if member.flag_bits & 1:
                raise bad_matrix("The zip is under a password. Unpack it first")
            with archive.open(member) as content:
                target.add(member.filename, content)


def _untar(path: Path, target: _Folder, limits: Limits) -> None:
    with open_text(path) as file, tarfile.open(fileobj=file, mode="r|") as archive:
        for number, member in enumerate(archive):
            _check_members(number)
            limits.check_unpacked(member.offset_data + member.size)
            if member.isfile() and _is_wanted(member.name) and (content := archive.extractfile(member)):
                target.add(member.name, content)


def _is_wanted(member: str) -> bool:
    path = Path(member)
    return is_part_of_matrix(path.name) or (path.suffix.lower().startswith(".h5") and path.name[0] != ".")


def _check_members(members: int) -> None:
    if members > _MOST_MEMBERS:
        raise LimitError("too_large", "The archive holds too many files. Put one filtered matrix in it.")
