"""Which rows a bundle sees. It has an encoder for each species, and may share any with another bundle."""

from sqlalchemy import ColumnElement, Select, select

from peakmatch.store.tables import BundleEncoder, Embedding


def encoders_of(bundles: list[str] | Select[str]) -> Select[str]:
    return select(BundleEncoder.encoder).where(BundleEncoder.bundle.in_(bundles))


def bundles_with(encoder: str) -> Select[str]:
    return select(BundleEncoder.bundle).filter_by(encoder=encoder)


def under(bundles: list[str] | Select[str]) -> ColumnElement[bool]:
    """The embeddings of these bundles. Under any one bundle, a set has one at most."""
    return Embedding.encoder.in_(encoders_of(bundles)) | Embedding.encoder.in_(bundles)
