"""Index labels anew: keys no longer merge `1.5` with `15`, and one value may have several."""

import sqlalchemy as sa
from alembic import op

from peakmatch.labels.text_search import search_text
from peakmatch.store.labelling import label_rows

revision = "0002"
down_revision = "0001"

_BATCH = 5000
_SETS = sa.table(
    "region_sets", sa.column("pk"), sa.column("name"), sa.column("labels", sa.JSON), sa.column("search_text")
)


def upgrade() -> None:
    op.drop_table("labels")
    labels = op.create_table(
        "labels",
        sa.Column("set_pk", sa.Integer(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("value_hash", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["set_pk"], ["region_sets.pk"], name=op.f("fk_labels_set_pk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("set_pk", "key", "value_hash", name=op.f("pk_labels")),
    )
    connection, last = op.get_bind(), 0
    in_order = sa.select(_SETS.c.pk, _SETS.c.name, _SETS.c.labels).order_by(_SETS.c.pk).limit(_BATCH)
    rewrite = sa.update(_SETS).where(_SETS.c.pk == sa.bindparam("set_pk"))
    while sets := connection.execute(in_order.where(_SETS.c.pk > last)).all():
        op.bulk_insert(labels, [row for pk, _, typed in sets for row in label_rows(pk, typed)])
        texts = [{"set_pk": pk, "search_text": search_text(name, typed)} for pk, name, typed in sets]
        connection.execute(rewrite, texts)
        last = sets[-1].pk
    op.create_index(op.f("ix_labels_key_value_hash_set_pk"), "labels", ["key", "value_hash", "set_pk"])
