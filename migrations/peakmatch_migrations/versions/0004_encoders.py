"""Key fingerprints, vectors and collections' heads by the encoder, and no longer by the whole bundle.

A bundle of format 1 has one encoder, which goes by the bundle's version, so no row changes.
"""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    for table in ("embeddings", "vectors", "heads"):
        op.execute(f"ALTER TABLE {table} RENAME COLUMN bundle TO encoder")
    op.create_table(
        "bundle_encoders",
        sa.Column("bundle", sa.Text(), nullable=False),
        sa.Column("encoder", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("bundle", "encoder", name=op.f("pk_bundle_encoders")),
    )
    op.execute("INSERT INTO bundle_encoders (bundle, encoder) SELECT version, version FROM bundles")
