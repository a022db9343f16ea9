"""Migrate over the connection that `peakmatch.store.database` lends, inside its transaction."""

from alembic import context

from peakmatch.store.tables import Table

context.configure(
    connection=context.config.attributes["connection"], target_metadata=Table.metadata, render_as_batch=True
)
with context.begin_transaction():
    context.run_migrations()
