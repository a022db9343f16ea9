"""Small collections of real files with a lab's own labels: the figures of docs/own-labels.md.

python -m benchmarks.own_labels [SEED]

A collection has three files of each of two or four classes, named so that the atlas cannot know them, and
the atlas's heads never learned the experiments of any file in the trial. The constants of
`analysis/familiarity.py` were chosen on other draws (seed 1) from the same files.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from copy import copy

import numpy as np
from numpy.typing import NDArray

from peakmatch.analysis.collection_heads import CollectionHeads
from peakmatch.analysis.fingerprint import reference_fingerprint
from peakmatch.analysis.predictions import judge_file
from peakmatch.features.checks import pairs, verdicts
from peakmatch.features.checks.history import History
from peakmatch.features.checks.vocabulary import Vocabulary
from peakmatch.fitting.heads import HeadsFit
from peakmatch.models.atlas import Atlas
from peakmatch.models.bundle import SHIPPED_BUNDLE, Bundle, SpeciesBundle

EARLIER, STRANGERS = 3, 6
DRAWS = {2: 16, 4: 8}
BROAD = ("H3K27me3", "H3K36me3", "H3K9me3")
MARKS = ("H3K4me3", "H3K27ac", "H3K4me1", "CTCF", "open chromatin", *BROAD)


def kinds(atlas: Atlas) -> Iterator[tuple[str, str, NDArray[np.str_]]]:
    """Each kind of label, its column, and every reference's value or an empty string."""
    target, biosample, study = (atlas.column(key) for key in ("target", "biosample", "study"))
    called = (atlas.column("peaks") == "called") & (biosample != "")
    yield "experiments, repeated", "arm", np.where(called, biosample + target + study, "")
    yield "marks, in any cells", "target", np.where(called & np.isin(target, MARKS), target, "")
    yield "cells, by any target", "biosample", np.where(called & ~np.isin(target, BROAD), biosample, "")


def trial(
    species: SpeciesBundle, key: str, own: list[list[int]], strangers: list[int]
) -> Iterator[tuple[str, bool]]:
    """`own` has the rows of each class: the earlier files, and a later one."""
    ids, vocabulary = species.atlas.references.ids, Vocabulary(species)
    value = {row: f"own {number}" for number, rows in enumerate(own) for row in rows}
    files = {row: reference_fingerprint(species, ids[row]) for row in [*value, *strangers]}
    atlas = {row: judge_file(species, file) for row, file in files.items()}
    earlier, later = [row for rows in own for row in rows[:EARLIER]], [rows[EARLIER] for rows in own]

    def learned(rows: list[int], labels: dict[int, str]) -> tuple[list, list]:
        return [files[row] for row in rows], [{key: labels[row]} for row in rows]

    def conflicts(history: History, rows: list[int], labels: dict[int, str]) -> dict[int, bool]:
        run = [
            verdicts.check_judged(
                species, vocabulary, files[row], str(row), {key: labels[row]}, atlas[row], history
            )
            for row in rows
        ]
        return {
            row: file.verdict == "conflicts" for row, file in zip(rows, pairs.compare(run).files, strict=True)
        }

    heads = CollectionHeads.fit(species, *learned(earlier, value))
    for row in later + strangers:
        guess = heads.judge(species, files[row], atlas[row])[key]
        confident, right = guess.is_confident(guess.best), guess.head.tree.names[guess.best] == value.get(row)
        yield (
            ("predict: confident and right", confident and right)
            if row in value
            else ("predict: confident of a stranger", confident)
        )
    history = History("lab", species, *learned(earlier, value))
    yield from (("check: false conflicts", found) for found in conflicts(history, later, value).values())
    for pair in zip(later[::2], later[1::2], strict=True):
        swapped = value | {pair[0]: value[pair[1]], pair[1]: value[pair[0]]}
        yield "check: swaps found", any(conflicts(history, list(pair), swapped).values())
    audited = conflicts(
        History("lab", species, *learned(list(value), swapped), distrust=True), list(value), swapped
    )
    yield "audit: swaps found", audited[pair[0]] or audited[pair[1]]
    yield from (("audit: false conflicts", found) for row, found in audited.items() if row not in pair)


def main(seed: int) -> None:
    species, rng = Bundle.load(SHIPPED_BUNDLE).first, np.random.default_rng(seed)
    atlas, fit = species.atlas, HeadsFit.behind(species.heads, species.atlas, species.schema)
    experiment = atlas.column("biosample") + "|" + atlas.column("target")
    for kind, key, values in kinds(atlas):
        names, sizes = np.unique(values[values != ""], return_counts=True)
        outcomes = defaultdict(list)
        for classes in np.repeat(list(DRAWS), list(DRAWS.values())):
            drawn = [
                rng.permutation(np.flatnonzero(values == name)).tolist()
                for name in rng.permutation(names[sizes > EARLIER])
            ]
            own, strangers = (
                [rows[: EARLIER + 1] for rows in drawn[:classes]],
                [rows[0] for rows in drawn[classes:][:STRANGERS]],
            )
            unaware, rows = copy(species), np.concatenate([*own, strangers])
            unaware.heads = fit.without(species.heads, np.flatnonzero(np.isin(experiment, experiment[rows])))
            for measure, outcome in trial(unaware, key, own, strangers):
                outcomes[measure].append(outcome)
        for measure, found in sorted(outcomes.items()):
            print(f"{kind}; {measure}: {sum(found)} of {len(found)} ({np.mean(found):.0%})", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2)
