"""From the folds' raw records to the tables that both the JSON and the HTML report hold."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import spearmanr
from sklearn.metrics import average_precision_score, precision_recall_fscore_support

from peakmatch.evaluation.baselines import PAPER_REFERENCE
from peakmatch.evaluation.fold import SHIPPED, WHOLE, Record, Study
from peakmatch.evaluation.metrics import (
    bootstrap_interval,
    calibration_error,
    macro_f1,
    paired_p,
    share,
)
from peakmatch.evaluation.plan import Task
from peakmatch.evaluation.product import BY_PCC

Tables = dict[str, list[Record]]

_LISTED = 10


def summarise(study: Study) -> Tables:
    """A table is empty where its part did not run."""
    builders = (
        *(scores, scores_by_fold, scores_by_class, scores_by_subset, representations, retrieval),
        *(robustness, thresholds, perturbation, confidence, open_set, open_set_classes, nonsense),
        *(cancer_lines, assembly, re_vae, swaps, false_alarms),
    )
    return {build.__name__: list(build(study)) for build in builders}


def grouped(study: Study, kind: str, *keys: str, **equal: object) -> Iterator[tuple[Record, pd.DataFrame]]:
    """The records of a kind that have the `equal` values, split by `keys` in order of appearance."""
    records = [one for one in study.records[kind] if all(one[key] == value for key, value in equal.items())]
    for values, rows in pd.DataFrame(records).groupby(list(keys), sort=False) if records else ():
        yield dict(zip(keys, values, strict=True)), rows


def methods_of(study: Study, task: Task, variant: str = WHOLE) -> dict[str, pd.DataFrame]:
    found = grouped(study, "choices", "method", task=task.name, variant=variant)
    return {key["method"]: rows for key, rows in found}


def one_versus_rest(task: Task, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """For every pair of a file and a class: whether it is true, and its score. Unscored pairs come last."""
    truth = rows.truth.to_numpy()[:, None] == np.array(task.classes)
    return truth.ravel(), np.nan_to_num(np.array(rows.scores.tolist()), neginf=-1e9).ravel()


def scores(study: Study) -> Iterator[Record]:
    for task in study.plan.tasks:
        methods = methods_of(study, task)
        by_fold = {method: rows.groupby("fold").right.mean() for method, rows in methods.items()}
        for method, rows in methods.items():
            low, high = bootstrap_interval(rows.right, rows.group, study.settings.seed)
            yield {
                "task": task.name,
                "method": method,
                "files": len(rows),
                "micro_f1": share(rows.right),
                "low": low,
                "high": high,
                "macro_f1": macro_f1(rows.truth, rows.chosen, task.classes),
                "aupr": float(average_precision_score(*one_versus_rest(task, rows))),
                "all_labels": share(rows.right_of_all.dropna()) if "right_of_all" in rows else None,
                "p_vs_peakmatch": paired_p(by_fold[method], by_fold[SHIPPED]),
                "p_vs_union_pca": paired_p(by_fold[method], by_fold.get(PAPER_REFERENCE, by_fold[method])),
            }


def scores_by_fold(study: Study) -> Iterator[Record]:
    for task in study.plan.tasks:
        for method, rows in methods_of(study, task).items():
            folds = {f"fold {name}": share(rows.right[rows.fold == name]) for name in task.split.folds}
            yield {"task": task.name, "method": method, **folds}


def scores_by_class(study: Study) -> Iterator[Record]:
    for task in study.plan.tasks:
        rows = methods_of(study, task)[SHIPPED]
        figures = precision_recall_fscore_support(
            rows.truth, rows.chosen, labels=task.classes, average=None, zero_division=0
        )
        for name, precision, recall, f1 in zip(task.classes, *figures[:3], strict=True):
            own = rows[rows.truth == name]
            yield {
                "task": task.name,
                "class": name,
                "files": len(own),
                "right": int(own.right.sum()),
                "precision": float(precision),
                "recall": float(recall),
                "f1": float(f1),
                "all_labels": share(own.right_of_all),
                "mistaken_for": _commonest(own.best_of_all[own.best_of_all != name]),
            }


def scores_by_subset(study: Study) -> Iterator[Record]:
    for task in study.plan.tasks:
        rows = methods_of(study, task)[SHIPPED]
        for column in ["peaks", "target"] if task.label == "tissue" else ["peaks"]:
            values = study.plan.corpus.column(column)[rows.row]
            for value in pd.Series(values[values != ""]).value_counts().index:
                own = rows[values == value]
                yield {"task": task.name, "column": column, "value": value, **_accuracies(own)}


def representations(study: Study) -> Iterator[Record]:
    for key, rows in grouped(study, "features", "representation"):
        yield key | {"features": round(rows.features.mean())}


def retrieval(study: Study) -> Iterator[Record]:
    for task in study.plan.tasks:
        for key, rows in grouped(study, "hits", "method", task=task.name):
            figures = {
                f"precision_at_{k}_{among}": share([share(found[:k]) or 0 for found in own.found])
                for among, own in rows.groupby("among", sort=False)
                for k in (1, 10)
            }
            yield {"task": task.name, **key, **figures}


def robustness(study: Study) -> Iterator[Record]:
    for method, task in product((SHIPPED, BY_PCC), study.plan.tasks):
        forms = list(grouped(study, "choices", "variant", task=task.name, method=method))
        whole = forms[0][1].set_index("row")
        for key, found in forms if len(forms) > 1 else ():
            rows = found.set_index("row")
            change = rows.right.astype(int) - whole.right
            yield {
                "task": task.name,
                "method": method,
                **key,
                **_accuracies(rows),
                "change": share(change),
                "files_with_signal": int(rows.has_signal.sum()),
                "micro_f1_with_signal": share(rows.right[rows.has_signal]),
                "change_with_signal": share(change[rows.has_signal]),
                "same_answer": share(rows.best_of_all == whole.best_of_all),
                "confident": share(rows.confident),
                "confident_right": share(rows.right_of_all[rows.confident]),
            }


def thresholds(study: Study) -> Iterator[Record]:
    for task in study.plan.tasks:
        for key, rows in grouped(study, "cosines", "representation", "variant", task=task.name):
            chosen = methods_of(study, task, key["variant"])[f"{key['representation']}, SVM"]
            yield {"task": task.name, **key, "micro_f1": share(chosen.right), "cosine": rows.cosine.median()}


def perturbation(study: Study) -> Iterator[Record]:
    for key, rows in grouped(study, "perturbations", "kind", "representation"):
        curve = rows.groupby("rate").cosine.mean()
        steady = float(spearmanr(curve.index, curve).statistic) if np.ptp(curve) else None
        yield key | {f"{rate:.0%}": cosine for rate, cosine in curve.items()} | {"spearman": steady}


def confidence(study: Study) -> Iterator[Record]:
    for key, rows in grouped(study, "answers", "split", "label"):
        known, unknown = rows[rows.class_in_training], rows[~rows.class_in_training]
        yield key | {
            "files": len(rows),
            "accuracy": share(rows.right),
            "calibration_error": calibration_error(rows.probability, rows.right),
            "confident_files": int(rows.confident.sum()),
            "confident_right": share(rows.right[rows.confident]),
            "known_files": len(known),
            "known_confident": share(known.confident),
            "unknown_files": len(unknown),
            "unknown_confident": share(unknown.confident),
        }


def open_set(study: Study) -> Iterator[Record]:
    for key, rows in grouped(study, "strangers", "label"):
        yield key | {
            "files": len(rows),
            "classes": rows.truth.nunique(),
            "abstains_per_file": share(~rows.confident),
            "abstains_per_class": share(1 - rows.groupby("truth").confident.mean()),
        }


def open_set_classes(study: Study) -> Iterator[Record]:
    for key, rows in grouped(study, "strangers", "label"):
        passed = rows[rows.confident]
        for name, times in passed.truth.value_counts().head(_LISTED).items():
            yield key | {
                "class": name,
                "files": int((rows.truth == name).sum()),
                "confident_files": times,
                "mistaken_for": _commonest(passed.predicted[passed.truth == name]),
            }


def nonsense(study: Study) -> Iterator[Record]:
    for key, rows in grouped(study, "nonsense", "variant"):
        yield key | {
            "files": len(rows),
            "refused": rows.refused.sum(),
            "confident_files": rows.confident.sum(),
        }


def cancer_lines(study: Study) -> Iterator[Record]:
    """Tissue for files whose biosample the fold's atlas lacks."""
    corpus, cancer = study.plan.corpus, {one["row"] for one in study.records["cancer_lines"]}
    for key, found in grouped(study, "answers", "split", label="tissue", new_biosample=True):
        for kind, wanted in (("cancer line", True), ("other", False)) if cancer else ():
            rows = found[found.row.isin(cancer) == wanted]
            biosample = corpus.column("biosample")[rows.row]
            yield key | {
                "kind": kind,
                "files": len(rows),
                "biosamples": len(set(biosample) - {""}),
                "accuracy": share(rows.right),
                "accuracy_per_biosample": share(
                    rows.right.groupby(biosample).mean().drop("", errors="ignore")
                ),
                "confident": share(rows.confident),
                "confident_wrong_files": int((rows.confident & ~rows.right).sum()),
                "cancer_reason": share(rows.reason.str.contains("cancer line", case=False)),
            }


