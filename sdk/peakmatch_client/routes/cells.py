"""Single-cell matrices."""

from peakmatch_client.routes.jobs import Jobs


class Cells(Jobs):
    pass
