"""The figures of docs/checks.md: `python -m benchmarks.checks CORPUS_SHEET PEAK_FOLDER [--development]`.

Each reference is checked by heads and quality ranges from which its study, or its fold, is removed. The
encoder and the calibration stay as shipped. Rules were chosen on the folds that `--development` scores.
"""

import argparse
import csv
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from peakmatch.analysis.fingerprint import Fingerprint, fingerprint_regions, reference_fingerprint
from peakmatch.analysis.predictions import Judgement, judge
from peakmatch.features.checks import pairs
from peakmatch.features.checks.verdicts import check_judged
from peakmatch.features.checks.vocabulary import OPEN_CHROMATIN, Vocabulary
from peakmatch.fitting.heads import HeadsFit
from peakmatch.models.bundle import SHIPPED_BUNDLE, Bundle, SpeciesBundle
from peakmatch.models.references import References
from peakmatch.regions.placement import place
from peakmatch.regions.reading import read_peaks
from peakmatch.regions.region_set import RegionSet
from peakmatch_client.checks import FileEvidence

LABELS = ("target", "biosample", "tissue")
DEVELOPMENT_FOLDS = {"study_fold": ("0", "1"), "experiment_fold": ("0",), "biosample_fold": ("0",)}
Tally = dict[str, list[bool]]


@dataclass
class HeldOut:
    bundle: SpeciesBundle
    row: Mapping[str, str]
    labels: dict[str, str]
    fingerprint: Fingerprint
    judgements: dict[str, Judgement]

    def check(self, **labels: str) -> FileEvidence:
        vocabulary = Vocabulary(self.bundle)
        return check_judged(
            self.bundle, vocabulary, self.fingerprint, self.row["file"], labels, self.judgements
        )

    def altered(self, regions: RegionSet) -> HeldOut:
        found = fingerprint_regions(self.bundle, regions)
        return replace(
            self, fingerprint=found, judgements=judge(self.bundle.heads, self.bundle.kernel, found)
        )


def held_out(
    fit: HeadsFit, species: SpeciesBundle, rows: Sequence[Mapping[str, str]], by: str
) -> Iterator[HeldOut]:
    """Each file, with all references of its value of the column `by` removed."""
    references, groups = list(species.atlas.references), defaultdict(list)
    place_of = {reference.name: at for at, reference in enumerate(references)}
    for row in rows:
        if row["sample"] in place_of:
            groups[row[by]].append(row)
    for members in groups.values():
        if not (scored := [row for row in members if row["scored"]]):
            continue
        gone = np.array([place_of[row["sample"]] for row in members])
        kept = np.setdiff1d(np.arange(len(references)), gone)
        reduced = copy(species)
        reduced.kernel, reduced.heads = species.kernel, fit.without(species.heads, gone)
        others = References.of([references[at] for at in kept])
        reduced.atlas = replace(species.atlas, references=others, figures=species.atlas.figures[kept])
        for row in scored:
            reference = references[place_of[row["sample"]]]
            found = reference_fingerprint(species, reference.id)
            labels = {key: reference.labels[key] for key in LABELS if key in reference.labels}
            yield HeldOut(reduced, row, labels, found, judge(reduced.heads, reduced.kernel, found))


def true_labels(files: Sequence[HeldOut], tally: Tally, name: str) -> None:
    """As one run, so that a false swap counts too."""
    for found in pairs.compare([file.check(**file.labels) for file in files]).files:
        conflicts = {check.key for check in found.checks if check.verdict == "conflicts"}
        tally[f"{name}: false conflict on target or biosample"].append(bool(conflicts - {"tissue"}))
        tally[f"{name}: false conflict, with tissue too"].append(bool(conflicts))
        tally[f"{name}: quality called poor"].append(bool(found.quality and found.quality.faults))
        for check in found.checks:
            tally[f"{name}: true {check.key} agrees"].append(check.verdict == "agrees")


