"""Trials of the predictor that ships, on the files that its bundle never saw."""

from collections.abc import Iterator

import numpy as np

from peakmatch.analysis.neighbors import atlas_neighbors
from peakmatch.analysis.predictions import predict_with_heads
from peakmatch.errors import InputError
from peakmatch.evaluation.alterations import ALTERATIONS, scattered, thinned, with_artefacts
from peakmatch.evaluation.fold import SHIPPED, WHOLE, Fold, Record
from peakmatch.evaluation.plan import balanced_batches
from peakmatch.fitting.heads import fit_heads
from peakmatch.labels import LabelFilter, column_key
from peakmatch.progress import silently
from peakmatch.regions.inference import infer_assembly
from peakmatch.regions.region_set import RegionSet
from peakmatch.training.atlas import build_atlas
from peakmatch_client.results import Prediction

BY_PCC = "RE-VAE, best PCC"
NEIGHBORS = 10
_NONSENSE_FILES = 20
_REFUSED = "The file was refused."


def score(fold: Fold) -> None:
    """Every label of every held-out file, and each task's choice."""
    atlas = fold.bundle.atlas
    for row, reference in zip(fold.training.tolist(), atlas.references, strict=True):
        if reference.labels.get("cancer_line") == "yes":
            fold.note("cancer_lines", row=row)
    known = {label: set(atlas.column(label).tolist()) for label in fold.study.plan.labels}
    biosamples = set(atlas.column("biosample").tolist())
    for row in fold.held_out:
        predictions, labels = fold.predict(fold.fingerprint(row)), fold.corpus.samples[row].labels
        for label in (label for label in known if label in labels):
            fold.note(
                "answers",
                **_answer(fold, row, label, predictions),
                class_in_training=labels[label] in known[label],
                new_biosample=labels.get("biosample") not in biosamples,
            )
        _note_choices(fold, row, SHIPPED, predictions)
    for row in fold.scored_anywhere():
        _note_choices(fold, row, BY_PCC, fold.predict(fold.fingerprint(row), "pcc"))


def robustness(fold: Fold) -> None:
    for row in fold.scored_anywhere():
        regions = fold.regions(row)
        for variant, alter in ALTERATIONS.items():
            fingerprint = fold.read(alter(regions, fold.rng(variant, row)))
            _note_choices(fold, row, SHIPPED, fold.predict(fingerprint), variant)
            _note_choices(fold, row, BY_PCC, fold.predict(fingerprint, "pcc"), variant)


def retrieval(fold: Fold) -> None:
    """Search as users run it, with the filters that they would give."""
    for task in fold.tasks:
        in_task = [LabelFilter(column_key(task.label), name) for name in task.classes]
        for row in fold.scored(task):
            labels, fingerprint = fold.corpus.samples[row].labels, fold.fingerprint(row)
            apart = [LabelFilter("experiment", labels.get("experiment", ""), negated=True)]
            for model in fold.bundle.models:
                for by in ("experiment", "origin"):
                    for among, filters in (("task", in_task + apart), ("atlas", apart)):
                        hits = fingerprint and atlas_neighbors(
                            fold.bundle, fingerprint, model=model, by=by, k=NEIGHBORS, filters=filters
                        )
                        found = [hit.labels.get(task.label) == labels[task.label] for hit in hits or []]
                        fold.note("hits", task=task.name, method=f"{model} by {by}", among=among, found=found)


def assembly(fold: Fold) -> None:
    for row in fold.held_out if fold.in_first_split else []:
        regions = fold.regions(row)
        for size in (None, 1000, 100):
            peaks = (thinned(regions, size, fold.rng("assembly", row)) if size else regions).to_peaks()
            try:
                found = infer_assembly(peaks, fold.bundle.genomes.maps, None).assembly.name
                outcome = "right" if found == regions.assembly.name else "wrong"
            except InputError as error:
                outcome = "asked for" if error.code == "genome_undetermined" else "refused"
            variant = f"{size:,} peaks" if size else WHOLE
            fold.note("assemblies", row=row, variant=variant, genome=regions.assembly.name, outcome=outcome)


