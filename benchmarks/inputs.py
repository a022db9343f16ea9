"""The files that are timed: the user's own, and smaller, larger and messier ones made from them."""

import gzip
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from peakmatch.models.bundle import SHIPPED_BUNDLE, Bundle, SpeciesBundle
from peakmatch.sheets.reading import SheetRow, read_sheet
from tests.servers import environment


@dataclass
class Inputs:
    sheet: Path
    files: list[Path]
    scratch: Path
    venv: Path | None = None

    @cached_property
    def bundle(self) -> SpeciesBundle:
        return Bundle.load(SHIPPED_BUNDLE).first

    @cached_property
    def rows(self) -> list[SheetRow]:
        return read_sheet(self.sheet)

    def program(self, name: str) -> Path:
        return (self.venv or Path(sys.prefix)) / "bin" / name

    def environment(self, home: Path | None = None) -> dict[str, str]:
        """As a user has it: with bytecode kept, and by default no store."""
        unset = {"PYTHONDONTWRITEBYTECODE", "PYTHONPATH" if self.venv else ""}
        given = environment(home or self.scratch / "no-store")
        return {name: value for name, value in given.items() if name not in unset}

    def resized(self, peaks: int, path: Path | None = None) -> Path:
        """Rows of a file, by default the last. To make more than it has, copies are moved by up to 5 kb."""
        lines, rng = (
            gzip.decompress((path or self.files[-1]).read_bytes()).splitlines(),
            np.random.default_rng(0),
        )
        more = peaks > len(lines)
        chosen = np.sort(rng.choice(len(lines), peaks, replace=more)).tolist()
        rows = []
        for line, shift in zip(chosen, (more * rng.integers(0, 5000, peaks)).tolist(), strict=True):
            chrom, start, end, *rest = lines[line].split(b"\t", 3)
            moved = b"%d\t%d" % (int(start) + shift, int(end) + shift)
            rows.append(b"\t".join([chrom, moved, *rest]) + b"\n")
        return self.write(f"{peaks}-{path.name if path else 'peaks.gz'}", b"".join(rows))

    def sizes(self) -> list[Path]:
        return [self.resized(1000), *self.files, self.resized(1_000_000)]

    def messy(self, path: Path) -> Path:
        """With a title, a header, spaces for tabs, an exponent in every 100th row, and five bad rows."""
        rows = [line.split(b"\t") for line in gzip.decompress(path.read_bytes()).splitlines()]
        for fields in rows[::100]:
            fields[1] = b"%.9e" % int(fields[1])
        for at in range(5):
            rows.insert((at + 1) * len(rows) // 7, [b"chr1", b"NA", b"NA", *rows[0][3:]])
        top = b"Peaks of the second run\nchrom start end name score strand signalValue pValue qValue peak\n"
        return self.write(f"messy-{path.name}", top + b"".join(b" ".join(fields) + b"\n" for fields in rows))

    def write(self, name: str, text: bytes) -> Path:
        (self.scratch / name).write_bytes(gzip.compress(text, 6))
        return self.scratch / name
