"""What a genome browser is told of a track."""

from typing import Literal

from pydantic import Field

from peakmatch_client.frames import Record
from peakmatch_client.options import Options, Word


class TrackOptions(Options):
    genome: Word | None = Field(default=None, description="The browser's assembly. Left out, the set's own.")


class Track(Record):
    id: str
    name: str
    genome: str
    shows: Literal["peaks", "model_regions"]
    note: str = Field(description="What the track shows and why, in words for its viewer.")
    format: Literal["bed", "narrowPeak"]
