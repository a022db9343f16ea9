"""What RE-VAE's dimensions say about a label."""

from peakmatch_client.routes.jobs import Jobs


class Biology(Jobs):
    pass
