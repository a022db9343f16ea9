"""Jobs queue in lanes, where their requesters take turns."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("lane", sa.Text(), nullable=False, server_default="analyses"))
    op.add_column("jobs", sa.Column("requester", sa.Text(), nullable=False, server_default=""))
    op.add_column("jobs", sa.Column("turn", sa.BigInteger(), nullable=False, server_default="0"))
    op.add_column("jobs", sa.Column("worker", sa.Text()))
    op.execute(
        "UPDATE jobs SET lane = CASE WHEN background THEN 'background' ELSE 'uploads' END "
        "WHERE kind IN ('embed', 'purge')"
    )
    op.drop_index("ix_jobs_status_background_due_at", "jobs")
    op.drop_column("jobs", "background")
    op.create_index("ix_jobs_status_lane_turn_due_at", "jobs", ["status", "lane", "turn", "due_at"])
    op.create_index("ix_jobs_status_lane_requester_turn", "jobs", ["status", "lane", "requester", "turn"])
