"""The calls. Their keyword options are the fields of the `Options` classes; None means the default."""

from peakmatch_client.routes.atlas import Atlas
from peakmatch_client.routes.biology import Biology
from peakmatch_client.routes.cells import Cells
from peakmatch_client.routes.checks import Checks
from peakmatch_client.routes.collections import Collections
from peakmatch_client.routes.enrichment import Enrichment
from peakmatch_client.routes.explanations import Explanations
from peakmatch_client.routes.queries import Queries
from peakmatch_client.routes.tracks import Tracks
from peakmatch_client.routes.uploads import Uploading


class Calls(Queries, Uploading, Collections, Atlas, Tracks, Checks, Explanations, Biology, Enrichment, Cells):
    """Every call, which `Client` sends to a server and `peakmatch.LocalClient` runs itself."""
