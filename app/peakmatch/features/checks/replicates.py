"""Files that the sheet calls replicates, and that are not alike."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from peakmatch.features.checks.likeness import Likeness
from peakmatch.features.checks.vocabulary import SPECIES
from peakmatch.labels import value_key
from peakmatch_client.checks import FileCheck, FileEvidence, Finding

UNLIKE = 0.2
CLOSER_BY = 0.1


def replicates(
    files: list[FileCheck], evidence: Sequence[FileEvidence], likeness: Likeness
) -> Iterator[Finding]:
    """Files of one sample are a group; any other file stays in the group of its labels."""
    samples = defaultdict(list)
    for row, file in enumerate(evidence):
        if file.replicate_of:
            samples[value_key(file.replicate_of)].append(row)
    seen: set[frozenset[int]] = set()
    for rows in (rows for rows in samples.values() if len(rows) > 1):
        for row in rows:
            files[row].group = evidence[row].replicate_of
        for finding in _of_another_kind(files, evidence, rows):
            seen.add(frozenset(finding.rows))
            yield finding
    for finding in _unlike(files, likeness):
        if frozenset(finding.rows) not in seen:
            seen.add(frozenset(finding.rows))
            yield finding


def _of_another_kind(
    files: list[FileCheck], evidence: Sequence[FileEvidence], rows: list[int]
) -> Iterator[Finding]:
    """Replicates that are confidently different in a label that the sheet leaves out: one must be wrong."""
    blamed: set[int] = set()
    for key in (SPECIES, *files[rows[0]].unchecked):
        paths = {row: tuple(text.split(" > ")) for row in rows if (text := evidence[row].confident.get(key))}
        times = Counter(paths.values())
        support = {path: sum(n for other, n in times.items() if _nested(path, other)) for path in times}
        example = {path: row for row, path in paths.items()}
        for row, path in paths.items():
            rivals = [
                other for other in times if not _nested(path, other) and support[other] >= support[path]
            ]
            if rivals and row not in blamed:
                rival = max(rivals, key=support.__getitem__)
                mate = example[rival]
                odd = [row] if support[rival] > support[path] else sorted({row, mate} - blamed)
                blamed.update(odd)
                first, second = (paths[at][-1] for at in sorted((row, mate)))
                message = f"are replicates in the sheet, but look like {first} and {second}."
                yield Finding.of("replicates", files, (row, mate), message, suspects=odd, verdict="conflicts")


def _nested(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    return first[: len(second)] == second[: len(first)]


def _unlike(files: list[FileCheck], likeness: Likeness) -> Iterator[Finding]:
    """One tissue and mark in two species are no replicates."""
    keys = [
        value_key(f"{file.group} {file.input.species}") if file.group and file.input else "" for file in files
    ]
    grouped, group = np.array(keys) != "", np.unique(keys, return_inverse=True)[1]
    conflicts = np.array([any(check.verdict == "conflicts" for check in file.checks) for file in files])
    agrees = np.array([file.verdict == "agrees" for file in files]) & ~conflicts
    for row in np.flatnonzero(grouped).tolist():
        # A file that is known to be wrong casts no doubt on the others.
        others = grouped & (np.arange(len(files)) != row) & (conflicts[row] | ~conflicts)
        mates = others & (group == group[row])
        contradicted = conflicts[row] and (mates & agrees).any()
        if not (nearest := likeness.nearest(row, mates & agrees if contradicted else mates)):
            continue
        mate, own = nearest
        stranger, theirs = likeness.nearest(row, others & ~mates) or (row, 0)
        if theirs > max(own + CLOSER_BY, UNLIKE):
            why = f"{files[row].name} is closer to {files[stranger].name} ({theirs:.2f})"
        elif contradicted:
            why = f"only {files[mate].name} is what the labels say"
        elif own < UNLIKE:
            why = "they share few peaks"
        else:
            continue
        message = f"are labelled as replicates but disagree (correlation {own:.2f}): {why}."
        suspects = [row] if contradicted or mates.sum() > 1 else sorted((row, mate))
        yield Finding.of("replicates", files, (row, mate), message, suspects=suspects)
