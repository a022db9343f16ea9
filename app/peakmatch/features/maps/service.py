"""The atlas as a map, with or without a file on it."""

from functools import lru_cache

from peakmatch.features.maps.analysis import Layout
from peakmatch.models.bundle import Bundle, SpeciesBundle
from peakmatch.service.queries import Subject
from peakmatch_client.maps import AtlasMap, MapOptions, MapPoint, Position


def atlas_map(whole: Bundle, options: MapOptions, subject: Subject | None = None) -> AtlasMap:
    bundle = whole.of(subject.fingerprint) if subject else whole.first
    model, by = options.model, options.by
    layout = _layout(bundle, model, by)
    references = [
        MapPoint(id=one.id, name=one.name, labels=one.labels, x=round(x, 2), y=round(y, 2))
        for one, (x, y) in zip(bundle.atlas.references, layout.positions.tolist(), strict=True)
    ]
    query = None
    if subject is not None:
        point = bundle.space(model, by).project(subject.fingerprint.vectors[model])
        x, y = layout.place(point[None])[0].tolist()
        query = Position(x=round(x, 2), y=round(y, 2))
    return AtlasMap(bundle=bundle.version, model=model, by=by, references=references, query=query)


@lru_cache(maxsize=4)  # both spaces of both models
def _layout(bundle: SpeciesBundle, model: str, by: str) -> Layout:
    return Layout.of(bundle.atlas_points(model, by))
