"""Labels checked against what the files are."""

from peakmatch_client.routes.jobs import Jobs


class Checks(Jobs):
    pass