def nonsense(fold: Fold) -> None:
    rows = fold.rng("nonsense").permutation(fold.held_out)[:_NONSENSE_FILES].tolist()
    for row in rows if fold.in_first_split else []:
        for variant, regions in _nonsense_from(fold, row):
            predictions = fold.predict(fold.read(regions)).values()
            confident = any(one.confident for one in predictions)
            fold.note("nonsense", variant=variant, refused=not predictions, confident=confident)


def open_set(fold: Fold) -> None:
    """Each fold takes one batch of every label's classes, and refits the heads on all files but theirs."""
    if not fold.in_first_split:
        return
    corpus, labels, bundle = fold.corpus, fold.study.plan.labels, fold.bundle
    atlas, strongest = build_atlas(corpus, bundle.universe, bundle.catalogue, {}, silently)
    for label in labels:
        left_out = _batch(fold, label)
        rest = np.setdiff1d(np.arange(len(corpus)), left_out)
        # Tissue is judged through the biosample head too.
        needed = [one for one in labels if one == label or (label, one) == ("tissue", "biosample")]
        columns = [one for one in needed if len(set(corpus.column(one)[rest]) - {""}) > 1]
        if not left_out or label not in columns:
            continue
        heads = fit_heads(
            atlas.profiles[rest],
            [atlas.references[row].labels for row in rest],
            columns,
            bundle.heads.word_chromosome,
            strongest=strongest[rest],
            seed=fold.study.settings.seed,
        )
        kernel = heads.kernel(atlas.profiles[rest])
        for row in left_out:
            fingerprint = fold.fingerprint(row)
            predictions = predict_with_heads(heads, kernel, fingerprint) if fingerprint else {}
            fold.note("strangers", **_answer(fold, row, label, predictions))


def _batch(fold: Fold, label: str) -> list[int]:
    values, folds = fold.corpus.column(label), fold.split.folds
    rows = np.flatnonzero(values != "")
    batch = balanced_batches(np.unique(values[rows], return_inverse=True)[1], len(folds), fold.rng(label))
    return rows[batch == folds.index(fold.name)].tolist()


def _nonsense_from(fold: Fold, row: int) -> Iterator[tuple[str, RegionSet]]:
    regions, rng = fold.regions(row), fold.rng("nonsense", row)
    yield "random intervals", scattered(regions, len(regions), rng)
    for size in (10, 100):
        yield f"{size} peaks", thinned(regions, size, rng)
    if len(exclusion := fold.bundle.catalogue.exclusion[regions.assembly.name]):
        yield "60% in exclusion regions", with_artefacts(regions, exclusion, rng)


def _answer(fold: Fold, row: int, label: str, predictions: dict[str, Prediction]) -> Record:
    truth, one = fold.corpus.samples[row].labels[label], predictions.get(label)
    return {
        "row": row,
        "label": label,
        "truth": truth,
        "predicted": one.label if one else "",
        "right": one is not None and one.label == truth,
        "probability": one.probability if one else 0.0,
        "confident": one is not None and one.confident,
        "reason": (one.reason or "") if one else _REFUSED,
    }


def _note_choices(
    fold: Fold, row: int, method: str, predictions: dict[str, Prediction], variant: str = WHOLE
) -> None:
    for task in (task for task in fold.tasks if task.scored[row]):
        answer = _answer(fold, row, task.label, predictions)
        ranking = predictions[task.label].ranking if task.label in predictions else []
        fold.note_choice(
            task,
            row,
            method,
            {one.label: one.probability for one in ranking},
            variant,
            best_of_all=answer["predicted"],
            right_of_all=answer["right"],
            confident=answer["confident"],
            has_signal=fold.regions(row).signal is not None,
        )
