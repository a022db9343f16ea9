"""`peakmatch check` on held-out files: with their true labels, and with swaps planted among them."""

from collections import Counter
from collections.abc import Iterator

from peakmatch.evaluation.fold import Fold
from peakmatch.features.checks import pairs, verdicts
from peakmatch.features.checks.vocabulary import Vocabulary
from peakmatch_client.checks import FileEvidence

RUN_FILES = 12


def plant(fold: Fold) -> None:
    sheet = _Sheet(fold)
    _note_true_labels(fold, sheet)
    for label, pool, rows in _pools(fold):
        values = fold.corpus.column(label)
        for row in rows:
            rng = fold.rng(f"swaps {label} {pool}", row)
            if partners := [other for other in rows if values[other] != values[row]]:
                pair = [row, int(rng.choice(partners))]
                others = rng.permutation([other for other in fold.held_out if other not in pair])[
                    : RUN_FILES - 2
                ]
                fold.note("swaps", label=label, pool=pool, **sheet.swap(label, pair, others.tolist()))


def _pools(fold: Fold) -> Iterator[tuple[str, str, list[int]]]:
    for task, rows in fold.tasks.items():
        yield task.label, f"{task.name} task", rows
    for label in fold.setup.plan.labels:
        values = fold.corpus.column(label)
        rows = [row for row in fold.held_out if values[row]]
        covered = any(task.label == label and scored == rows for task, scored in fold.tasks.items())
        if label != fold.split.grouped_by and not covered:
            yield label, "all files", rows


class _Sheet:
    def __init__(self, fold: Fold) -> None:
        self._fold, self._vocabulary = fold, Vocabulary(fold.bundle)
        self.true = {row: self._checked(row, {}) for row in fold.held_out}

    def _checked(self, row: int, changes: dict[str, str]) -> FileEvidence:
        fold = self._fold
        if (fingerprint := fold.fingerprint(row)) is None:
            return verdicts.unread(str(row), "refused", "The file was refused.")
        labels = fold.corpus.samples[row].labels | changes
        stated = {key: labels[key] for key in fold.setup.plan.labels if key in labels}
        return verdicts.check_file(fold.bundle, self._vocabulary, fingerprint, str(row), stated)

    def swap(self, label: str, pair: list[int], others: list[int]) -> dict[str, bool]:
        """Only one column is exchanged, and only that column's verdict counts."""
        values = [self._fold.corpus.samples[row].labels[label] for row in reversed(pair)]
        swapped = [self._checked(row, {label: value}) for row, value in zip(pair, values, strict=True)]
        result = pairs.compare(swapped + [self.true[row] for row in others])
        found = [check.verdict for file in result.files[:2] for check in file.checks if check.key == label]
        return {
            "known": all(check.read_as for file in swapped for check in file.checks if check.key == label),
            "found": "conflicts" in found,
            "both_conflict": found.count("conflicts") == 2,
            "named": any(finding.kind == "swap" and finding.rows == [0, 1] for finding in result.findings),
            "one_agrees": "agrees" in found,
        }


def _note_true_labels(fold: Fold, sheet: _Sheet) -> None:
    evidence = list(sheet.true.values())
    for start in range(0, len(evidence), pairs.MAX_FILES):
        files = pairs.compare(evidence[start : start + pairs.MAX_FILES]).files
        sizes = Counter(file.group for file in files if file.group)
        for file in files:
            kinds = {finding.kind for finding in file.findings}
            found = {kind: kind in kinds for kind in ("swap", "replicates", "duplicate")}
            fold.note(
                "unswapped",
                row=int(file.file),
                verdict=file.verdict,
                conflicting=[check.key for check in file.checks if check.verdict == "conflicts"],
                replicated=sizes[file.group or ""] > 1,
                **found,
            )
