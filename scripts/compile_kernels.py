"""A build hook that puts numba's machine code in the wheel, so that the first run is as quick as the second.

numba checks it against the source, the processor and its own version, and compiles afresh if one differs.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

MAIN_JOB = """
from peakmatch.examples import example_peaks
from peakmatch.features.enrichment.service import enrich
from peakmatch.models.bundle import SHIPPED_BUNDLE, Bundle
from peakmatch.regions.bedbase import bedbase_id
from peakmatch.service.queries import Queries
from peakmatch_client.enrichment import EnrichOptions
from peakmatch_client.options import SearchOptions

queries = Queries(Bundle.load(SHIPPED_BUNDLE))
for genome, biosample in (("hg38", "K562"), ("mm10", "MEL")):
    peaks = example_peaks(queries.bundle, genome=genome, biosample=biosample)
    queries.search(peaks, SearchOptions())
    enrich(queries, peaks, None, EnrichOptions())
    bedbase_id(peaks)
"""


class CompileKernels(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        if version == "editable":
            return
        copy = Path(self._scratch.name)
        shutil.copytree(Path(self.root, "app"), copy / "app", ignore=shutil.ignore_patterns("__pycache__"))
        plain = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
        shutil.copytree(Path(self.root, "sdk/peakmatch_client"), copy / "app/peakmatch_client")
        subprocess.run([sys.executable, "-c", MAIN_JOB], cwd=copy / "app", env=plain, check=True)
        for path in copy.rglob("*.nb[ci]"):
            build_data["force_include"][str(path)] = path.relative_to(copy / "app").as_posix()

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
