"""Writing bundles: a species newly trained, or a new atlas and heads for an encoder that stays."""

import hashlib
import json
import re
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from peakmatch.errors import InputError
from peakmatch.labels import Schema
from peakmatch.models.atlas import Atlas
from peakmatch.models.bundle import FORMAT, MANIFEST, Bundle, SpeciesBundle
from peakmatch.models.encoder import Encoder
from peakmatch.models.heads import Heads
from peakmatch.models.layout import MAX_LANDMARKS, Layout, Points
from peakmatch.models.parts import SUFFIX, Part, write_part
from peakmatch.models.references import Column

_AFTER_ENCODER = ("atlas", "heads")


@dataclass(frozen=True)
class _Species:
    entry: dict[str, Any]
    contents: dict[str, object]
    """Each part's value, or the `Part` to copy."""


def check_output(out: Path) -> None:
    if out.exists() and not (out / MANIFEST).is_file() and (not out.is_dir() or any(out.glob("[!.]*"))):
        raise InputError(
            "bad_output", f"{out} holds something other than a bundle. Name a new or empty folder."
        )


def write_bundle(
    out: Path,
    encoder: Encoder,
    atlas: Atlas,
    heads: Heads,
    schema: Schema,
    training: dict[str, Any],
    *,
    beside: Bundle | None = None,
    maps: bool = True,
) -> Bundle:
    """A bundle of this species and the other species of `beside`, which may itself lie in `out`.

    Without `maps`, the maps of the atlas are drawn only if somebody asks for one.
    """
    atlas = replace(atlas, points=encoder.search.project(atlas.vectors), positions={})
    entry = {
        "genomes": list(encoder.genomes.maps),
        "models": {name: type(model).__name__ for name, model in encoder.models.items()},
        "training": training,
    }
    contents = {
        "genomes": encoder.genomes,
        "catalogue": encoder.catalogue,
        "search": encoder.search,
        **encoder.models,
        "atlas": _mapped(atlas) if maps else atlas,
        "heads": heads,
    }
    return _write(out, beside, {encoder.genomes.species: _Species(entry, contents)}, schema)


def replace_atlas(
    out: Path, species: SpeciesBundle, atlas: Atlas, heads: Heads, schema: Schema | None = None
) -> Bundle:
    """The species' bundle with another atlas and heads. A store moves to it without embedding anything."""
    changes = {species.name: (atlas, heads)}
    return replace_atlases(out, species.bundle, changes, species.schema if schema is None else schema)


def replace_atlases(
    out: Path, bundle: Bundle, changes: Mapping[str, tuple[Atlas, Heads]], schema: Schema
) -> Bundle:
    """For several species at once. Arrays are streamed, so they may be memory-mapped files of any size."""

    def changed(species: SpeciesBundle, atlas: Atlas, heads: Heads) -> _Species:
        atlas = _mapped(replace(atlas, points=species.search.project(atlas.vectors)), species.atlas)
        return _Species(species.entry, {**species.parts, "atlas": atlas, "heads": heads})

    return _write(
        out, bundle, {name: changed(bundle.species[name], *new) for name, new in changes.items()}, schema
    )


def _mapped(atlas: Atlas, before: Atlas | None = None) -> Atlas:
    """References stay where they were `before`, unless they are too few to place the others among."""
    ids, old_ids = (
        atlas.references.ids,
        before.references.ids if before and before.positions else Column.of([]),
    )
    _, rows, old_rows = np.intersect1d(ids.texts(), old_ids.texts(), return_indices=True)

    def layout(model: str, by: str, points: Points) -> Layout:
        if before and len(rows) > min(len(points), MAX_LANDMARKS) / 2:
            return Layout.around(points, rows, before.positions[model][by][old_rows])
        return Layout.of(points)

    positions = {
        model: {by: layout(model, by, points).positions for by, points in spaces.items()}
        for model, spaces in atlas.points.items()
    }
    return replace(atlas, positions=positions)


def _kept(species: SpeciesBundle) -> _Species:
    outdated = species.bundle.manifest["format"] < FORMAT
    renewed = {name: getattr(species, name) for name in _AFTER_ENCODER if outdated}
    return _Species(species.entry, {**species.parts, **renewed})


def _write(out: Path, base: Bundle | None, changed: dict[str, _Species], schema: Schema) -> Bundle:
    """Nothing in `out` changes until every file is ready, and the manifest comes last."""
    check_output(out)
    existing = base.species if base else {}
    for new in changed.values():
        _require_own_ids(
            new.contents["atlas"], [old for name, old in existing.items() if name not in changed]
        )
    species = {name: changed.get(name) or _kept(existing[name]) for name in [*existing, *changed]}
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=out) as scratch:
        staged = Path(scratch)
        entries = {key: _stage(staged, key, content) for key, content in species.items()}
        shared = {"schema": write_part(staged / f"schema{SUFFIX}", schema)}
        version = _version([shared, [(entry["encoder"], entry["parts"]) for entry in entries.values()]])
        manifest = {"format": FORMAT, "version": version, "parts": shared, "species": entries}
        (staged / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")
        for old in (out / MANIFEST, *out.glob(f"*{SUFFIX}")):
            old.unlink(missing_ok=True)
        for file in sorted(staged.iterdir(), key=lambda file: file.name == MANIFEST):
            file.replace(out / file.name)
    return Bundle.load(out)


def _require_own_ids(atlas: Any, others: list[SpeciesBundle]) -> None:
    for other in others:
        if shared := set(atlas.references.ids.values[1:]).intersection(other.atlas.references.ids.values):
            message = f"The {other.name} atlas already has a reference {min(shared)}. Rename that sample."
            raise InputError("reference_exists", message)


def _stage(folder: Path, name: str, species: _Species) -> dict[str, Any]:
    prefix, hashes = re.sub(r"[^a-z0-9_]+", "-", name.lower()), {}
    for part, content in species.contents.items():
        path = folder / f"{prefix}.{part}{SUFFIX}"
        if isinstance(content, Part):
            content.verify()
            shutil.copyfile(content.path, path)
            hashes[part] = content.sha256
        else:
            hashes[part] = write_part(path, content)
    encoder = _version({part: sha256 for part, sha256 in hashes.items() if part not in _AFTER_ENCODER})
    return {"encoder": encoder} | species.entry | {"prefix": prefix, "parts": hashes}


def _version(hashes: object) -> str:
    return hashlib.sha256(json.dumps(hashes, sort_keys=True).encode()).hexdigest()[:12]
