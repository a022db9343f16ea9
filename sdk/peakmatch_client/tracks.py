"""Tracks for genome browsers, each as the bytes of its file."""

from typing import Any, Literal

from pydantic import Field

from peakmatch_client.backend import Backend, segment, set_path
from peakmatch_client.frames import Record
from peakmatch_client.options import Options, Word
from peakmatch_client.peaks import Peaks


class TrackOptions(Options):
    genome: Word | None = Field(default=None, description="The browser's assembly. Left out, the set's own.")


class Track(Record):
    id: str
    name: str
    genome: str
    shows: Literal["peaks", "model_regions"]
    note: str = Field(description="What the track shows and why, in words for its viewer.")
    format: Literal["bed", "narrowPeak"]


class Tracks(Backend):
    def describe_track(self, id: str, *, genome: str | None = None) -> Track:
        """Whether `track` gives the original peaks or the model's regions, and why."""
        return self._call(Track, "GET", f"{set_path(id)}/track", options={"genome": genome})

    def track(self, id: str, *, genome: str | None = None) -> bytes:
        """A stored set or a reference as BED, by default in its own assembly."""
        return self._call(bytes, "GET", f"{set_path(id)}/track.bed", options={"genome": genome})

    def file_track(self, peaks: Peaks, **options: Any) -> bytes:
        """Any peak file as it was read and repaired. Nothing is stored."""
        return self._post_peaks(bytes, "/v1/track", peaks, options)

    def chromosome_sizes(self, genome: str) -> bytes:
        return self._call(bytes, "GET", f"/v1/genomes/{segment(genome)}/chrom.sizes")

    def genes(self, genome: str) -> bytes:
        """Whole genes as BED6."""
        return self._call(bytes, "GET", f"/v1/genomes/{segment(genome)}/genes.bed")

    def promoters(self, genome: str) -> bytes:
        """BED, with each promoter named for the gene that starts there, or else `linked:GENE`."""
        return self._call(bytes, "GET", f"/v1/genomes/{segment(genome)}/promoters.bed")
