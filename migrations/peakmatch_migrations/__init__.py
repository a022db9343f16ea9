"""Alembic migrations. `peakmatch migrate` applies them; docs/deployment.md says how to add one."""
