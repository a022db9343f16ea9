"""The atlas as a map, with or without a file on it."""

from functools import lru_cache

import numpy as np

from peakmatch.models.bundle import Bundle, SpeciesBundle
from peakmatch.models.layout import Layout, sample
from peakmatch.models.space import best_rows
from peakmatch.service.sources import Subject
from peakmatch_client.maps import AtlasMap, MapOptions, MapPoint, Position

MAX_POINTS = 2000
NEIGHBORS = 100


def atlas_map(bundle: Bundle, options: MapOptions, subject: Subject | None = None) -> AtlasMap:
    """A large atlas is shown by a sample of its references, and the subject's nearest."""
    species = bundle.of(subject.fingerprint) if subject else bundle.named(options.species)
    model, by = options.model, options.by
    layout, shown = _sampled(species, model, by)
    query = None
    if subject is not None and shown:
        point = species.space(model, by).project(subject.fingerprint.vectors[model])
        nearest = best_rows(layout.points @ point, NEIGHBORS)
        shown = shown | {row: _point(species, layout, row) for row in nearest.tolist() if row not in shown}
        x, y = Layout(layout.points[nearest], layout.positions[nearest]).place(point[None])[0].tolist()
        query = Position(x=round(x, 2), y=round(y, 2))
    return AtlasMap(
        bundle=bundle.version,
        species=species.name,
        model=model,
        by=by,
        references=list(shown.values()),
        total=len(layout.points),
        query=query,
    )


@lru_cache(maxsize=8)  # both spaces of both models, for two species
def _sampled(species: SpeciesBundle, model: str, by: str) -> tuple[Layout, dict[int, MapPoint]]:
    points, stored = species.atlas_points(model, by), species.atlas.positions
    layout = Layout(points, stored[model][by]) if stored else Layout.of(points)
    return layout, {row: _point(species, layout, row) for row in sample(len(points), MAX_POINTS).tolist()}


def _point(species: SpeciesBundle, layout: Layout, row: int) -> MapPoint:
    reference, (x, y) = species.atlas.references[row], layout.positions[row].astype(np.float64).round(2)
    return MapPoint(id=reference.id, name=reference.name, labels=reference.labels, x=x, y=y)
