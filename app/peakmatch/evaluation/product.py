"""Trials of the predictor that ships, on the files that its bundle never saw."""

from collections.abc import Iterator

import numpy as np

from peakmatch.errors import InputError
from peakmatch.evaluation.alterations import ALTERATIONS, scattered, thinned, with_artefacts
from peakmatch.evaluation.answers import Judge
from peakmatch.evaluation.fold import SHIPPED, WHOLE, Fold
from peakmatch.labels import hierarchy_of
from peakmatch.models.bundle import SpeciesBundle
from peakmatch.regions.inference import infer_assembly
from peakmatch.regions.region_set import RegionSet
from peakmatch_client.options import HEAD_INPUTS, Method

BY_PCC = "RE-VAE, best PCC"
_NONSENSE_FILES = 20


def score(fold: Fold) -> None:
    fold.note("folds", held_out_files=len(fold.held_out), bundle=fold.bundle.version)
    fold.note("losses", preset=SHIPPED, **fold.bundle.training["re-vae"])
    _note_predictions(fold, SHIPPED, fold.bundle)
    _note_predictions(fold, BY_PCC, fold.bundle, method="pcc")


def inputs(fold: Fold) -> None:
    """The heads fitted again without each of their inputs."""
    for name in HEAD_INPUTS.split("+"):
        _note_predictions(fold, f"{SHIPPED} without {name}", fold.refitted(fold.bundle, without=[name]))


def robustness(fold: Fold) -> None:
    for variant in ALTERATIONS:
        _note_predictions(fold, SHIPPED, fold.bundle, variant=variant)


def _note_predictions(
    fold: Fold, name: str, bundle: SpeciesBundle, *, method: Method = "head", variant: str = WHOLE
) -> None:
    """Each task's choice, and of whole files the answer for every label."""
    judge = Judge.of(bundle)
    for row in fold.held_out:
        tasks, labels = [task for task in fold.tasks if task.scored[row]], fold.corpus.samples[row].labels
        if variant != WHOLE and not tasks:
            continue
        altered = variant != WHOLE and ALTERATIONS[variant](fold.regions(row), fold.rng(variant, row))
        predictions = fold.predict(fold.read(altered) if altered else fold.fingerprint(row), method, bundle)
        answers = {
            label: judge.answer(label, labels[label], predictions.get(label))
            for label in fold.setup.plan.labels
            if label in labels
        }
        for label in answers if variant == WHOLE else ():
            fold.note("answers", row=row, method=name, **answers[label])
        for task in tasks:
            ranking = predictions[task.label].ranking if task.label in predictions else []
            scores = {rank.label: rank.probability if rank.pcc is None else rank.pcc for rank in ranking}
            more = {key: answers[task.label][key] for key in ("predicted", "answered", "answer_right")}
            fold.note_choice(task, row, name, scores, variant, **more)


def search(fold: Fold) -> None:
    for model, spaces in fold.bundle.search.spaces.items():
        for by, space in spaces.items():
            for task, rows in fold.tasks.items():
                # A refused file stands at the centre, where it finds nothing.
                vectors = [
                    found.vectors[model] if found else space.centre for found in map(fold.fingerprint, rows)
                ]
                likeness = space.project(np.array(vectors)) @ fold.bundle.atlas_points(model, by).T
                fold.note_search(task, f"{model} by {by}", likeness)


def open_set(fold: Fold) -> None:
    """Each fold refits the heads without one batch of every label's values, and asks about their files."""
    for label in fold.setup.plan.labels:
        values, hierarchy = fold.corpus.column(label), hierarchy_of(fold.corpus.schema, label)
        family = {value: hierarchy.path(value)[:1] for value in sorted(set(values.tolist()) - {""})}
        # Dealt family by family, so that a value's siblings stay in the atlas.
        dealt = sorted(fold.rng(label).permutation(list(family)).tolist(), key=family.__getitem__)
        left_out = np.isin(values, dealt[fold.split.folds.index(fold.name) :: len(fold.split.folds)])
        remaining = set(values[fold.training][~left_out[fold.training]].tolist()) - {""}
        if not left_out.any() or len(remaining) < 2:
            continue
        bundle = fold.forgetting(left_out)
        judge = Judge.of(bundle)
        for row in np.flatnonzero(left_out & ~fold.setup.plan.excluded).tolist():
            truth = str(values[row])
            answer = judge.answer(label, truth, fold.predict(fold.fingerprint(row), bundle=bundle).get(label))
            siblings = {value for value in remaining if family[truth] and family[value] == family[truth]}
            named = answer["confident"] and answer["predicted"] in siblings
            # Another species' references may still teach the value.
            if not answer["class_in_training"]:
                fold.note("strangers", row=row, **answer, has_sibling=bool(siblings), sibling_named=named)


def assembly(fold: Fold) -> None:
    for row in fold.held_out:
        regions = fold.regions(row)
        for size in (None, 1000, 100):
            peaks = (thinned(regions, size, fold.rng("assembly", row)) if size else regions).to_peaks()
            try:
                found = infer_assembly(peaks, fold.bundle.bundle.maps, None).assembly.name
                outcome = "right" if found == regions.assembly.name else "wrong"
            except InputError as error:
                outcome = "asked_for" if error.code == "genome_undetermined" else "refused"
            variant = f"{size:,} peaks" if size else WHOLE
            fold.note("assemblies", variant=variant, genome=regions.assembly.name, outcome=outcome)


def nonsense(fold: Fold) -> None:
    for row in fold.rng("nonsense").permutation(fold.held_out)[:_NONSENSE_FILES].tolist():
        for variant, regions in _nonsense_from(fold, row):
            predictions = fold.predict(fold.read(regions)).values()
            confident = any(prediction.answer for prediction in predictions)
            fold.note("nonsense", variant=variant, refused=not predictions, confident=confident)


def _nonsense_from(fold: Fold, row: int) -> Iterator[tuple[str, RegionSet]]:
    regions, rng = fold.regions(row), fold.rng("nonsense", row)
    yield "random intervals", scattered(regions, len(regions), rng)
    for size in (10, 100):
        yield f"{size} peaks", thinned(regions, size, rng)
    if len(exclusion := fold.bundle.catalogue.exclusion[regions.assembly.name]):
        yield "60% in exclusion regions", with_artefacts(regions, exclusion, rng)
