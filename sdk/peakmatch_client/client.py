"""The client: every group of routes on one connection."""

from peakmatch_client.routes.atlas import Atlas
from peakmatch_client.routes.biology import Biology
from peakmatch_client.routes.cells import Cells
from peakmatch_client.routes.checks import Checks
from peakmatch_client.routes.collections import Collections
from peakmatch_client.routes.explanations import Explanations
from peakmatch_client.routes.operations import Operations
from peakmatch_client.routes.queries import Queries
from peakmatch_client.routes.tracks import Tracks
from peakmatch_client.routes.uploads import Uploading


class Client(
    Queries, Uploading, Collections, Atlas, Tracks, Checks, Explanations, Biology, Cells, Operations
):
    """A peakmatch server's API. Threads may share one.

    with Client("http://localhost:8000") as client:
        client.search("peaks.narrowPeak.gz", k=5).to_pandas()
    """
