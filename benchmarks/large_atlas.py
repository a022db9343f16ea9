"""An atlas of many references derived from the shipped ones, beside the shipped atlas.

python -m benchmarks.large_atlas PEAK_FILE FOLDER [--references N]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.timing import PEAKMATCH, cpu_and_own_memory, heading, ms, row, times
from peakmatch.analysis.fingerprint import reference_fingerprint
from peakmatch.analysis.predictions import predict
from peakmatch.features.maps.service import atlas_map
from peakmatch.fitting.heads import fit_heads
from peakmatch.models.atlas import Atlas
from peakmatch.models.bundle import SHIPPED_BUNDLE, Bundle, SpeciesBundle
from peakmatch.models.inputs import Copies
from peakmatch.models.references import References
from peakmatch.models.scratch import scratch_array
from peakmatch.models.writing import replace_atlases
from peakmatch.service.queries import Queries
from peakmatch_client.maps import MapOptions
from peakmatch_client.options import SearchOptions, SetListing

FOUNDERS = 2000
"""Made-up biosamples, half of them with a made-up target: more values than there are landmarks."""
RARE = range(2, 6)
LABELS = ("biosample", "target")


def rare_files(atlas: Atlas) -> tuple[dict[str, NDArray[np.int64]], NDArray[np.bool_]]:
    """By label, one file to hold out for each value of few files; and which files have such a value."""
    held_out, rare = {}, np.zeros(len(atlas.references), dtype=np.bool_)
    for label in LABELS:
        column = atlas.column(label)
        values = [value for value, files in Counter(column.tolist()).items() if value and files in RARE]
        held_out[label] = np.array([np.flatnonzero(column == value)[-1] for value in values])
        rare |= np.isin(column, values)
    return held_out, rare


def derived(species: SpeciesBundle, references: int, folder: Path) -> Atlas:
    """The real references but those held out, then copies of the common ones that lack an eighth of their
    regions. Every other pair of copies is of a founder: a mosaic of two files' chromosomes.
    """
    atlas, rng = species.atlas, np.random.default_rng(0)
    held_out, rare = rare_files(atlas)
    real = np.setdiff1d(np.arange(len(rare)), np.concatenate(list(held_out.values())))
    common, target, listed = np.flatnonzero(~rare), atlas.column("target"), list(atlas.references)
    first = rng.choice(common, FOUNDERS)
    second = np.array([rng.choice(common[target[common] == target[file]]) for file in first])
    chromosome = species.heads.word_chromosome
    of_first = (rng.random((FOUNDERS, chromosome.max() + 1)) < 0.5)[:, chromosome]
    kept = np.bitwise_or.reduce(rng.integers(0, 2**64, (3, 997, len(chromosome)), dtype=np.uint64))

    profiles = scratch_array(folder, (max(references, len(real)), len(chromosome)), np.uint64)
    profiles[: len(real)] = atlas.profiles[real]
    made, parents = [listed[file] for file in real], [(file, file) for file in real]
    for number in range(len(real), references):
        pair = number // 2
        founder, file = pair // 2 % FOUNDERS, common[pair // 2 % len(common)]
        file, other = (first[founder], second[founder]) if pair % 2 else (file, file)
        mosaic = np.where(of_first[founder], atlas.profiles[file], atlas.profiles[other])
        profiles[number] = mosaic & kept[number % len(kept)]
        labels = listed[file].labels | {"experiment": f"E{pair}"}
        if pair % 2:
            labels |= {"biosample": f"line {founder}", "study": f"S{pair // 10}"}
            labels |= {"target": f"factor {founder}"} if founder % 2 else {}
        made.append(
            replace(listed[file], id=f"ref-{number}", name=f"D{number}", accession=None, labels=labels)
        )
        parents.append((file, other))

    def mixed(values: NDArray[np.float32], noise: float) -> NDArray[np.float32]:
        means = values[np.array(parents)].mean(axis=1)
        means[len(real) :] += noise * values.std(axis=0) * rng.standard_normal(means[len(real) :].shape)
        return means

    assert atlas.copies is not None
    assert atlas.shapes is not None
    copied = np.flatnonzero(np.isin(atlas.copies.file, real))
    copies = Copies(
        atlas.copies.inputs.take(copied),
        real.searchsorted(atlas.copies.file[copied]),
        atlas.copies.small[copied],
    )
    vectors = {model: mixed(values, 0.1) for model, values in atlas.vectors.items()}
    figures = atlas.figures[[file for file, _ in parents]]
    return Atlas(
        References.of(made), vectors, profiles, figures, shapes=mixed(atlas.shapes, 0), copies=copies
    )


def build(references: int, out: Path) -> None:
    human = Bundle.load(SHIPPED_BUNDLE).first
    out.mkdir(parents=True, exist_ok=True)
    atlas = derived(human, references, out)
    heads = fit_heads(human.encoder, atlas, human.schema, list(human.heads.by_label), scratch=out)
    replace_atlases(out, human.bundle, {human.name: (atlas, heads)}, human.schema)


def requests(bundle: Path, file: Path) -> dict[str, float]:
    """The median CPU seconds of each request."""
    queries, data = Queries(Bundle.load(bundle)), file.read_bytes()
    subject = queries.read(data, SearchOptions())

    def page(**options: object) -> Callable[[], object]:
        return lambda: queries.list_sets(SetListing.model_validate({"collection": ["reference"], **options}))

    def seconds(request: Callable[[], object]) -> float:
        began = time.process_time()
        request()
        return time.process_time() - began

    calls: dict[str, Callable[[], object]] = {
        "A search with predictions": lambda: queries.search(data, SearchOptions()),
        "The same, within one target": lambda: queries.search(data, SearchOptions(target="CTCF")),
        "A list page": page(),
        "A page with a filter and a text search": page(where=["target=histone mark"], q="k562"),
        "The map, with a file on it": lambda: atlas_map(queries.bundle, MapOptions(), subject),
    }
    return {name: statistics.median(seconds(call) for _ in range(15)) for name, call in calls.items()}


def rare_values(small: SpeciesBundle, large: SpeciesBundle) -> None:
    """How often a held-out real file's value is the best guess, and how often among the first five."""
    human = Bundle.load(SHIPPED_BUNDLE).first

    def found(species: SpeciesBundle, label: str, files: NDArray[np.int64]) -> str:
        first = among = 0
        for reference in map(human.atlas.references.__getitem__, files.tolist()):
            ranking = predict(species, reference_fingerprint(human, reference.id))[label].ranking
            first += reference.labels[label] == ranking[0].label
            among += reference.labels[label] in [entry.label for entry in ranking[:5]]
        return f"{first}, {among}"

    heading("Label", "Values", "Rare values", "Files", "Real references alone", "Large atlas")
    for label, files in rare_files(human.atlas)[0].items():
        column, learned = large.atlas.column(label), large.heads.by_label[label].references
        values = (
            f"{len(learned):,} of {len(set(column.tolist()) - {''}):,}, on {sum(learned.values()):,} files"
        )
        has_landmark = np.isin(human.atlas.column(label)[files], column[large.heads.landmarks])
        for kind, asked in (("with a landmark", files[has_landmark]), ("without", files[~has_landmark])):
            row(label, values, kind, len(asked), found(small, label, asked), found(large, label, asked))


