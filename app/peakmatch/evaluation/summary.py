"""From the folds' raw records to the tables that both the JSON and the HTML report hold."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, f1_score

from peakmatch.evaluation.ablation import SHIPPED_VECTORS
from peakmatch.evaluation.fold import SHIPPED, WHOLE, Record
from peakmatch.evaluation.metrics import bootstrap_interval, calibration_error, paired_p, share
from peakmatch.evaluation.plan import STUDY_FOLD, Plan, Task
from peakmatch.labels import CANCER_LINE, hierarchy_of

Tables = dict[str, list[Record]]
Groups = Iterator[tuple[Record, pd.DataFrame]]

HEADLINE = "called peaks"
_LINEAR = ", linear head"


@dataclass(frozen=True, eq=False)
class Results:
    plan: Plan
    seed: int
    records: list[Record]

    def tables(self) -> Tables:
        """A table is empty where its part did not run."""
        builders = (
            *(
                other_studies,
                scores,
                scores_by_class,
                confidence,
                retrieval,
                ablation,
                robustness,
                thresholds,
            ),
            *(
                open_set,
                siblings,
                nonsense,
                assembly,
                swaps,
                false_alarms,
                perturbation,
                re_vae,
                folds,
                seconds,
            ),
        )
        return {build.__name__: list(build(self)) for build in builders}

    def groups(self, kind: str, *keys: str, **equal: object) -> Groups:
        """The records of a kind that have the `equal` values, split by `keys` in order of appearance."""
        if (rows := self._frames.get(kind)) is not None:
            for key, value in equal.items():
                rows = rows[rows[key] == value]
            for values, group in rows.groupby(list(keys), sort=False):
                yield dict(zip(keys, values, strict=True)), group

    def task(self, name: str) -> Task:
        return next(task for task in self.plan.tasks if task.name == name)

    def predictions(self) -> pd.DataFrame:
        """A row for each split, file and label; a task's choice stands beside the answer among all labels."""
        table = self._frames["answers"].query("method == @SHIPPED").drop(columns=["method", "record"])
        choices = self._frames.get(
            "choices", pd.DataFrame(columns=[*table, "task", "chosen", "method", "variant"])
        )
        choices = choices.query("method == @SHIPPED and variant == @WHOLE").rename(
            columns={"chosen": "task_choice"}
        )
        choices = choices.assign(label=choices.task.map({task.name: task.label for task in self.plan.tasks}))
        table = table.merge(choices[["split", "row", "label", "task", "task_choice"]], how="left")
        table.insert(0, "file", [str(self.plan.corpus.samples[row].path) for row in table.pop("row")])
        # A spreadsheet would run a label that starts like a formula.
        return table.replace(r"^([=+\-@])", r"'\1", regex=True)

    @cached_property
    def _frames(self) -> dict[str, pd.DataFrame]:
        names = {task.name for task in self.plan.tasks}
        kinds: dict[str, list[Record]] = {}
        for record in (record for record in self.records if record.get("task", min(names)) in names):
            kinds.setdefault(record["record"], []).append(record)
        frames = {kind: pd.DataFrame(records) for kind, records in kinds.items()}
        for frame in (frame for frame in frames.values() if "row" in frame):
            frame["excluded"] = self.plan.excluded[frame.row]
        return frames


def other_studies(results: Results) -> Iterator[Record]:
    for key, found in results.groups("answers", "method", "label", split=STUDY_FOLD):
        for subset, rows in _subsets(results.plan, key["label"], found).items():
            if len(rows) and (subset == HEADLINE or key["method"] == SHIPPED):
                yield key | {"subset": subset, **_answers(rows)}


