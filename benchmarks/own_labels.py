"""Small collections of real files with a lab's own labels: the figures of docs/own-labels.md.

python -m benchmarks.own_labels SAMPLE_SHEET [SEED]

A collection has three files of each of two or four classes, named so that the atlas cannot know them, and
the atlas's heads never learned the experiments of any file in the trial. Where the corpus has no
replicates, random parts of one file stand in for them. The constants of
`analysis/familiarity.py` were chosen on other draws (seed 1) from the same files.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from copy import copy
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.corpus import Corpus
from peakmatch.analysis.collection_heads import CollectionHeads
from peakmatch.analysis.fingerprint import Fingerprint, fingerprint_regions, reference_fingerprint
from peakmatch.analysis.predictions import judge_file
from peakmatch.features.checks import pairs, verdicts
from peakmatch.features.checks.history import History
from peakmatch.features.checks.vocabulary import Vocabulary
from peakmatch.models.atlas import Atlas
from peakmatch.models.bundle import SpeciesBundle

EARLIER, STRANGERS = 3, 6
DRAWS = {2: 16, 4: 8}
PARTS = "lines, in parts of one H3K27ac file"
BROAD = ("H3K27me3", "H3K36me3", "H3K9me3")
MARKS = ("H3K4me3", "H3K27ac", "H3K4me1", "CTCF", "open chromatin", *BROAD)


def kinds(atlas: Atlas) -> Iterator[tuple[str, str, NDArray[np.str_]]]:
    """Each kind of label, its column, and every reference's value or an empty string."""
    target, biosample, study = (atlas.column(key) for key in ("target", "biosample", "study"))
    called = (atlas.column("peaks") == "called") & (biosample != "")
    yield PARTS, "donor", np.where(called & (target == "H3K27ac"), biosample, "")
    yield "experiments, repeated", "arm", np.where(called, biosample + target + study, "")
    yield "marks, in any cells", "target", np.where(called & np.isin(target, MARKS), target, "")
    yield "cells, by any target", "biosample", np.where(called & ~np.isin(target, BROAD), biosample, "")


def trial(
    species: SpeciesBundle, key: str, files: dict[int, Fingerprint], classes: int
) -> Iterator[tuple[str, bool]]:
    """`files` are numbered: for each class its earlier files and a later one, and then the strangers."""
    own, vocabulary = np.arange(classes * (EARLIER + 1)).reshape(classes, -1).tolist(), Vocabulary(species)
    value = {row: f"own {number}" for number, rows in enumerate(own) for row in rows}
    strangers = [row for row in files if row not in value]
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


def part_of(corpus: Corpus, row: int, rng: np.random.Generator) -> Fingerprint:
    regions = corpus.regions(row)
    return fingerprint_regions(corpus.species, regions.take(rng.random(len(regions)) < rng.uniform(0.5, 0.8)))


def main(corpus: Corpus, rng: np.random.Generator) -> None:
    species, atlas = corpus.species, corpus.atlas
    experiment = atlas.column("biosample") + "|" + atlas.column("target")
    for kind, key, values in kinds(atlas):
        names, sizes = np.unique(values[values != ""], return_counts=True)
        names, outcomes = names if kind == PARTS else names[sizes > EARLIER], defaultdict(list)
        for classes in np.repeat(list(DRAWS), list(DRAWS.values())):
            drawn = [
                rng.permutation(np.flatnonzero(values == name)).tolist() for name in rng.permutation(names)
            ]
            own = [
                rows[:1] * (EARLIER + 1) if kind == PARTS else rows[: EARLIER + 1] for rows in drawn[:classes]
            ]
            rows = np.concatenate([*own, [rows[0] for rows in drawn[classes:][:STRANGERS]]]).tolist()
            files = [
                part_of(corpus, row, rng)
                if kind == PARTS
                else reference_fingerprint(species, atlas.references.ids[row])
                for row in rows
            ]
            unaware = copy(species)
            unaware.heads = corpus.heads_without(np.isin(experiment, experiment[rows]))
            for measure, outcome in trial(unaware, key, dict(enumerate(files)), classes):
                outcomes[measure].append(outcome)
        for measure, found in sorted(outcomes.items()):
            print(f"{kind}; {measure}: {sum(found)} of {len(found)} ({np.mean(found):.0%})", flush=True)


if __name__ == "__main__":
    main(Corpus(Path(sys.argv[1])), np.random.default_rng(int(sys.argv[2]) if len(sys.argv) > 2 else 2))