def compare(file: Path, folder: Path, references: int) -> None:
    def step(*words: object) -> list[object]:
        return [sys.executable, "-m", __spec__.name, file, *words]

    os.environ["PEAKMATCH_CACHE"], os.environ["PEAKMATCH_HOME"] = str(folder / "cache"), str(folder / "home")
    large, small = folder / str(references), folder / "0"
    for bundle in (large, small):
        if not (bundle / "manifest.json").exists():
            cpu, memory = cpu_and_own_memory(step(bundle, "--references", bundle.name, "--step", "build"))
            print(f"Fitting and writing {bundle}: {cpu:.0f} CPU seconds, {memory:.1f} GB\n", flush=True)
    rare_values(Bundle.load(small).first, Bundle.load(large).first)
    columns = []
    for bundle in (SHIPPED_BUNDLE, large):
        command, env = [PEAKMATCH, "search", file], os.environ | {"PEAKMATCH_BUNDLE": str(bundle)}
        # The first run also fills the cache.
        runs = [cpu_and_own_memory(command, env=env, stdout=subprocess.DEVNULL)[0] for _ in range(3)]
        with (folder / "requests.json").open("w+") as answers:
            _, memory = cpu_and_own_memory(step(bundle, "--step", "requests"), stdout=answers)
            answers.seek(0)
            seconds = json.load(answers)
        columns.append((seconds | {"`peakmatch search`, the whole process": statistics.median(runs)}, memory))
    print()
    heading("CPU time of", "Shipped atlas", f"{references:,} references", "Ratio")
    (before, own_before), (after, own_after) = columns
    for name in before:
        row(name, ms(before[name]), ms(after[name]), times(after[name] / before[name]))
    row("The process's own memory", f"{own_before:.2f} GB", f"{own_after:.2f} GB", "")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="a human peak file to search with")
    parser.add_argument("folder", type=Path, help="for the bundles, which are kept: 12 GB at 100,000")
    parser.add_argument("--references", type=int, default=100_000)
    parser.add_argument("--step", choices=("build", "requests"), help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.step == "build":
        build(arguments.references, arguments.folder)
    elif arguments.step == "requests":
        print(json.dumps(requests(arguments.folder, arguments.file)))
    else:
        compare(arguments.file, arguments.folder, arguments.references)