def _subsets(plan: Plan, label: str, rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    called = rows[np.isin(plan.corpus.column("peaks")[rows.row], ["", "called"])]
    subsets = {HEADLINE: called, "without excluded files": called[~called.excluded]}
    if label == "target":
        marks = [*hierarchy_of(plan.corpus.schema, label).narrower("histone mark"), "CTCF", "open chromatin"]
        subsets["marks, CTCF and open chromatin"] = called[called.truth.isin(marks)]
    else:
        subsets["any kind of peaks"] = rows
    return {name: part for name, part in subsets.items() if name == HEADLINE or len(part) != len(called)}


def _answers(rows: pd.DataFrame) -> Record:
    known, answered = rows[rows.class_in_training], rows[rows.answered]
    return {
        "files": len(rows),
        "known_files": len(known),
        "best_guess_right": share(known.right),
        "mean_over_classes": share(known.groupby("truth").right.mean()),
        "answered": share(rows.answered),
        "answers_right": share(answered.answer_right),
        "answers_wrong": int((~answered.answer_right).sum()),
        "confident": share(rows.confident),
        "confident_right": share(rows.right[rows.confident]),
    }


def scores(results: Results) -> Iterator[Record]:
    for task, split in results.plan.tasks.items():
        methods = {
            key["method"]: rows
            for key, rows in results.groups("choices", "method", task=task.name, variant=WHOLE)
        }
        for method, rows in methods.items():
            low, high = bootstrap_interval(rows.right, split.group[rows.row], results.seed)
            by_fold, shipped = (part.groupby("fold").right.mean() for part in (rows, methods[SHIPPED]))
            yield {
                "task": task.name,
                "method": method,
                "files": len(rows),
                "micro_f1": share(rows.right),
                "low": low,
                "high": high,
                "without_excluded": share(rows.right[~rows.excluded])
                if results.plan.excluded.any()
                else None,
                "macro_f1": f1_score(rows.truth, rows.chosen, labels=rows.truth.unique(), average="macro"),
                "aupr": average_precision_score(*one_versus_rest(task, rows)),
                "all_labels": share(rows.predicted == rows.truth) if rows.predicted.notna().all() else None,
                "p_vs_peakmatch": paired_p(by_fold, shipped[by_fold.index]),
            }


def one_versus_rest(task: Task, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """For every pair of a file and a class: whether it is true, and its score."""
    return (rows.truth.to_numpy()[:, None] == np.array(task.classes)).ravel(), np.ravel(rows.scores.tolist())


def scores_by_class(results: Results) -> Iterator[Record]:
    for key, rows in results.groups("choices", "task", method=SHIPPED, variant=WHOLE):
        for name, own in rows.groupby("truth"):
            yield key | {
                "class": name,
                "files": len(own),
                "precision": share(rows.right[rows.chosen == name]),
                "recall": share(own.right),
                "all_labels": share(own.predicted == name),
                "mistaken_for": _commonest(own.predicted[own.predicted != name]),
            }


def confidence(results: Results) -> Iterator[Record]:
    cancer = hierarchy_of(results.plan.corpus.schema, "biosample").narrower(CANCER_LINE)
    for key, found in results.groups("answers", "split", "label", method=SHIPPED):
        subsets = {"all": found, "value not in training": found[~found.class_in_training]}
        if key["label"] == "tissue":
            subsets["cancer lines"] = found[
                np.isin(results.plan.corpus.column("biosample")[found.row], cancer)
            ]
        for subset, rows in ((subset, rows) for subset, rows in subsets.items() if len(rows)):
            error = calibration_error(rows.probability, rows.right)
            yield key | {"subset": subset, **_answers(rows), "calibration_error": error}


def retrieval(results: Results) -> Iterator[Record]:
    for key, rows in results.groups("hits", "task", "method"):
        sound = share(rows.precision_at_1_atlas[~rows.excluded]) if results.plan.excluded.any() else None
        yield key | {"files": len(rows), **rows.filter(like="precision").mean(), "without_excluded": sound}


def ablation(results: Results) -> Iterator[Record]:
    """Vectors that were tried on fewer folds stand beside the shipped ones on the same files."""
    for task in results.plan.tasks:
        heads = {key["method"]: rows for key, rows in results.groups("choices", "method", task=task.name)}
        hits = {key["method"]: rows for key, rows in results.groups("hits", "method", task=task.name)}
        for name in (name for name in hits if name + _LINEAR in heads):
            found = {"search": hits[name].precision_at_1_atlas, "linear_head": heads[name + _LINEAR].right}
            if SHIPPED_VECTORS in hits and len(hits[SHIPPED_VECTORS]) > len(hits[name]):
                search, head = (
                    rows[rows.row.isin(hits[name].row)]
                    for rows in (hits[SHIPPED_VECTORS], heads[SHIPPED_VECTORS + _LINEAR])
                )
                found |= {"shipped_search": search.precision_at_1_atlas, "shipped_linear_head": head.right}
            yield {"task": task.name, "vectors": name, "files": len(hits[name])} | {
                key: share(values) for key, values in found.items()
            }


def robustness(results: Results) -> Iterator[Record]:
    for task in results.plan.tasks:
        forms = list(results.groups("choices", "variant", task=task.name, method=SHIPPED))
        for key, rows in forms if len(forms) > 1 else ():
            yield {"task": task.name, **key} | {
                "micro_f1": share(rows.right),
                "all_labels": share(rows.predicted == rows.truth),
                "same_answer": share(rows.predicted.to_numpy() == forms[0][1].predicted.to_numpy()),
                "answered": share(rows.answered),
                "answers_right": share(rows.answer_right[rows.answered.astype(bool)]),
            }


def thresholds(results: Results) -> Iterator[Record]:
    for key, rows in results.groups("cosines", "task", "method", "variant"):
        [(_, choices)] = results.groups("choices", "task", **key)
        yield key | {"micro_f1": share(choices.right), "cosine": rows.cosine.median()}


def open_set(results: Results) -> Iterator[Record]:
    for key, rows in results.groups("strangers", "label"):
        related = rows[rows.has_sibling]
        yield key | {
            "files": len(rows),
            "classes": rows.truth.nunique(),
            "abstains_per_file": share(~rows.confident),
            "abstains_per_class": share(1 - rows.groupby("truth").confident.mean()),
            "files_with_a_sibling": len(related),
            "sibling_named": share(related.sibling_named),
            "answered": share(related.answered),
            "answers_right": share(related.answer_right[related.answered]),
        }


def siblings(results: Results) -> Iterator[Record]:
    for key, rows in results.groups("strangers", "label", "truth"):
        if rows.confident.any():
            counts = {"files": len(rows), **_sums(rows, "confident", "sibling_named")}
            yield key | counts | {"mistaken_for": _commonest(rows.predicted[rows.confident])}


def nonsense(results: Results) -> Iterator[Record]:
    for key, rows in results.groups("nonsense", "variant"):
        yield key | {"files": len(rows), **_sums(rows, "refused", "confident")}


def assembly(results: Results) -> Iterator[Record]:
    for key, rows in results.groups("assemblies", "genome", "variant"):
        outcomes = {name: (rows.outcome == name).sum() for name in ("right", "asked_for", "refused", "wrong")}
        yield key | {"files": len(rows), **outcomes}


def swaps(results: Results) -> Iterator[Record]:
    for key, planted in results.groups("swaps", "split", "label", "pool"):
        for labels, rows in (("any", planted), ("both in the atlas", planted[planted.known])):
            figures = {name: share(rows[name]) for name in ("found", "both_conflict", "named", "one_agrees")}
            yield key | {"labels": labels, "swaps": len(rows), **figures}


def false_alarms(results: Results) -> Iterator[Record]:
    for key, rows in results.groups("unswapped", "split"):
        yield key | {
            "files": len(rows),
            **{name: share(rows.verdict == name) for name in ("conflicts", "unsure", "agrees")},
            **{
                f"{label}_conflicts": sum(label in keys for keys in rows.conflicting)
                for label in results.plan.labels
            },
            "called_swapped": rows.swap.sum(),
            "called_duplicates": rows.duplicate.sum(),
            "replicates": rows.replicated.sum(),
            "replicates_said_to_disagree": rows.replicates.sum(),
        }


def perturbation(results: Results) -> Iterator[Record]:
    for key, rows in results.groups("perturbations", "kind", "representation", "rate"):
        yield key | {"cosine": share(rows.cosine)}


def re_vae(results: Results) -> Iterator[Record]:
    for key, rows in results.groups("losses", "preset"):
        last = {
            name: share([curve[-1] for curve in rows[name] if curve])
            for name in ("training_loss", "validation_loss")
        }
        yield key | last | {"reconstruction_error": share(rows.reconstruction_error)}


def folds(results: Results) -> Iterator[Record]:
    return (key for key, _ in results.groups("folds", "split", "fold", "held_out_files", "bundle"))


def seconds(results: Results) -> Iterator[Record]:
    return (key | {"cpu_seconds": round(rows.seconds.sum())} for key, rows in results.groups("times", "part"))


def _sums(rows: pd.DataFrame, *columns: str) -> dict[str, Any]:
    return {f"{column}_files": rows[column].sum() for column in columns}


def _commonest(names: pd.Series) -> str:
    counts = names.replace("", "refused").value_counts().head(3)
    return ", ".join(f"{name} ({times})" for name, times in counts.items())