def assembly(study: Study) -> Iterator[Record]:
    for key, rows in grouped(study, "assemblies", "variant", "genome"):
        outcomes = ("right", "asked for", "refused", "wrong")
        yield (
            key
            | {"files": len(rows)}
            | {one.replace(" ", "_"): (rows.outcome == one).sum() for one in outcomes}
        )


def re_vae(study: Study) -> Iterator[Record]:
    for key, rows in grouped(study, "losses", "preset"):
        validated = [losses[-1] for losses in rows.validation_loss if losses]
        yield key | {
            "training_loss": share([losses[-1] for losses in rows.training_loss]),
            "validation_loss": share(validated),
            "reconstruction_error": share(rows.reconstruction_error),
            "measured_on": "validation files" if validated else "training files",
        }


def swaps(study: Study) -> Iterator[Record]:
    for key, planted in grouped(study, "swaps", "split", "label", "pool"):
        for labels, rows in (("any", planted), ("both in the atlas", planted[planted.known])):
            figures = {name: share(rows[name]) for name in ("found", "both_conflict", "named", "one_agrees")}
            yield key | {"labels": labels, "swaps": len(rows), **figures}


def false_alarms(study: Study) -> Iterator[Record]:
    for key, rows in grouped(study, "unswapped", "split"):
        verdicts = {name: share(rows.verdict == name) for name in ("conflicts", "unsure", "agrees")}
        yield key | {
            "files": len(rows),
            **verdicts,
            **{
                f"{one}_conflicts": sum(one in keys for keys in rows.conflicting) for one in study.plan.labels
            },
            "called_swapped": int(rows.swap.sum()),
            "called_duplicates": int(rows.duplicate.sum()),
            "replicates": int(rows.replicated.sum()),
            "replicates_said_to_disagree": int(rows.replicates.sum()),
        }


def _accuracies(rows: pd.DataFrame) -> dict[str, Any]:
    return {"files": len(rows), "micro_f1": share(rows.right), "all_labels": share(rows.right_of_all)}


def _commonest(names: pd.Series) -> str:
    counts = names.replace("", "refused").value_counts().head(3)
    return ", ".join(f"{name} ({times})" for name, times in counts.items())
