"""What is to be scored, and how the files are split."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from peakmatch.errors import InputError
from peakmatch.fitting.classes import class_columns
from peakmatch.training.corpus import Corpus
from peakmatch.training.pipeline import MIN_FILES, predicted_columns
from peakmatch.training.settings import TrainingSettings

# A sheet with a `tasks` column and both fold columns asks for these: label, fold column, group column.
SCORED_TASKS = {
    "mark": ("target", "biosample_fold", "biosample"),
    "cell": ("biosample", "experiment_fold", "experiment"),
    "tissue": ("tissue", "biosample_fold", "biosample"),
}
_TASK_COLUMNS = frozenset({"tasks", "biosample_fold", "experiment_fold"})


@dataclass(frozen=True)
class SplitOptions:
    group: str | None = None
    fold_column: str | None = None
    folds: int = 5
    tasks: tuple[str, ...] = ()
    """The tasks to run; empty means all."""


@dataclass(frozen=True, eq=False)
class Split:
    name: str
    fold: NDArray[np.str_]
    group: NDArray[np.int64]
    """Files of one group are not independent, so intervals resample whole groups."""
    grouped_by: str | None

    @property
    def folds(self) -> list[str]:
        return sorted(set(self.fold.tolist()), key=lambda name: (len(name), name))


@dataclass(frozen=True, eq=False)
class Task:
    name: str
    label: str
    split: Split
    scored: NDArray[np.bool_]
    classes: list[str]


@dataclass(frozen=True, eq=False)
class Plan:
    corpus: Corpus
    """Without the columns that define tasks and folds, so that no fit can see them."""
    labels: list[str]
    tasks: list[Task]
    warnings: list[str]

    @property
    def splits(self) -> list[Split]:
        return list(dict.fromkeys(task.split for task in self.tasks))


def make_plan(corpus: Corpus, options: SplitOptions, settings: TrainingSettings) -> Plan:
    group, fold_column = (_column(corpus, name) for name in (options.group, options.fold_column))
    hidden = _TASK_COLUMNS | {fold_column}
    visible = [{key: value for key, value in one.items() if key not in hidden} for one in corpus.labels]
    blind = Corpus([replace(one, labels=labels) for one, labels in zip(corpus.samples, visible, strict=True)])
    labels = predicted_columns(blind, settings)
    if set(_columns(corpus)) >= _TASK_COLUMNS and not (group or fold_column or settings.labels):
        tasks = _scored_tasks(corpus, labels)
    else:
        group = group or ("experiment" if "experiment" in _columns(corpus) else None)
        split = (
            _given(corpus, fold_column, group) if fold_column else _drawn(corpus, group, options, settings)
        )
        # A split by biosample leaves no biosample to recognise.
        scored = [label for label in labels if label != group]
        tasks = [_task(corpus, label, label, split, corpus.column(label) != "") for label in scored]
    plan = Plan(blind, labels, _chosen(tasks, options.tasks), [])
    for split in plan.splits:
        _require_trainable(corpus, split, labels)
    return replace(plan, warnings=[text for split in plan.splits for text in _leaks(plan, split)])


def balanced_batches(member: NDArray[np.int64], batches: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """Each file's batch. Files with one `member` stay together; the largest sets are placed first."""
    sizes, load = np.bincount(member), np.zeros(batches)
    batch = np.empty(len(sizes), dtype=np.int64)
    for number in np.lexsort((rng.random(len(sizes)), -sizes)):
        batch[number] = load.argmin()
        load[batch[number]] += sizes[number]
    return batch[member]


def _columns(corpus: Corpus) -> list[str]:
    return list(dict.fromkeys(key for labels in corpus.labels for key in labels))


def _column(corpus: Corpus, name: str | None) -> str | None:
    if name is not None and (name := name.strip().lower()) not in _columns(corpus):
        raise InputError(
            "bad_column", f"The sheet has no values under {name!r}. It has: {', '.join(_columns(corpus))}."
        )
    return name


