"""Storing files, one or many."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from typing import Any

from peakmatch_client.frames import Tabular
from peakmatch_client.jobs import PATIENCE, Jobs
from peakmatch_client.options import parameters
from peakmatch_client.parallel import outcomes
from peakmatch_client.peaks import File, Peaks, shown_name, with_options
from peakmatch_client.records import Refusal, UploadReceipt
from peakmatch_client.region_sets import RegionSets


class Uploads(list[UploadReceipt | Refusal], Tabular):
    """A receipt or a refusal for each file, in the order given."""

    @property
    def stored(self) -> list[UploadReceipt]:
        return [outcome for outcome in self if isinstance(outcome, UploadReceipt)]

    @property
    def refused(self) -> list[Refusal]:
        return [outcome for outcome in self if isinstance(outcome, Refusal)]

    def rows(self) -> Iterator[dict[str, Any]]:
        for outcome in self:
            row = outcome.row()
            yield {"name": row.pop("file"), "status": "failed"} | row if isinstance(outcome, Refusal) else row


class Uploading(Jobs, RegionSets):
    def upload(
        self, peaks: Peaks, *, wait: bool = True, timeout: float = PATIENCE, **options: Any
    ) -> UploadReceipt:
        """Store a file and, with `wait`, return once search finds it. A refused file raises `JobError`.

        The same bytes, name and collection are always the same set, so no retry or rerun doubles one.
        """
        receipt = self._post_peaks(UploadReceipt, "/v1/region-sets", peaks, {"eager": wait or None} | options)
        if not wait or (receipt.status == "ready" and not receipt.duplicate):  # a known set may be read again
            return receipt
        self.wait(receipt.job_id, timeout=timeout)
        return receipt.model_copy(update=dict(self.get_region_set(receipt.id)))

    def upload_many(
        self,
        files: File | Iterable[File],
        *,
        threads: int = 4,
        progress: bool = True,
        wait: bool = True,
        timeout: float = PATIENCE,
        **options: Any,
    ) -> Uploads:
        """Upload in parallel. A file may come as `(peaks, its own options)`; its labels add to the others.

        A refused file does not stop the rest. After any other failure, call again to resume.
        """
        from tqdm import tqdm

        stored = outcomes(
            lambda file: self.upload(file[0], wait=wait, timeout=timeout, **file[1]),
            ((peaks, _combined(options, own)) for peaks, own in with_options(files)),
            shown_name,
            threads,
        )
        total = len(files) if isinstance(files, list) else None
        with closing(stored):
            return Uploads(tqdm(stored, "Uploading", total, unit="file", disable=not progress))


def _combined(shared: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    first, second = parameters(shared), parameters(own)
    pairs = (text for given in (first, second) for text in given.pop("label", []))
    labels = {re.sub(r"(?s)(\\[\\=])|=.*", r"\1", text): text for text in pairs}  # a key may hold `\=`
    return first | second | {"labels": list(labels.values())}
