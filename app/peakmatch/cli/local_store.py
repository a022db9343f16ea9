"""The store in PEAKMATCH_HOME, behind the calls that the SDK has for a server's."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from peakmatch import local
from peakmatch.errors import InputError, NotFoundError
from peakmatch.features.checks import audits
from peakmatch.service import bundles, collections, export, heads, jobs, region_sets, uploads
from peakmatch.service.access import LOCAL
from peakmatch.service.core import Service
from peakmatch.settings import Settings
from peakmatch_client import Collection, Job, RegionSet, UploadReceipt, options
from peakmatch_client.checks import CheckResult
from peakmatch_client.files import replacing
from peakmatch_client.options import parameters
from peakmatch_client.paging import Listing, Page
from peakmatch_client.peaks import Peaks


@contextmanager
def uploading() -> Iterator[Callable[..., UploadReceipt]]:
    with uploads.adding() as add:

        def upload(peaks: Peaks, **chosen: Any) -> UploadReceipt:
            return add(*local.request(peaks, options.UploadOptions, chosen))

        yield upload


@contextmanager
def opened(*, create: bool) -> Iterator["LocalStore"]:
    settings = Settings.load()
    if not (create or settings.has_store):
        raise NotFoundError("no_store", f"Nothing is stored in {settings.home} yet. Run `peakmatch add`.")
    with Service(settings) as service:
        if service.state().active_bundle is None:
            bundles.offer_configured_bundle(service)
        yield LocalStore(service)


class LocalStore:
    def __init__(self, service: Service) -> None:
        self._service = service

    def list_region_sets(self, **chosen: Any) -> Listing[RegionSet]:
        def fetch(given: Mapping[str, Any]) -> Page[RegionSet]:
            listing = local.checked(options.SetListing, parameters(given))
            return region_sets.list_sets(self._service, LOCAL, listing)

        return Listing(fetch, chosen)

    def get_region_set(self, id: str) -> RegionSet:
        return region_sets.get_set(self._service, LOCAL, id)

    def download(self, id: str) -> bytes:
        return region_sets.download(self._service, LOCAL, id)[1]

    def delete_region_set(self, id: str) -> None:
        region_sets.delete_set(self._service, LOCAL, id)
        self._finish_jobs()

    def list_collections(self) -> list[Collection]:
        found = collections.list_collections(self._service, LOCAL)
        return [Collection(**one.model_dump()) for one in found.items]

    def get_collection(self, collection: str) -> Collection:
        return collections.get_collection(self._service, LOCAL, collection)

    def delete_collection(self, collection: str) -> None:
        collections.delete_collection(self._service, LOCAL, collection)
        self._finish_jobs()

    def fit_head(self, collection: str) -> Job:
        job = jobs.wait_for(self._service, LOCAL, heads.fit_heads(self._service, LOCAL, collection).id)
        if job.error:
            raise InputError(job.error.code, job.error.message)
        return job

    def audit(self, collection: str) -> CheckResult:
        return audits.audit_now(self._service, LOCAL, collection)

    def export_vectors(self, collection: str, to: Path, **chosen: Any) -> Path:
        with replacing(to) as file:
            model = options.ModelChoice.of(**chosen).model
            export.export_vectors(self._service, LOCAL, collection, model, file)
        return to

    def _finish_jobs(self) -> None:
        """A deletion removes files and refits heads in jobs, and there may be nobody else to run them."""
        while self._service.settings.broker_url is None and jobs.run_next(self._service):
            pass