def _scored_tasks(corpus: Corpus, labels: Sequence[str]) -> list[Task]:
    named = [{name.strip().lower() for name in cell.split(",")} for cell in corpus.column("tasks").tolist()]
    splits: dict[str, Split] = {}
    tasks = []
    for name, (label, fold_column, group) in SCORED_TASKS.items():
        scored = np.array([name in names for names in named]) & (corpus.column(label) != "")
        if scored.any() and label in labels:
            split = splits.setdefault(fold_column, _given(corpus, fold_column, group))
            tasks.append(_task(corpus, name, label, split, scored))
    return tasks


def _task(corpus: Corpus, name: str, label: str, split: Split, scored: NDArray[np.bool_]) -> Task:
    return Task(name, label, split, scored, sorted(set(corpus.column(label)[scored].tolist())))


def _chosen(tasks: list[Task], wanted: Sequence[str]) -> list[Task]:
    names = {name.strip().lower() for name in wanted}
    if not tasks:
        raise InputError(
            "no_tasks", "Nothing to score. Name a column of classes, other than the group, with --label."
        )
    if unknown := names - {task.name for task in tasks}:
        offered = ", ".join(task.name for task in tasks)
        raise InputError("unknown_task", f"There is no task {min(unknown)!r}. This sheet has: {offered}.")
    return [task for task in tasks if task.name in names or not names]


def _groups(corpus: Corpus, column: str | None) -> NDArray[np.int64]:
    """A file with a blank goes with its experiment, or else stands alone."""
    keys = [
        one.get(column or "") or f"\0{one.get('experiment', row)}" for row, one in enumerate(corpus.labels)
    ]
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    return np.array([numbers[key] for key in keys])


def _given(corpus: Corpus, column: str, group: str | None) -> Split:
    fold = corpus.column(column)
    if len(blank := np.flatnonzero(fold == "")):
        name = corpus.samples[blank[0]].path.name
        raise InputError("bad_folds", f"{name} has nothing under {column!r}. Give every file a fold.")
    return Split(column, fold, _groups(corpus, group), group if group in _columns(corpus) else None)


def _drawn(corpus: Corpus, group: str | None, options: SplitOptions, settings: TrainingSettings) -> Split:
    member = _groups(corpus, group)
    fold = balanced_batches(member, options.folds, np.random.default_rng(settings.seed)) + 1
    return Split(f"by {group or 'file'}", fold.astype(np.str_), member, group)


def _require_trainable(corpus: Corpus, split: Split, labels: Sequence[str]) -> None:
    for fold in split.folds:
        rest = corpus.take(np.flatnonzero(split.fold != fold))
        lacking = [label for label in labels if label not in class_columns(rest.labels)]
        if len(rest) < MIN_FILES or lacking:
            lack = (
                f"{len(rest)} files" if len(rest) < MIN_FILES else f"too few files or classes of {lacking[0]}"
            )
            raise InputError(
                "bad_folds",
                f"Leaving out fold {fold} ({split.name}) leaves {lack} to train on. "
                "Add files, split another way, or choose other labels with --label.",
            )


def _leaks(plan: Plan, split: Split) -> list[str]:
    """Every way in which the split lets a file's relatives into its training folds."""
    corpus, found = plan.corpus, []
    if split.grouped_by is None:
        found.append(
            f"The split ({split.name}) is not grouped: replicates may sit on both sides of it, which "
            "flatters every score. Name the column that ties files together with --group."
        )
    columns = [split.grouped_by, "experiment"]
    if any(task.split is split and task.label == "tissue" for task in plan.tasks):
        columns.append("biosample")
    for column in filter(None, dict.fromkeys(columns)):
        if spanning := _spanning(corpus.column(column).tolist(), split):
            found.append(
                f"The split ({split.name}) is not grouped by {column}: {len(spanning)} of its values, such "
                f"as {spanning[0]}, are in several folds. The scores will not hold for a new {column}."
            )
    contents = [hashlib.sha256(one.regions().start.tobytes()).hexdigest() for one in corpus.samples]
    if copies := _spanning(contents, split):
        names = [one.path.name for one, key in zip(corpus.samples, contents, strict=True) if key == copies[0]]
        found.append(f"Files with the same peaks are in several folds ({split.name}): {', '.join(names)}.")
    return found


def _spanning(values: list[str], split: Split) -> list[str]:
    folds = defaultdict(set)
    for value, fold in zip(values, split.fold.tolist(), strict=True):
        folds[value].add(fold)
    return [value for value, found in folds.items() if value and len(found) > 1]
