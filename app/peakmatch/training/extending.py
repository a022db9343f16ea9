"""Adding labelled files to a bundle's atlases. Its encoders stay, so nothing is trained or embedded again."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from peakmatch.errors import InputError
from peakmatch.fitting.classes import STANDARD_LABELS, class_columns
from peakmatch.fitting.heads import fit_heads, representatives
from peakmatch.labels import Schema, column_key, extend_schema
from peakmatch.labels.schema import label_of
from peakmatch.models.atlas import Atlas
from peakmatch.models.bundle import Bundle, SpeciesBundle
from peakmatch.models.heads import Heads
from peakmatch.models.inputs import Copies, Inputs
from peakmatch.models.references import References
from peakmatch.models.writing import check_output, replace_atlases
from peakmatch.progress import Progress, silently
from peakmatch.sheets.reading import SheetRow, read_sheet
from peakmatch.training.atlas import altered_copies, as_references, stacked
from peakmatch.training.corpus import Corpus
from peakmatch.training.new_files import LeftOut, NewFile, new_files, relabelled
from peakmatch.training.stages import resuming


@dataclass(frozen=True)
class Extension:
    bundle: Bundle
    added: dict[str, int]
    """By species."""


def extend_bundle(
    base: Bundle,
    sheet: Path,
    out: Path,
    *,
    labels: Sequence[str] = (),
    ignore: Collection[str] = (),
    genome: str | None = None,
    progress: Progress = silently,
    leave_out: Callable[[LeftOut], None] = lambda _: None,
) -> Extension:
    """`labels` are predicted as well as those that `base` predicts. `out` may be the folder of `base`."""
    check_output(out)
    base.on(genome)
    rows = relabelled(read_sheet(sheet, keep_going=True), base, ignore)
    wanted = _wanted(labels, base, rows) if labels else []
    with resuming(out, base.encoders) as stages:
        files = new_files(rows, base, stages.folder, genome=genome, progress=progress, leave_out=leave_out)
        own = {name: [file for file in files if file.species == name] for name in base.species}
        schema, atlases = base.schema, {}
        for name, species in base.species.items():
            if own[name]:
                schema, references = _references(species, own[name], schema)
                atlases[name] = _grown(species, references, own[name], stages.folder, progress)
        changes = dict(_refitted(base, atlases, schema, wanted, stages.folder, progress))
        bundle = replace_atlases(out, base, changes, schema) if changes else base
    if not changes and out.resolve() != base.path.resolve():
        raise InputError(
            "nothing_to_add", "No file of the sheet is new and usable, so no bundle was written."
        )
    return Extension(bundle, {name: len(added) for name, added in own.items() if added})


def with_new_bridges(bundle: Bundle, progress: Progress) -> Bundle:
    """For a bundle whose human atlas has been replaced: a bridge lists that atlas's references by row."""
    changes, human = {}, bundle.species["human"]
    for name, other in bundle.species.items():
        if other.bridge:
            labels = list(other.heads.by_label)
            heads = fit_heads(
                other.encoder, other.atlas, bundle.schema, labels, human=human, progress=progress
            )
            changes[name] = other.atlas, heads
    return replace_atlases(bundle.path, bundle, changes, bundle.schema) if changes else bundle


def _labels(references: References) -> list[dict[str, str]]:
    return [reference.labels for reference in references]


def _wanted(labels: Sequence[str], base: Bundle, rows: Sequence[SheetRow]) -> list[str]:
    """The columns that `labels` name."""
    known = (_labels(species.atlas.references) for species in base.species.values())
    _, files = extend_schema(base.schema, [*chain(*known), *(row.labels for row in rows)])
    usable = {column_key(column): column for column in class_columns(files)}
    wanted = {label: usable.get(column_key(label)) or usable.get(label_of(label)) for label in labels}
    if missing := [label for label, column in wanted.items() if column is None]:
        raise InputError(
            "bad_label",
            f"Cannot predict {', '.join(missing)}: it takes a column with two or more classes. "
            f"The atlas and the sheet have: {', '.join(usable.values()) or 'none'}.",
        )
    return list(filter(None, wanted.values()))


def _references(
    species: SpeciesBundle, files: Sequence[NewFile], schema: Schema
) -> tuple[Schema, References]:
    """The atlas's come first, so a value that it has keeps its spelling."""
    taken = (other.atlas.references.ids.values for other in species.bundle.species.values())
    added = as_references([file.sample for file in files], [file.has_signal for file in files], chain(*taken))
    listed = [*species.atlas.references, *added]
    schema, labels = extend_schema(schema, [reference.labels for reference in listed])
    return schema, References.of(replace(old, labels=new) for old, new in zip(listed, labels, strict=True))


def _grown(
    species: SpeciesBundle,
    references: References,
    files: Sequence[NewFile],
    scratch: Path,
    progress: Progress,
) -> Atlas:
    old, figures = species.atlas, list(species.atlas.figures)

    def added() -> Iterator[Inputs]:
        for file in progress(files, "Gathering the atlas"):
            found = file.fingerprint()
            figures.append(found.figures.copy())
            yield found.inputs

    inputs = stacked(chain(_each(old.inputs), added()), len(references), scratch)
    atlas = Atlas(references, inputs.vectors, inputs.profiles, np.array(figures), shapes=inputs.shapes)
    return replace(atlas, copies=_copies(species, atlas, files, progress))


def _each(inputs: Inputs) -> Iterator[Inputs]:
    return map(inputs.take, range(len(inputs.profiles)))


def _copies(
    species: SpeciesBundle, atlas: Atlas, files: Sequence[NewFile], progress: Progress
) -> Copies | None:
    """The atlas's own, and copies of the new files that represent their labels."""
    old, first = species.atlas.copies, len(species.atlas.references)
    rows = representatives([atlas.column(label) for label in STANDARD_LABELS], len(atlas.references))
    if old is None or not len(rows := rows[rows >= first]):
        return old
    corpus = Corpus([files[row - first].sample for row in rows])
    new = altered_copies(corpus, rows, species.universe, species.catalogue, species.models, progress)
    inputs = Inputs.stack([*_each(old.inputs), *_each(new.inputs)])
    return Copies(inputs, np.r_[old.file, new.file], np.r_[old.small, new.small])


def _refitted(
    base: Bundle,
    atlases: dict[str, Atlas],
    schema: Schema,
    wanted: Sequence[str],
    scratch: Path,
    progress: Progress,
) -> Iterator[tuple[str, tuple[Atlas, Heads]]]:
    """Each species with a new atlas or label. The others learn from the human atlas, and so follow it."""
    human = base.species.get("human")
    if human and "human" in atlases:
        human = replace(human)
        human.atlas = atlases["human"]
    for name, species in base.species.items():
        atlas, before = atlases.get(name, species.atlas), list(species.heads.by_label)
        usable = class_columns(_labels(atlas.references))
        further = [*(() if before else STANDARD_LABELS), *wanted]
        labels = list(dict.fromkeys(before + [label for label in further if label in usable]))
        if name in atlases or labels != before or ("human" in atlases and species.bridge):
            lender = None if name == "human" else human
            heads = fit_heads(
                species.encoder, atlas, schema, labels, human=lender, progress=progress, scratch=scratch
            )
            yield name, (atlas, heads)
