"""The calls. Their keyword options are the fields of the `Options` classes; None means the default."""

from peakmatch_client.biology import Biology
from peakmatch_client.cell_results import Cells
from peakmatch_client.checking import Checks
from peakmatch_client.collections import Collections
from peakmatch_client.enrichment import Enrichment
from peakmatch_client.explanations import Explanations
from peakmatch_client.maps import Atlas
from peakmatch_client.queries import Queries
from peakmatch_client.tracks import Tracks
from peakmatch_client.uploads import Uploading


class Calls(Queries, Uploading, Collections, Atlas, Tracks, Checks, Explanations, Biology, Enrichment, Cells):
    """Every call, which `Client` sends to a server and `peakmatch.LocalClient` runs itself."""
