"""The regions and genes behind an answer."""

from peakmatch_client.routes.jobs import Jobs


class Explanations(Jobs):
    pass
