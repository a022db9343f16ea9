"""What is to be scored, and how the files are split."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from peakmatch.errors import InputError
from peakmatch.fitting.classes import class_columns
from peakmatch.training.corpus import EXCLUDE, Corpus
from peakmatch.training.pipeline import MIN_FILES, predicted_columns
from peakmatch.training.settings import TrainingSettings

# A sheet with a `tasks` column and both fold columns asks for these: label, fold column, group column.
SCORED_TASKS = {
    "mark": ("target", "biosample_fold", "biosample"),
    "cell": ("biosample", "experiment_fold", "experiment"),
    "tissue": ("tissue", "biosample_fold", "biosample"),
}
STUDIES, STUDY_FOLD = "studies", "study_fold"
_TASK_COLUMNS = frozenset({"tasks", "biosample_fold", "experiment_fold"})


@dataclass(frozen=True)
class SplitOptions:
    group: str | None = None
    fold_column: str | None = None
    folds: int = 5
    tasks: tuple[str, ...] = ()
    """The tasks to run; empty means all."""
    only_folds: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Task:
    name: str
    label: str
    scored: NDArray[np.bool_]
    classes: list[str]

    @property
    def by(self) -> str:
        """The search space that suits its label."""
        return "origin" if self.label in ("biosample", "tissue") else "experiment"


@dataclass(frozen=True, eq=False)
class Split:
    name: str
    fold: NDArray[np.str_]
    """Files with a blank always train."""
    group: NDArray[np.int64]
    """Files of one group are not independent, so intervals resample whole groups."""
    grouped_by: str | None
    tasks: list[Task] = field(default_factory=list)

    @property
    def folds(self) -> list[str]:
        return sorted(set(self.fold.tolist()) - {""}, key=lambda name: (len(name), name))


@dataclass(frozen=True, eq=False)
class Plan:
    corpus: Corpus
    """Without the columns that define tasks and folds, so that no fit can see them."""
    labels: list[str]
    tasks: dict[Task, Split]
    """Those to report. A fold scores all tasks of its split, so that another run can use its results."""
    warnings: list[str]

    @property
    def splits(self) -> list[Split]:
        return list(dict.fromkeys(self.tasks.values()))

    @property
    def excluded(self) -> NDArray[np.bool_]:
        """The files that never train, and are scored all the same."""
        return self.corpus.column(EXCLUDE) != ""


def make_plan(corpus: Corpus, options: SplitOptions, settings: TrainingSettings) -> Plan:
    group, fold_column = (_column(corpus, name) for name in (options.group, options.fold_column))
    hidden = _TASK_COLUMNS | {STUDY_FOLD, fold_column}
    samples = [
        replace(sample, labels={key: value for key, value in sample.labels.items() if key not in hidden})
        for sample in corpus.samples
    ]
    blind = replace(corpus, samples=samples)
    labels = predicted_columns(blind, settings)
    splits = [] if group or fold_column or settings.labels else _fixed_splits(corpus, labels)
    if not splits:
        group = group or ("experiment" if "experiment" in _columns(corpus) else None)
        splits = [
            _given(corpus, fold_column, group) if fold_column else _drawn(corpus, group, options, settings)
        ]
        # A split by biosample leaves no biosample to recognise.
        for label in (label for label in labels if label != group):
            _add_task(splits[0], corpus, label, label, np.ones(len(corpus), np.bool_))
    plan = Plan(blind, labels, _chosen(splits, options.tasks), [])
    if unknown := set(options.only_folds) - {fold for split in plan.splits for fold in split.folds}:
        offered = ", ".join(plan.splits[0].folds)
        raise InputError("bad_folds", f"There is no fold {min(unknown)!r}. The folds are: {offered}.")
    for split in plan.splits:
        _require_trainable(plan, split)
    return replace(plan, warnings=[text for split in plan.splits for text in _leaks(plan, split)])


def _balanced_batches(member: NDArray[np.int64], batches: int, rng: np.random.Generator) -> NDArray[np.int64]:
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


def _fixed_splits(corpus: Corpus, labels: Sequence[str]) -> list[Split]:
    """Other studies, and the tasks within the atlas, where the sheet has their columns."""
    splits: dict[str, Split] = {}
    if STUDY_FOLD in _columns(corpus):
        study = "study" if "study" in _columns(corpus) else STUDY_FOLD
        split = splits[STUDY_FOLD] = Split(
            STUDY_FOLD, corpus.column(STUDY_FOLD), _groups(corpus, study), study
        )
        called = np.isin(corpus.column("peaks"), ["", "called"])
        for label in labels:
            _add_task(split, corpus, f"{STUDIES}: {label}", label, called & (split.fold != ""))
    named = [{name.strip().lower() for name in cell.split(",")} for cell in corpus.column("tasks").tolist()]
    for name, (label, fold_column, group) in SCORED_TASKS.items():
        if label in labels and set(_columns(corpus)) >= _TASK_COLUMNS:
            split = splits.setdefault(fold_column, _given(corpus, fold_column, group))
            _add_task(split, corpus, name, label, np.array([name in names for names in named]))
    return list(splits.values())


def _add_task(split: Split, corpus: Corpus, name: str, label: str, wanted: NDArray[np.bool_]) -> None:
    if (scored := wanted & (corpus.column(label) != "")).any():
        split.tasks.append(Task(name, label, scored, sorted(set(corpus.column(label)[scored].tolist()))))


def _chosen(splits: list[Split], wanted: Sequence[str]) -> dict[Task, Split]:
    tasks, names = (
        {task: split for split in splits for task in split.tasks},
        {name.strip().lower() for name in wanted},
    )
    if not tasks:
        raise InputError(
            "no_tasks", "Nothing to score. Name a column of classes, other than the group, with --label."
        )
    asked_as = {task: STUDIES if task.name.startswith(f"{STUDIES}: ") else task.name for task in tasks}
    if unknown := names - set(asked_as.values()):
        offered = ", ".join(dict.fromkeys(asked_as.values()))
        raise InputError("unknown_task", f"There is no task {min(unknown)!r}. This sheet has: {offered}.")
    return {task: split for task, split in tasks.items() if asked_as[task] in names or not names}


def _groups(corpus: Corpus, column: str | None) -> NDArray[np.int64]:
    """A file with a blank goes with its experiment, or else stands alone."""
    keys = [
        labels.get(column or "") or f"\0{labels.get('experiment', row)}"
        for row, labels in enumerate(corpus.labels)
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
    fold = _balanced_batches(member, options.folds, np.random.default_rng(settings.seed)) + 1
    return Split(f"by {group or 'file'}", fold.astype(np.str_), member, group)


def _require_trainable(plan: Plan, split: Split) -> None:
    for fold in split.folds:
        rest = plan.corpus.take(np.flatnonzero((split.fold != fold) & ~plan.excluded))
        lacking = [label for label in plan.labels if label not in class_columns(rest.labels)]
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
    # Another study may well repeat an experiment, or use the same cells.
    columns = [split.grouped_by] if split.name == STUDY_FOLD else [split.grouped_by, "experiment"]
    if split.name != STUDY_FOLD and any(task.label == "tissue" for task in split.tasks):
        columns.append("biosample")
    for column in filter(None, dict.fromkeys(columns)):
        if spanning := _spanning(corpus.column(column).tolist(), split):
            found.append(
                f"The split ({split.name}) is not grouped by {column}: {len(spanning)} of its values, such "
                f"as {spanning[0]}, are in several folds. The scores will not hold for a new {column}."
            )
    contents = [sample.digest for sample in corpus.samples]
    if copies := _spanning(contents, split):
        names = [sample.path.name for sample in corpus.samples if sample.digest == copies[0]]
        found.append(f"Files with the same peaks are in several folds ({split.name}): {', '.join(names)}.")
    return found


def _spanning(values: list[str], split: Split) -> list[str]:
    folds = defaultdict(set)
    for value, fold in zip(values, split.fold.tolist(), strict=True):
        folds[value].add(fold)
    return [value for value, found in folds.items() if value and len(found) > 1]
