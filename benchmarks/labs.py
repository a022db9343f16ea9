"""Small collections as a lab might keep them, drawn from the atlas's real files.

Each has three files of each of its classes, further files of those classes, and files of other classes.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from peakmatch.models.atlas import Atlas

EARLIER = 3
MARKS = ("H3K4me3", "H3K27ac", "H3K4me1", "H3K27me3", "H3K36me3", "H3K9me3", "CTCF", "open chromatin")


@dataclass(frozen=True)
class Lab:
    values: NDArray[np.str_]
    """Of every reference."""
    earlier: list[int]
    later: list[int]
    strangers: list[int]


def kinds(atlas: Atlas) -> dict[str, NDArray[np.str_]]:
    """For each kind of label, every reference's value, or an empty string."""
    target, biosample, study = (atlas.column(key) for key in ("target", "biosample", "study"))
    called = (atlas.column("peaks") == "called") & (biosample != "")
    return {
        "experiments, repeated": np.where(called, biosample + " " + target + " " + study, ""),
        "marks, in any cells": np.where(called & np.isin(target, MARKS), target, ""),
        "cells, by any target": np.where(called & ~np.isin(target, MARKS[3:6]), biosample, ""),
    }


def labs(values: NDArray[np.str_], classes: int, count: int, seed: int) -> Iterator[Lab]:
    rng = np.random.default_rng(seed)
    names, sizes = np.unique(values[values != ""], return_counts=True)
    for _ in range(count):
        drawn = [rng.permutation(np.flatnonzero(values == name)).tolist() for name in names[sizes > EARLIER]]
        drawn = [drawn[at] for at in rng.permutation(len(drawn))]
        own, others = drawn[:classes], drawn[classes:][:6]
        earlier = [row for rows in own for row in rows[:EARLIER]]
        yield Lab(values, earlier, [rows[EARLIER] for rows in own], [rows[0] for rows in others])
