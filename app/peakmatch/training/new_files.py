"""The rows of a sheet that an atlas lacks, with their fingerprints kept on disk."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path

from isal import isal_zlib

from peakmatch.analysis.fingerprint import MIN_PEAKS, Fingerprint, fingerprint
from peakmatch.errors import InputError
from peakmatch.labels import column_key
from peakmatch.labels.schema import label_of
from peakmatch.models.bundle import Bundle
from peakmatch.progress import Progress, in_parallel
from peakmatch.regions.reading import load_bytes
from peakmatch.sheets.reading import SheetRow
from peakmatch.training.corpus import EXCLUDE, Sample
from peakmatch.training.stages import digest, file_state

_is_series = re.compile(r"gse\d+|[sed]rp\d+|prj[a-z]{2}\d+|e-[a-z]{4}-\d+|e\d{3}|tcga-[a-z]+").fullmatch
"""Accessions of whole studies, epigenomes and cohorts."""


@dataclass(frozen=True)
class LeftOut:
    row: SheetRow
    reason: str
    failed: bool = False
    """Whether something is wrong with it, as opposed to its being in the atlas already, or excluded."""


@dataclass(frozen=True)
class NewFile:
    sample: Sample
    species: str
    has_signal: bool
    profile_hash: bytes
    kept: Path

    def fingerprint(self) -> Fingerprint:
        return Fingerprint.from_bytes(self.kept.read_bytes())


def relabelled(rows: Sequence[SheetRow], bundle: Bundle, ignore: Collection[str]) -> list[SheetRow]:
    """With the stated labels alone, under the atlas's names: `Cell line` is its `biosample`."""
    known = {
        column_key(key): key for species in bundle.species.values() for key in species.atlas.references.labels
    }
    ignored = set(map(column_key, ignore))
    names = {
        column: known.get(column_key(column), column)
        for column in dict.fromkeys(column for row in rows for column in row.stated)
        if column_key(column) not in ignored
    }
    for column in names:
        if column_key(column) not in known and label_of(column) not in names.values():
            names[column] = label_of(column)
    return [
        replace(
            row,
            labels={names[column]: value for column, value in row.stated.items() if column in names},
            missing=frozenset(),
        )
        for row in rows
    ]


def new_files(
    rows: Sequence[SheetRow],
    bundle: Bundle,
    folder: Path,
    *,
    genome: str | None,
    progress: Progress,
    leave_out: Callable[[LeftOut], None],
) -> list[NewFile]:
    """A fingerprint that an earlier run left in `folder` is used again, unless its file has changed."""
    by_accession, by_profile = _by_accession(rows, bundle), _by_profile(bundle)

    def attempt(row: SheetRow) -> NewFile | LeftOut:
        if reason := row.labels.get(EXCLUDE):
            return LeftOut(row, f"Excluded: {reason}")
        if same := by_accession.get(_accession(row.labels.get("accession"))):
            return LeftOut(row, f"Already in the atlas: {same} has its accession.")
        try:
            return _read(row, bundle, folder, row.genome or genome)
        except InputError as error:
            return LeftOut(row, error.message, failed=True)

    files = []
    for row, outcome in zip(rows, in_parallel(attempt, rows, progress, "Embedding files"), strict=True):
        if isinstance(outcome, LeftOut):
            leave_out(outcome)
        elif same := by_profile.get((outcome.species, outcome.profile_hash)):
            leave_out(LeftOut(row, f"Already in the atlas: {same} covers the same regions."))
        else:
            by_profile[outcome.species, outcome.profile_hash] = f"line {row.line}"
            files.append(outcome)
    return files


def _accession(text: str | None) -> str:
    return (text or "").casefold()


def _by_accession(rows: Sequence[SheetRow], bundle: Bundle) -> dict[str, str]:
    """The references' ids. An accession that several files share does not say which of them a file is."""
    pairs = [
        (_accession(references.accessions[row]), references.ids[row])
        for references in (species.atlas.references for species in bundle.species.values())
        for row in references.accessions.codes.nonzero()[0].tolist()
    ]
    in_atlas = Counter(accession for accession, _ in pairs)
    in_sheet = Counter(_accession(row.labels.get("accession")) for row in rows)
    return {
        accession: identifier
        for accession, identifier in pairs
        if in_atlas[accession] == in_sheet[accession] == 1 and not _is_series(accession)
    }


def _by_profile(bundle: Bundle) -> dict[tuple[str, bytes], str]:
    return {
        (name, sha256(profile).digest()): species.atlas.references.ids[row]
        for name, species in bundle.species.items()
        for row, profile in enumerate(species.atlas.profiles)
    }


def _read(row: SheetRow, bundle: Bundle, folder: Path, genome: str | None) -> NewFile:
    if row.failure:
        raise row.failure
    kept = folder / digest([file_state(row.path), genome])
    if (found := _kept(kept)) is None:
        found = fingerprint(bundle, load_bytes(row.path), genome=genome)
        kept.write_bytes(found.to_bytes())
    # A small file is a true if shallow experiment. Any other doubt says that its labels would mislead.
    if found.doubts and found.input.regions >= MIN_PEAKS:
        raise InputError("no_experiment", " ".join(found.doubts))
    sample = Sample(row.path, row.labels, bundle.assemblies[found.genome], None)
    profile_hash = sha256(found.profile.data).digest()
    return NewFile(sample, bundle.of(found).name, found.input.has_signal, profile_hash, kept)


def _kept(path: Path) -> Fingerprint | None:
    """None, too, for one that an interruption cut short."""
    with suppress(FileNotFoundError, isal_zlib.error):  # type: ignore[arg-type]  # isal's stubs
        return Fingerprint.from_bytes(path.read_bytes())
    return None