def wrong_guesses(files: Sequence[HeldOut], tally: Tally, name: str) -> None:
    for file in files:
        for key, true in file.labels.items():
            judgement, terms = file.judgements[key], file.bundle.schema[key]
            guess = judgement.head.tree.names[judgement.best]
            if guess not in (true, *terms.broader(true)):
                agrees = file.check(**{key: guess}).checks[0].verdict == "agrees"
                tally[f"{name}: wrong best guess agrees"].append(agrees)
                tally[f"{name}: wrong best guess agrees, {key}"].append(agrees)


def swaps(files: Sequence[HeldOut], key: str, tally: Tally, name: str) -> None:
    """Each file exchanges one label with a random other."""
    rng, files = np.random.default_rng(0), [file for file in files if key in file.labels]
    for file in files:
        others = [other for other in files if other.labels[key] != file.labels[key]]
        other = others[rng.integers(len(others))]
        result = pairs.compare(
            [file.check(**{key: other.labels[key]}), other.check(**{key: file.labels[key]})]
        )
        verdicts = [checked.checks[0].verdict for checked in result.files]
        tally[f"{name}: {key} swap found"].append("conflicts" in verdicts)
        tally[f"{name}: {key} swap named"].append(any(finding.kind == "swap" for finding in result.findings))
        tally[f"{name}: {key} swap, a file agrees"].append("agrees" in verdicts)


def failures(files: Sequence[HeldOut], folder: Path, tally: Tally) -> None:
    """Failed experiments, made from sound files."""
    for file in files:
        target = file.labels.get("target")
        if target not in ("CTCF", "H3K27ac", "H3K4me3", OPEN_CHROMATIN):
            continue
        peaks = read_peaks((folder / file.row["file"]).read_bytes())
        regions = place(peaks, file.bundle.maps, genome=file.row["genome"]).regions
        if target in ("CTCF", "H3K27ac"):
            kept = np.sort(np.random.default_rng(0).permutation(len(regions))[:1500])
            cut = RegionSet(regions.assembly, regions.start[kept], regions.end[kept])
            made = {f"{target} cut to 1,500 peaks": file.altered(cut).check(target=target)}
        else:
            made = {f"{target} stated as a factor": file.check(target="FOXA1")}
        for name, found in made.items():
            tally[f"failure called poor: {name}"].append(bool(found.quality and found.quality.faults))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sheet", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--development", action="store_true")
    parser.add_argument("--species", default="human")
    given = parser.parse_args()
    species = Bundle.load(SHIPPED_BUNDLE).species[given.species]
    tally: Tally = defaultdict(list)
    fit = HeadsFit.behind(species.heads, species.atlas, species.schema)
    with given.sheet.open() as file:
        sheet = list(csv.DictReader(file, delimiter="\t"))

    def files(fold: str, by: str, task: str = "") -> list[HeldOut]:
        def is_scored(row: Mapping[str, str]) -> bool:
            in_part = row.get(fold) and (row[fold] in DEVELOPMENT_FOLDS[fold]) == given.development
            return bool(in_part) and (task in row["tasks"] if task else row["peaks"] == "called")

        rows = [{by: "", **row, "scored": "yes" * is_scored(row)} for row in sheet]
        return list(held_out(fit, species, rows, by))

    strangers = files("study_fold", "study")
    true_labels(strangers, tally, "other studies")
    wrong_guesses(strangers, tally, "other studies")
    for key in LABELS:
        swaps(strangers, key, tally, "other studies")
    failures(strangers, given.folder, tally)
    for task, key, fold in (("cell", "biosample", "experiment_fold"), ("mark", "target", "biosample_fold")):
        if found := files(fold, fold, task):
            true_labels(found, tally, f"{task} task")
            swaps(found, key, tally, f"{task} task")
    print(f"Bundle {species.version}, {given.species}")
    for name, outcomes in tally.items():
        print(f"{name:<64}{sum(outcomes):>5} of {len(outcomes):<5}{np.mean(outcomes):7.1%}")


if __name__ == "__main__":
    main()
